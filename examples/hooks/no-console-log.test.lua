local test = require("mewkit.test")

test("refuses console.log in source, however it is written", function(t)
  t.edit("src/app.ts", "start()", "console.log(1)"):blocks("src/app.ts", "logger")
  t.shell("echo 'console.log(1)' >> src/app.ts"):blocks()
end)

test("lets it be removed, and be used in scripts", function(t)
  t.edit("src/app.ts", "console.log(1)", "log(1)"):is_silent()
  t.write("scripts/seed.ts", "console.log(1)"):is_silent()
end)
