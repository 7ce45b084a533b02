-- What the session has done: its tool calls, and the files that it edited. Users' handlers read the first two keys.
local mewkit = require("mewkit")

local M = {}

local CALLS, EDITED = "calls", "edited"
-- In the project's state: the id of a session that has worked since its last Stop.
local UNSTOPPED = "unstopped-session"
local MOST_EDITED_FILES = 100

---@return { total: integer, since_stop: integer }
function M.calls()
  return mewkit.state.get(CALLS) or { total = 0, since_stop = 0 }
end

---@param event mewkit.Event
---@return integer? total nil when it cannot be saved.
function M.count_call(event)
  local calls = mewkit.state.update(CALLS, function(old)
    old = old or { total = 0, since_stop = 0 }
    return { total = old.total + 1, since_stop = old.since_stop + 1 }
  end)
  if calls and calls.since_stop == 1 then
    mewkit.project_state.set(UNSTOPPED, event.session_id)
  end
  return calls and calls.total
end

---@param event mewkit.Event
function M.note_stop(event)
  if M.calls().total > 0 then
    mewkit.state.update(CALLS, function(calls)
      return calls and { total = calls.total, since_stop = 0 }
    end)
    mewkit.project_state.update(UNSTOPPED, function(session)
      return session ~= event.session_id and session or nil
    end)
  end
end

---@param session_id any
---@return boolean
function M.has_worked_since_stop(session_id)
  return session_id ~= nil and session_id == mewkit.project_state.get(UNSTOPPED)
end

---@return string[] paths Oldest first.
function M.edited()
  return mewkit.state.get(EDITED) or {}
end

---@param edits mewkit.Edit[]
function M.note_edits(edits)
  mewkit.state.update(EDITED, function(old)
    local paths, known = old or {}, {}
    for _, path in ipairs(paths) do
      known[path] = true
    end
    for _, edit in ipairs(edits) do
      if edit.checkout and not known[edit.path] then
        known[edit.path] = true
        table.insert(paths, edit.path)
      end
    end
    if #paths > 0 then
      return table.move(paths, math.max(1, #paths - MOST_EDITED_FILES + 1), #paths, 1, {})
    end
  end)
end

return M
