local test = require("mewkit.test")

test("drops the passing tests and keeps the rest", function(t)
  local output = "test a ... ok\ntest b ... ok\ntest c ... ignored\ntest result: ok. 2 passed"
  t.shell("cargo test", { output = output }):outputs("2 passing", "test c", "test result: ok"):lacks("test a")
  t.shell("ls", { output = "README.md" }):is_silent()
end)
