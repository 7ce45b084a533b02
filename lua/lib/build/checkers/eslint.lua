-- ESLint's errors, without its warnings.
local mewkit = require("mewkit")
local output = require("lib.build.output")

---@param finished mewkit.Finished
---@return build.Error[]?
local function parse(finished)
  if finished.code == 2 then
    return nil
  end
  local results = mewkit.json.decode(finished.stdout)
  if type(results) ~= "table" then
    return output.errors(finished)
  end
  local errors = {}
  for _, result in ipairs(results) do
    for _, found in ipairs(result.messages or {}) do
      local rule = type(found.ruleId) == "string" and (" (%s)"):format(found.ruleId) or ""
      errors[#errors + 1] =
        { path = result.filePath, line = found.line, column = found.column, message = found.message .. rule }
    end
  end
  return errors
end

---@type build.Tool
return {
  root = {
    "eslint.config.js",
    "eslint.config.mjs",
    "eslint.config.cjs",
    "eslint.config.ts",
    "eslint.config.mts",
    ".eslintrc",
    ".eslintrc.js",
    ".eslintrc.cjs",
    ".eslintrc.json",
    ".eslintrc.yml",
    ".eslintrc.yaml",
    'package.json#"eslintConfig"',
  },
  optional = true,
  argv = { "eslint", "--quiet", "--format", "json", "{file}" },
  parse = parse,
}
