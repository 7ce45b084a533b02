local test = require("mewkit.test")

test("follows the lock file", function(t)
  t.shell("npm install"):is_silent()
  t.file("pnpm-lock.yaml", "")
  t.shell("cd web && npm install"):blocks("uses pnpm")
  t.shell("pnpm add left-pad && echo npm"):is_silent()
end)
