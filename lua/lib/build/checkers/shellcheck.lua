-- ShellCheck, whose warnings count too.
local output = require("lib.build.output")

---@param finished mewkit.Finished
---@return build.Error[]?
local function parse(finished)
  return output.errors(finished, true)
end

---@type build.Tool
return {
  root = { ".shellcheckrc" },
  optional = true,
  argv = { "shellcheck", "--format=gcc", "--severity=warning", "{file}" },
  quick = true,
  parse = parse,
}
