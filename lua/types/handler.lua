---@meta
-- What a handler gets and returns, and how a manifest lists it.

---@alias mewkit.Handler fun(event: mewkit.Event, options: table<string, any>): mewkit.Verdict|string|nil

---@class (exact) mewkit.Event
---@field name string Claude Code's name for the event, on every host.
---@field host "claude"|"codex"|"gemini"
---@field session_id? string
---@field agent_id? string Set in a subagent.
---@field model? string
---@field cwd string
---@field root string The checkout that the call works in: the project's root, or a worktree linked to it.
---@field project_root string Where `.meowkit/` and the manifest are.
---@field source? string At SessionStart: startup, resume, fork, clear or compact.
---@field prompt? string Only what a person typed.
---@field stop_hook_active boolean At Stop: a hook has already continued this turn.
---@field background_agents integer At Stop: subagents that are still running.
---@field tool? mewkit.Tool
---@field command? string The shell command, if the call is one.
---@field opaque boolean Part of the command could not be parsed, so `edits` and `reads` may be short.
---@field edits mewkit.Edit[] Every file that the call writes, by tool, patch or shell.
---@field reads string[] The paths whose content the call reads, by tool or shell.
---@field read_globs string[] Globs by which a search tool picks further files to read.
---@field raw table<string, any> The host's payload, untouched.

---@class (exact) mewkit.Tool
---@field name string Claude Code's name for the tool, on every host.
---@field input table<string, any> The host's own.
---@field output? string After the call.
---@field status? "ok"|"failed"|"unknown" After the call.

---@class mewkit.Place
---@field path string From its checkout; absolute when outside the project.
---@field file string Absolute.
---@field checkout? string The project's root or a linked worktree; nil outside the project.

---@class (exact) mewkit.Edit: mewkit.Place
---@field kind "write"|"modify"|"delete"
---@field added? string nil when unknown.
---@field removed? string nil when unknown.
---@field original? string After a replacement, the whole file as it was, if the host says.

---@class (exact) mewkit.Verdict
---@field context? string Text for the model.
---@field notify? string Text for the user.
---@field ask? string The user must confirm the tool call.
---@field block? string Refuse the tool call or prompt; at Stop, keep working; after a tool, pressing feedback.
---@field halt? string End the agent's run.

---@alias mewkit.Manifest mewkit.Entry[]

---@class (exact) mewkit.Entry
---@field name string Also the script's name, unless `script` gives another.
---@field script? string
---@field on? string|string[] Events.
---@field tools? string|string[] Claude Code's matcher syntax and tool names.
---@field paths? string|string[] Globs, from the root.
---@field options? table<string, any> Passed to the script.
---@field enabled? boolean
---@field profiles? ("fast"|"standard"|"strict")[]
---@field switch? string An on/off setting that must be on.
---@field if_exists? string|string[] Paths of which one must exist.
---@field timeout? number Seconds of its own running time; 2 by default.
---@field on_error? "warn"|"block"
---@field permissions? { exec?: boolean|string[], write?: boolean|string[] }
