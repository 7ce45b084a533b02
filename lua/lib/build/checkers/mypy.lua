-- mypy, on the files that its config names, or on all.
local mewkit = require("mewkit")

---@param job build.Job
local function prepare(job)
  local config = "\n" .. (mewkit.fs.read(job.config or "") or "")
  local section = config:match("%[tool%.mypy%](.*)") or config:match("%[mypy%](.*)") or ""
  section = section:match("^(.-)\n%[") or section
  if not mewkit.regex.test([[(?m)^\s*(files|packages|modules)\s*[=:] ?]], section) then
    table.insert(job.argv, ".")
  end
end

---@type build.Tool
return {
  root = { "mypy.ini", ".mypy.ini", "pyproject.toml#[tool.mypy", "setup.cfg#[mypy" },
  optional = true,
  argv = { "mypy", "--cache-dir={cache}", "--no-pretty", "--no-color-output", "--no-install-types" },
  env = { PYTHONDONTWRITEBYTECODE = "1" },
  prepare = prepare,
}
