local test = require("mewkit.test")

test("sends the agent back once while the file is there", function(t)
  t.stop():is_silent()
  t.file("debug.tmp", "")
  t.stop():blocks("debug.tmp")
  t.stop({ stop_hook_active = true }):is_silent()
end)
