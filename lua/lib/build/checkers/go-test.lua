-- Compiles one Go package's tests.
local go = require("lib.build.checkers.go")

---@type build.Tool
return {
  root = { "go.mod" },
  argv = { "go", "test", "-c", "-vet=off", "-o", "{null}", "{directory}" },
  env = go.env,
  prepare = go.prepare,
  parse = go.parse,
}
