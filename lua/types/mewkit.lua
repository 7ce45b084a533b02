---@meta mewkit
-- The module that `require("mewkit")` gives. Misuse raises; an expected failure returns `nil, message`.
-- A relative path starts at `event.root`, except that `.meowkit/` is the project's, wherever a worktree keeps it.

---@class mewkit
---@field config mewkit.config
---@field env mewkit.env
---@field fs mewkit.fs
---@field git mewkit.git
---@field glob mewkit.glob
---@field hosts mewkit.hosts
---@field json mewkit.json
---@field log mewkit.log
---@field memory mewkit.memory
---@field path mewkit.path
---@field process mewkit.process
---@field project_state mewkit.project_state
---@field redaction mewkit.redaction
---@field refusal mewkit.refusal
---@field regex mewkit.regex
---@field shell mewkit.shell
---@field snapshot mewkit.snapshot
---@field state mewkit.state
---@field text mewkit.text
---@field time mewkit.time
---@field undo mewkit.undo
---@field usage mewkit.usage
---@field wiki mewkit.wiki
local mewkit = {}

return mewkit
