-- Whether one run of a check takes in another, so that a pass clears only the failures that it has run again.
local among = require("lib.among")
local lets_through = require("lib.checks.filters")
local mewkit = require("mewkit")
local check_parts = require("lib.checks.parts")

local M = {}

-- What cannot pass unless these would, and whatever they imply in turn.
local IMPLIED = {
  ["cargo test"] = "build",
  ["cargo build"] = "check",
  ["cargo clippy"] = "check",
  ["go test"] = "build",
  ["gradle build"] = "check assemble",
  ["gradle check"] = "test",
  ["gradle assemble"] = "jar",
  ["gradle jar"] = "classes",
  ["gradle test"] = "classes testClasses compileTestJava compileTestKotlin",
  ["gradle classes"] = "compileJava compileKotlin",
  ["mvn install"] = "verify",
  ["mvn verify"] = "package",
  ["mvn package"] = "test",
  ["mvn test"] = "test-compile",
  ["mvn test-compile"] = "compile",
  ["dotnet test"] = "build",
  ["mix test"] = "compile",
}
-- The options that a widener takes in, whatever their values.
local COVERED = {
  ["--all-features"] = "--features",
  ["--all-targets"] = "--tests",
  ["--include-ignored"] = "--ignored",
  ["--max-warnings 0"] = "--max-warnings",
}

---@param items string[]
---@param among_these string[]
---@param takes_in? fun(outer: string, inner: string): boolean Equality by default.
---@return boolean
local function all_in(items, among_these, takes_in)
  for _, item in ipairs(items) do
    local is_found = false
    for _, other in ipairs(among_these) do
      is_found = is_found or other == item or (takes_in ~= nil and takes_in(other, item))
    end
    if not is_found then
      return false
    end
  end
  return true
end

---@param outer string
---@param inner string
---@return boolean
local function holds(outer, inner)
  if outer:find("*", 1, true) then
    local is_valid, matches = pcall(mewkit.glob.match, outer, inner)
    return is_valid and matches
  end
  return inner:sub(1, #outer) == outer and inner:find("^[/:[]", #outer + 1) ~= nil
end

---Without `...`, Go takes in a directory's files and none of its directories.
---@param outer string
---@param inner string
---@return boolean
local function holds_go_file(outer, inner)
  return inner:find("%.go$") ~= nil and mewkit.path.parent(inner) == outer
end

---@param outer string
---@param inner string
---@return boolean
local function holds_or_matches(outer, inner)
  local directory, fragment = outer:match("^(.*/)(.+)$")
  local matches = directory and inner:sub(1, #directory) == directory and inner:find(fragment, #directory, true)
  return holds(outer, inner) or (matches and not mewkit.fs.exists(outer)) or false
end

---@param runner string
---@param other string
---@return boolean
local function implies(runner, other)
  for task in (IMPLIED[runner] or ""):gmatch("%S+") do
    if implies(runner:match("%S+ ") .. task, other) then
      return true
    end
  end
  return runner == other
end

---Whether a run checks a place as thoroughly as a part does.
---@param other checks.Part
---@param part checks.Part
---@return boolean
local function is_as_thorough(other, part)
  if (other.home and other.home ~= part.home) or not implies(other.runner, part.runner) then
    return false
  end
  for _, filter in ipairs(other.filters) do
    if not lets_through(filter, other, part) then
      return false
    end
  end
  -- It builds the tests without being told to.
  local wideners = other.runner == "cargo test" and { "--tests", table.unpack(other.wideners) } or other.wideners
  return all_in(part.wideners, wideners, function(outer, inner)
    return among(COVERED[outer], inner:match("%S+"))
  end)
end

---@param targets string[]
---@param other checks.Part
---@return string[] left Those that lie outside it.
local function outside(targets, other)
  local left, program = {}, other.runner:match("%S+")
  local takes_in = among(check_parts.BY_FRAGMENT, program) and holds_or_matches or holds
  if program == "go" and not all_in({ "..." }, other.wideners) then
    takes_in = holds_go_file
  end
  for _, target in ipairs(targets) do
    left[#left + 1] = not all_in({ target }, other.targets, takes_in) and target or nil
  end
  return left
end

---@param parts checks.Part[]
---@param run checks.Part[]
---@return checks.Part[] left What the run does not take in.
function M.without(parts, run)
  local left = {}
  for _, part in ipairs(parts) do
    local rest = {}
    for key, value in pairs(part) do
      rest[key] = value
    end
    for _, other in ipairs(run) do
      rest.targets = is_as_thorough(other, rest) and outside(rest.targets, other) or rest.targets
    end
    left[#left + 1] = rest.targets[1] and rest or nil
  end
  return left
end

return M
