-- Keeps the record that pre-completion-check and pre-ship read: edits add to it, and a passing check clears it.
local among = require("lib.among")
local call = require("lib.proof.call")
local mewkit = require("mewkit")
local records = require("lib.proof.record")

---Whether the filters after a check could have dropped a failure and kept a passing summary.
---@param steps proof.Step[]
---@param at integer
---@param output string
---@return boolean
local function may_hide_failure(steps, at, output)
  while steps[at].command.status == "piped" and steps[at + 1].command do
    at = at + 1
    local program, args = steps[at].command.program, table.concat(steps[at].command.args, " "):lower()
    if program == "head" and select(2, output:gsub("\n", "")) + 1 >= (tonumber(args:match("%d+")) or 10) then
      return true
    elseif among("grep egrep rg", program) then
      local inverted, names_failure = (" " .. args):find(" %-%a*v") ~= nil, args:find("fail") ~= nil
      if inverted and names_failure or not inverted and not names_failure and args:find("%f[%w]ok%f[%W]") then
        return true
      end
    end
  end
  return false
end

---@param steps proof.Step[]
---@param at integer The position of a check.
---@param tool mewkit.Tool
---@return boolean
local function has_passed(steps, at, tool)
  local status, output = steps[at].command.status, tool.output or ""
  if tool.status ~= "ok" or status ~= "piped" then
    return tool.status == "ok" and status == "proven"
  end
  return not may_hide_failure(steps, at, output) and require("lib.proof.summaries").passed(steps[at].kind, output)
end

---Whether a deletion only takes back a scratch file that this session made.
---@param edit mewkit.Edit
---@return boolean
local function removes_scratch(edit)
  local record = edit.kind == "delete" and records.get()
  if not (record and record.created and record.created[edit.file]) then
    return false
  end
  return mewkit.git.read({ "log", "-1", "--format=%h", "--", ":(literal)" .. edit.path }, { cwd = edit.checkout }) == ""
end

---@param edits mewkit.Edit[]
local function note_edits(edits)
  local is_scratch = {}
  for _, edit in ipairs(edits) do
    is_scratch[edit] = removes_scratch(edit)
  end
  if mewkit.state.get("sent-back") then
    mewkit.state.set("sent-back", nil)
  end
  records.change(function(record)
    for _, edit in ipairs(edits) do
      local paths, position = record.paths[edit.checkout], is_scratch[edit] and records.find(record, edit)
      if position then
        table.remove(paths, position)
        record.paths[edit.checkout] = paths[1] and paths or nil
      else
        records.add(record, edit)
      end
    end
  end)
end

---@param event mewkit.Event
---@param command mewkit.Command
---@param passed boolean
local function note_check(event, command, passed)
  if passed then
    mewkit.state.update("passed-checks", function(count)
      return (count or 0) + 1
    end)
  end
  if not records.get() then
    return
  end
  local is_hidden = not passed and event.tool.status == "ok"
  local retyped = is_hidden and mewkit.scrub(require("lib.proof.advice").retyped(command, event)) or nil
  records.change(function(record)
    record.hidden = retyped and #retyped <= 500 and retyped or nil
    if passed then
      records.clear(record, command, event.command or "")
    end
  end)
end

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  -- A command that failed may have written its files first; an edit tool has not.
  if not event.tool or (event.tool.status == "failed" and not event.command) then
    return nil
  end
  local steps = call.steps(event)
  for at, step in ipairs(steps) do
    if step.kind then
      note_check(event, step.command, has_passed(steps, at, event.tool))
    elseif step.edits[1] then
      note_edits(step.edits)
    end
  end
end
