local test = require("mewkit.test")

test("refuses to publish, and nothing else", function(t)
  t.shell("cd app && npm publish"):blocks("CI")
  t.shell("npm test"):is_silent()
end)
