local test = require("mewkit.test")

local MARKED = "start() // DO NOT COMMIT"

test("refuses the marker, from an edit or a script", function(t)
  t.edit("src/app.js", "start()", MARKED):blocks("src/app.js")
  t.shell("./generate", { writes = { ["src/app.js"] = MARKED } }):blocks("src/app.js")
end)

test("has nothing to say about other changes", function(t)
  t.write("src/app.js", "start()"):is_silent()
end)
