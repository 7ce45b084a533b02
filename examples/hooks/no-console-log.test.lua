local test = require("mewkit.test")

test("refuses console.log in source, however it is written", function(t)
  t.edit("src/app.ts", "start()", "console.log(1)"):blocks("src/app.ts", "logger")
  t.shell("echo 'console.log(1)' >> src/app.ts"):blocks()
end)

test("holds the stop until a script's line is gone", function(t)
  t.shell("./generate", { writes = { ["src/app.ts"] = "console.log(1)\n" } }):blocks("src/app.ts")
  t.stop():blocks("logger")
  t.edit("src/app.ts", "console.log(1)", "log(1)")
  t.stop():is_silent()
end)

test("lets it be removed, and be used in scripts", function(t)
  t.edit("src/app.ts", "console.log(1)", "log(1)"):is_silent()
  t.write("scripts/seed.ts", "console.log(1)"):is_silent()
end)

test("lets a line stay that was already there", function(t)
  t.file("src/app.ts", "console.log(1)\n")
  t.write("src/app.ts", "console.log(1)\nstart()\n"):is_silent()
end)
