local test = require("mewkit.test")

test("points to the guide when there is one", function(t)
  t.start():is_silent()
  t.file("CONTRIBUTING.md", "Be kind.")
  t.start():tells("CONTRIBUTING.md")
end)
