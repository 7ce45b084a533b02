-- Saves a checkpoint at the end of each turn.
local activity = require("lib.session.activity")
local checkpoint = require("lib.session.checkpoint")

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  activity.note_stop(event)
  return checkpoint.write(event, "stop")
end
