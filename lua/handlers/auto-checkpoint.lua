-- Notes what the session edits, and saves a checkpoint every so many tool calls in case it never reaches a Stop.
local mewkit = require("mewkit")

local MOST_EDITED_FILES = 100

---@param edits mewkit.Edit[]
---@param edited string[] Oldest first.
---@return string[]? edited nil when there is nothing new.
local function with_edits(edits, edited)
  local known, count = {}, #edited
  for _, path in ipairs(edited) do
    known[path] = true
  end
  for _, edit in ipairs(edits) do
    if edit.checkout and not known[edit.path] then
      known[edit.path], edited[#edited + 1] = true, edit.path
    end
  end
  return #edited > count and table.move(edited, math.max(1, #edited - MOST_EDITED_FILES + 1), #edited, 1, {}) or nil
end

---@param event mewkit.Event
---@param options table<string, any>
---@return mewkit.Verdict|string|nil
return function(event, options)
  local succeeded = event.tool and event.tool.status ~= "failed"
  if succeeded and #event.edits > 0 and with_edits(event.edits, mewkit.state.get("edited") or {}) then
    mewkit.state.update("edited", function(edited)
      return with_edits(event.edits, edited or {}) or edited
    end)
  end
  local calls = mewkit.state.update("calls", function(old)
    return { total = (old and old.total or 0) + 1, since_stop = (old and old.since_stop or 0) + 1 }
  end)
  if calls and calls.since_stop == 1 then
    mewkit.project_state.set(require("lib.checkpoint").UNSTOPPED, event.session_id)
  end
  if calls and options.every > 0 and calls.total % options.every == 0 then
    return require("lib.checkpoint").write(event, "auto")
  end
end
