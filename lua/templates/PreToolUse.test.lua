local test = require("mewkit.test")

test("refuses an edit that adds the marker", function(t)
  t.edit("src/app.js", "start()", "start() // DO NOT COMMIT"):blocks("src/app.js")
end)

test("has nothing to say about other calls", function(t)
  t.write("src/app.js", "start()"):is_silent()
  t.shell("ls"):is_silent()
end)
