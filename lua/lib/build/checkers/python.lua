-- Python's syntax.
local mewkit = require("mewkit")
local nearest = require("lib.files.nearest")
local output = require("lib.build.output")

local PYTHON_SYNTAX = [[
import sys
print(sys.version_info[1])
try: compile(open(sys.argv[1], "rb").read(), sys.argv[1], "exec", dont_inherit=True)
except (SyntaxError, ValueError) as e: sys.exit("%s:%s: %s" % (sys.argv[1], getattr(e, "lineno", 1) or 1, getattr(e, "msg", e)))
]]
-- Where a project names its Python. The group is the minor version.
local VERSIONS = {
  [".python-version"] = [[3\.(\d+)]],
  [".tool-versions"] = [[(?m)^python\s+3\.(\d+)]],
  ["pyproject.toml"] = [[(?m)^\s*(?:requires-)?python\s*=\s*["'][^"'<]*?3\.(\d+)]],
  ["setup.cfg"] = [[python_requires\s*=[^<\n]*?3\.(\d+)]],
  ["Pipfile"] = [[python_version\s*=\s*["']3\.(\d+)]],
}
-- By minor version, the lines that an older Python cannot read.
local NEW_SYNTAX = {
  [8] = [[:=|,\s*/\s*[,)] ?]],
  [10] = [[^\s*(match|case|with)\b|\bas \w+,?\s*$]],
  [11] = [[except\s*\*|[\[:]\s*\*\w]],
  [12] = [[^\s*type \w|\b(def|class) \w+\s*\[|(?i)\b(r?f|fr)["'] ?]],
  [13] = [[^\s*(type|def|async def|class) \w+\s*\[.*=]],
  [14] = [[(?i)\b(r?t|tr)["']|^\s*except\b.*,]],
  [15] = [[^\s*lazy (import|from)\b]],
}

---@param job build.Job
---@return integer? minor The newest that the nearest project names.
local function project_version(job)
  local _, minor = nearest.search(job.file, job.checkout, function(directory)
    local newest
    for name, pattern in pairs(VERSIONS) do
      local text = mewkit.fs.read(directory .. "/" .. name)
      local found = text and mewkit.regex.find_all(pattern, text)[1]
      newest = found and math.max(newest or 0, tonumber(found[1]) or 0) or newest
    end
    return newest
  end)
  return minor
end

---@param finished mewkit.Finished
---@param job build.Job
---@return build.Error[]?
local function parse(finished, job)
  local errors, installed = output.errors(finished), tonumber(finished.stdout:match("^%d+"))
  local wanted = errors and errors[1] and installed and project_version(job)
  if not (errors and wanted and wanted > installed) then
    return errors
  end
  local next_line, line = job.text:gmatch("([^\n]*)\n?"), ""
  for _ = 1, errors[1].line do
    line = next_line() or ""
  end
  for minor = installed + 1, wanted do
    if NEW_SYNTAX[minor] and mewkit.regex.test(NEW_SYNTAX[minor], line) then
      return {}
    end
  end
  return errors
end

---@type build.Tool
return {
  unless = "ruff",
  argv = { "python3", "-I", "-S", "-W", "ignore", "-c", PYTHON_SYNTAX, "{file}" },
  quick = true,
  parse = parse,
}
