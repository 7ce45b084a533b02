-- Runs at Notification. `event.raw` is the host's own payload, and `mewkit log` shows what is printed.

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  print(event.name .. " from " .. event.host)
end
