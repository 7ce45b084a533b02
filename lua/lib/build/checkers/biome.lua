-- Biome's lint errors, where the project has configured it.
local output = require("lib.build.output")

---@type build.Tool
return {
  root = { "biome.json", "biome.jsonc", ".biome.json", ".biome.jsonc" },
  optional = true,
  argv = { "biome", "lint", "--reporter=github", "--diagnostic-level=error", "--no-errors-on-unmatched", "{file}" },
  quick = true,
  parse = output.annotations,
}
