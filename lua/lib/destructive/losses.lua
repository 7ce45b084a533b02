-- Finds what a call would destroy for good. Each judge loads only for a call that concerns it.
local allowed = require("lib.destructive.allowed")
local among = require("lib.among")
local commands = require("lib.destructive.commands")
local files = require("lib.destructive.files")
local git = require("lib.destructive.git")
local programs = require("lib.destructive.programs")
local scripts = require("lib.destructive.scripts")
local targets = require("lib.destructive.targets")
local tools = require("lib.destructive.tools")

local M = {}

---@alias destructive.Loss { kind: string, what: string, script?: string }

local RISKY_GIT = "push stash reset clean checkout checkout-index restore switch read-tree worktree rm"
-- These may delete files that the parser cannot name.
local SWEEPERS = "find fd fdfind rsync remove-item ri del"
local SHELLS = "sh bash zsh dash ksh source ."

---@param command mewkit.Command
---@return boolean
local function writes_device(command)
  for _, redirect in ipairs(command.redirects) do
    if redirect.operator:find(">") and redirect.target:find("^/dev/") and redirect.target ~= "/dev/null" then
      return true
    end
  end
  return false
end

---@param event mewkit.Event
---@param command mewkit.Command
---@param index integer Its place in `event.commands`.
---@return destructive.Loss?
local function by_command(event, command, index)
  local loss = (programs.of(command.program) or writes_device(command)) and commands.loss(event, command) or nil
  if command.git and among(RISKY_GIT, command.git.subcommand) then
    loss = loss or git.loss(event, command, index)
  elseif command.writes[1] or command.unnamed_writes[1] or among(SWEEPERS, command.program:lower()) then
    loss = loss or files.loss(event, targets.of(event, command, index))
  end
  return loss and not allowed.command(command) and loss or nil
end

---@param event mewkit.Event
---@return destructive.Loss?
function M.first(event)
  for index, command in ipairs(event.commands) do
    local loss, is_shell = by_command(event, command, index), among(SHELLS, command.program)
    if not loss and (is_shell or command.called_as) then
      loss = scripts.loss(event, command, is_shell, by_command)
    end
    if loss and not allowed.command(command) then
      return loss
    end
  end
  if event.command or not event.tool then
    return nil
  end
  local name, deleted = event.tool.name, {}
  for _, edit in ipairs(event.edits) do
    if edit.kind == "delete" and not (name:find("%f[%a]move") or name:find("rename")) then
      table.insert(deleted, { file = edit.file })
    end
  end
  return deleted[1] and files.loss(event, deleted) or name:find("^mcp_") and tools.loss(event.tool) or nil
end

return M
