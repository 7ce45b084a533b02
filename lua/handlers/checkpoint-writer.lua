-- Saves a checkpoint at the end of each turn.
local checkpoint = require("lib.checkpoint")
local mewkit = require("mewkit")

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  if mewkit.state.get("calls") then
    mewkit.state.update("calls", function(calls)
      return calls and { total = calls.total, since_stop = 0 }
    end)
    mewkit.project_state.update(checkpoint.UNSTOPPED, function(session)
      return session ~= event.session_id and session or nil
    end)
  end
  return checkpoint.write(event, "stop")
end
