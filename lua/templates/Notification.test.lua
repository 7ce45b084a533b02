local test = require("mewkit.test")

test("logs the event", function(t)
  t.contains(t.event("Notification").log, "Notification from claude")
end)
