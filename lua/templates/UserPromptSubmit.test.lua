local test = require("mewkit.test")

test("adds a reminder to a prompt about deploying", function(t)
  t.prompt("Deploy the API"):tells("target environment")
end)

test("has nothing to say about other prompts", function(t)
  t.prompt("Explain this file"):is_silent()
end)
