local test = require("mewkit.test")

test("sends the agent back once when only the API changed", function(t)
  t.write("src/api/users.ts", "export {}")
  t.stop():blocks("src/api/users.ts")
  t.stop():is_silent()
end)

test("lets it stop when the docs changed too", function(t)
  t.write("docs/users.md", "# Users")
  t.write("src/api/users.ts", "export {}")
  t.stop():is_silent()
end)
