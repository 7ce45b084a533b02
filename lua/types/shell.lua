---@meta

---@class mewkit.shell
local shell = {}

---What a command line would run, read and write. Nothing is run. Every path is absolute and normalised.
---@param line string
---@param cwd? string `event.cwd` by default.
---@return mewkit.Script
function shell.parse(line, cwd) end

---@class (exact) mewkit.Script
---@field commands mewkit.Command[] In the order in which they would start.
---@field reads string[]
---@field writes mewkit.ShellWrite[] One entry for each file.
---@field opaque boolean Part of the line was not understood, so the other lists may be short.
---@field unclear string[] The text of those parts.

---@class (exact) mewkit.Command
---@field program string The base name, once wrappers are peeled. Empty for the redirects of a group or loop.
---@field called_as? string The program's word, if it has a directory: `./build.sh`.
---@field args string[] Unquoted and expanded. A part whose value is unknown stays as it was written.
---@field flags table<string, string|true> By spelling, up to `--`: an attached value, or true. `-rf` is also `-r` and `-f`.
---@field env table<string, string> The assignments in front of it, or given to a wrapper such as `env`.
---@field wrappers string[] Outermost first, such as "sudo", "uv run" and "bash".
---@field redirects { operator: string, target: string }[]
---@field cwd string With links resolved.
---@field stdin? string The text of a heredoc or here-string, or of an `echo` piped in.
---@field reads string[]
---@field writes mewkit.ShellWrite[]
---@field unnamed_writes mewkit.ShellWrite[] Those whose file cannot be told. `path` is as written, such as `$OUT`.
---@field status "proven"|"piped"|"hidden"|"background" What an exit status of 0 for the whole line says of it.
---@field git? mewkit.GitCall When the program is git.

---@class (exact) mewkit.GitCall
---@field subcommand string Found past git's own options.
---@field cwd string Where git works, after any `-C`.
---@field flags table<string, string|true> By name without dashes: the first value given, or true. `-am x` is `a` and `m`.
---@field operands string[]

---@class (exact) mewkit.ShellWrite
---@field path string
---@field kind "write"|"modify"|"delete"
