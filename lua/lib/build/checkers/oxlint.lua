-- oxlint's errors, where the project has configured it.
local output = require("lib.build.output")

---@type build.Tool
return {
  root = { ".oxlintrc.json", ".oxlintrc.jsonc", "oxlint.config.ts" },
  optional = true,
  argv = { "oxlint", "--quiet", "--format=github", "--no-error-on-unmatched-pattern", "{file}" },
  quick = true,
  parse = output.annotations,
}
