-- Keeps each agent's model, tier and density in the session's state, for the other handlers to act on.
local models = require("lib.session.models")

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  local model = models.observe(event)
  if event.name == "SessionStart" and model.id then
    return ("Model: %s → %s/%s"):format(model.id, model.tier, model.density)
  end
end
