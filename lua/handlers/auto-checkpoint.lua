-- Notes what the session edits, and saves a checkpoint every so many tool calls in case it never reaches a Stop.
local activity = require("lib.session.activity")
local checkpoint = require("lib.session.checkpoint")

---@param event mewkit.Event
---@param options table<string, any>
---@return mewkit.Verdict|string|nil
return function(event, options)
  if #event.edits > 0 then
    activity.note_edits(event.edits)
  end
  local calls = activity.count_call(event)
  if calls and options.every > 0 and calls % options.every == 0 then
    return checkpoint.write(event, "auto")
  end
end
