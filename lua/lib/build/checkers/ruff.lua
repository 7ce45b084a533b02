-- Ruff, where the project has configured it.

---@type build.Tool
return {
  root = { "ruff.toml", ".ruff.toml", "pyproject.toml#[tool.ruff" },
  optional = true,
  argv = { "ruff", "check", "--no-cache", "--no-fix", "--force-exclude", "--output-format=concise", "{file}" },
  quick = true,
}
