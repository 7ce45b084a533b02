-- Keeps the record that pre-completion-check and pre-ship read: edits add to it, and a passing check clears it.
local mewkit = require("mewkit")

---Most edits only change a file, and need not load the module that follows scratch files.
---@param event mewkit.Event
---@param step proof.Step
---@return boolean
local function may_make_or_remove(event, step)
  local edit = step.edits[1]
  return event.command ~= nil or #step.edits > 1 or edit.kind == "delete" or (edit.kind == "write" and not edit.removed)
end

---@param event mewkit.Event
---@param step proof.Step
local function note_edits(event, step)
  local scratch = may_make_or_remove(event, step) and require("lib.proof.scratch").sort_out(event, step) or {}
  if mewkit.state.get("sent-back") then
    mewkit.state.set("sent-back", nil)
  end
  local records = require("lib.proof.record")
  records.change(function(record)
    records.take(record, step.edits, scratch)
  end)
end

---Edits that were unverified when they were stashed are so again when they come back.
---@param command mewkit.Command
---@param way string
local function note_stash(command, way)
  local records = require("lib.proof.record")
  local checkout = records.checkout_at(command.git.cwd)
  local key = "stashed:" .. (checkout or "")
  local stashed, current = mewkit.state.get(key), (records.get() or { paths = {} }).paths[checkout]
  if way == "away" and current then
    mewkit.state.set(key, table.move(stashed or {}, 1, math.min(#(stashed or {}), 200), #current + 1, current))
  elseif way == "back" and stashed then
    mewkit.state.set(key, nil)
    records.change(function(record)
      for _, path in ipairs(stashed) do
        records.add(record, { path = path, file = checkout .. "/" .. path, checkout = checkout, kind = "modify" })
      end
    end)
  end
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
  local records = require("lib.proof.record")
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
  if event.name == "PreToolUse" then
    return event.command and event.edits[1] and require("lib.proof.scratch").look_ahead(event) or nil
  end
  -- A command that failed may have written its files first; an edit tool has not.
  if not event.tool or (event.tool.status == "failed" and not event.command) then
    return nil
  end
  local call = require("lib.proof.call")
  local steps = call.steps(event)
  for at, step in ipairs(steps) do
    local way = step.command and call.moves_tree(step.command)
    if step.kind and not step.is_void then
      note_check(event, step.command, require("lib.proof.outcome")(steps, at, event))
    elseif way then
      note_stash(step.command, way)
    elseif step.edits[1] then
      note_edits(event, step)
    end
  end
end
