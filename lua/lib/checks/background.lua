-- Checks that run in the background. Their result counts for the edits before their start.
local call = require("lib.checks.call")
local mewkit = require("mewkit")

local M = {}

local KEY = "background-check:"
local LAST_BYTES = 30000

---The event that a command would have brought, had it run in the foreground.
---@param event mewkit.Event
---@param line string
---@param cwd string
---@param tool? table
---@return mewkit.Event
local function as_call(event, line, cwd, tool)
  local fields =
    { command = line, commands = mewkit.shell.parse(line, cwd).commands, cwd = cwd, edits = {}, tool = tool }
  return setmetatable(fields, { __index = event })
end

---@param task mewkit.Task
---@param event mewkit.Event
---@param edit_count integer
function M.note_start(task, event, edit_count)
  mewkit.state.set(KEY .. task.id, { line = mewkit.scrub(event.command), cwd = event.cwd, edits = edit_count })
end

---@param task mewkit.Task
---@param event mewkit.Event
---@return mewkit.Event? call nil unless the task was a check and has ended.
---@return integer? edit_count How many edits came before its start.
function M.take_ended(task, event)
  local began = task.status ~= "running" and mewkit.state.get(KEY .. task.id)
  if not began then
    return nil
  end
  mewkit.state.set(KEY .. task.id, nil)
  local output = (task.output_file and mewkit.fs.read(task.output_file) or ""):sub(-LAST_BYTES)
  local tool = { name = "Bash", input = {}, status = task.status, output = output }
  return as_call(event, began.line, began.cwd, tool), began.edits
end

---Whether work goes on whose end will wake the agent. A server never ends, so of commands only checks count.
---@param event mewkit.Event A stop.
---@return boolean
function M.is_busy(event)
  for _, task in ipairs(event.tasks) do
    for _, step in ipairs(call.steps(as_call(event, task.command or "", event.cwd))) do
      if step.kind or mewkit.state.get(KEY .. task.id) then
        return true
      end
    end
  end
  return event.background_agents > 0
end

return M
