local test = require("mewkit.test")

test("points out a new FIXME", function(t)
  t.write("src/app.js", "// FIXME"):tells("src/app.js")
end)

test("has nothing to say about other edits", function(t)
  t.write("src/app.js", "start()"):is_silent()
end)
