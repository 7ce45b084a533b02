-- Which part of a checkout a check speaks for: the package that it ran in, and all below that.
local among = require("lib.among")
local mewkit = require("mewkit")
local nearest = require("lib.files.nearest")

local M = {}

-- stylua: ignore
local PROJECT_FILES = {
  "package.json", "Cargo.toml", "go.mod", "pyproject.toml", "setup.py", "pom.xml", "build.gradle", "build.gradle.kts",
  "build.sbt", "Gemfile", "composer.json", "mix.exs", "Package.swift", "pubspec.yaml", "deno.json", "build.zig",
}
-- One project often has several of these, so only the outermost makes a package.
local SHARED_FILES = { "Makefile", "CMakeLists.txt", "justfile", "tsconfig.json", "requirements.txt", "pytest.ini" }
M.DIRECTORY_OPTIONS = "-C --directory --prefix --dir --cwd --manifest-path"

---@class (exact) checks.Scope
---@field checkout string
---@field directory string

---@param directory string
---@return string? checkout A worktree's own directory counts as inside it.
function M.checkout_at(directory)
  return mewkit.fs.locate(mewkit.path.join(directory, ".git")).checkout
end

---@param file string
---@param checkout string
---@return string? directory nil when no project file governs it.
local function package_of(file, checkout)
  local outermost
  local directory = nearest.search(file, checkout, function(directory)
    outermost = nearest.marker_in(directory, SHARED_FILES) and directory or outermost
    return nearest.marker_in(directory, PROJECT_FILES)
  end)
  return directory or outermost
end

---@param command mewkit.Command
---@return string directory Where it works, after an option such as `-C`.
function M.directory_of(command)
  for at, arg in ipairs(command.args) do
    local option, attached = arg:match("^([^=]*)=?(.*)")
    local value = attached ~= "" and attached or command.args[at + 1]
    if value and among(M.DIRECTORY_OPTIONS, option) then
      local place = mewkit.path.absolute(value:gsub("Cargo%.toml$", "."), command.cwd)
      return mewkit.fs.exists(place) and place or command.cwd
    end
  end
  return command.cwd
end

---@param command mewkit.Command
---@return checks.Scope? scope nil outside the project.
function M.scope_of(command)
  local directory = M.directory_of(command)
  local checkout = M.checkout_at(directory)
  local is_whole = command.program == "cargo" and command.flags["--workspace"]
  local package = checkout and not is_whole and package_of(directory .. "/", checkout)
  return checkout and { checkout = checkout, directory = package or checkout }
end

---@param scope checks.Scope
---@param checkout string
---@param path string From that checkout.
---@return boolean
function M.covers(scope, checkout, path)
  local file = mewkit.path.join(checkout, path)
  return scope.checkout == checkout
    and (mewkit.path.within(scope.directory, file) ~= nil or not package_of(file, checkout))
end

return M
