-- Runs at Notification. `event.raw` is the host's own payload, and `mewkit log` shows what is printed.

---@type mewkit.Handler
return function(event)
  print(event.name .. " from " .. event.host)
end
