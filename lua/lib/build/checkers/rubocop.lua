-- RuboCop, where the project has configured it.

---@type build.Tool
return {
  root = { ".rubocop.yml" },
  optional = true,
  argv = { "rubocop", "--cache", "false", "--format", "emacs", "--force-exclusion", "{file}" },
}
