-- Runs when the agent ends its turn. Return { block = "why" } to keep it working.
local mewkit = require("mewkit")

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  if not event.stop_hook_active and mewkit.fs.exists("debug.tmp") then
    return { block = "Remove debug.tmp before you finish." }
  end
end
