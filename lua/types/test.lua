---@meta mewkit.test
-- `local test = require("mewkit.test")`, in a NAME.test.lua beside the handler NAME.

---@alias mewkit.test fun(name: string, body: fun(t: mewkit.test.Tester))

---How a tool call ends. The default is "ok" with no output. `writes` is all that a command changes; false removes a file.
---@alias mewkit.test.Outcome { status?: "ok"|"failed"|"unknown", output?: string, writes?: table<string, string|false> }

---@alias mewkit.test.Program { code?: integer, stdout?: string, stderr?: string, seconds?: number, writes?: table<string, string> }

---A tool call is played as a host plays it: PreToolUse, then unless refused the write itself and PostToolUse.
---@class mewkit.test.Tester
---@field write fun(path: string, text: string, outcome?: mewkit.test.Outcome): mewkit.test.Result
---@field edit fun(path: string, old: string, new: string, outcome?: mewkit.test.Outcome): mewkit.test.Result
---@field read fun(path: string): mewkit.test.Result
---@field shell fun(command: string, outcome?: mewkit.test.Outcome): mewkit.test.Result The command is not run.
---@field tool fun(name: string, input: table, outcome?: mewkit.test.Outcome): mewkit.test.Result
---@field prompt fun(text: string): mewkit.test.Result
---@field start fun(source?: string): mewkit.test.Result
---@field stop fun(fields?: { stop_hook_active?: boolean, background_agents?: integer, last_message?: string }): mewkit.test.Result
---@field event fun(name: string, raw?: table): mewkit.test.Result Any other event.
---@field file fun(path: string, text: string) Writes a file with no event.
---@field git fun(...: string): string Runs the real git in the scratch project.
---@field config fun(config: table) Writes the config file.
---@field env fun(name: string, value?: string)
---@field options fun(options: table) Lays options over the manifest's.
---@field with fun(...: string) Also runs these handlers or guards.
---@field session fun(fields: { id?: string, agent?: string, model?: string }) Who sends the next events.
---@field program fun(name: string, result?: mewkit.test.Program|false) Fakes a program; false is not installed.
---@field runs fun(): string[][] Each use of a faked program.
---@field clock fun(timestamp: string) Sets the clock, and stops it.
---@field wait fun(seconds: number) Moves the clock on.
---@field usage fun(usage: table) Fakes what `mewkit.usage` reports.
---@field equal fun(actual: any, expected: any)
---@field contains fun(text: string?, part: string)

---Each check takes texts that must all appear, and returns the result again.
---@class mewkit.test.Result
---@field halt? string
---@field block? string
---@field ask? string
---@field approve? string
---@field rewrite? string The new command, path or content.
---@field output? string
---@field context? string
---@field notify? string
---@field log? string What was printed.
---@field halts fun(self: mewkit.test.Result, ...: string): mewkit.test.Result
---@field blocks fun(self: mewkit.test.Result, ...: string): mewkit.test.Result
---@field asks fun(self: mewkit.test.Result, ...: string): mewkit.test.Result
---@field approves fun(self: mewkit.test.Result): mewkit.test.Result
---@field rewrites fun(self: mewkit.test.Result, ...: string): mewkit.test.Result
---@field outputs fun(self: mewkit.test.Result, ...: string): mewkit.test.Result
---@field tells fun(self: mewkit.test.Result, ...: string): mewkit.test.Result Context for the model.
---@field notifies fun(self: mewkit.test.Result, ...: string): mewkit.test.Result
---@field allows fun(self: mewkit.test.Result): mewkit.test.Result No block, ask or halt.
---@field is_silent fun(self: mewkit.test.Result): mewkit.test.Result
---@field lacks fun(self: mewkit.test.Result, text: string): mewkit.test.Result

---@type mewkit.test
local test

return test
