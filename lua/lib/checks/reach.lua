-- Whether one run of a check takes in another, so that a pass clears only the failures that it has run again.
local among = require("lib.among")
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
-- Given twice, these run what either value names.
local UNIONS = "-p -pl -e -s -Dtest --filter --project --test --tests --bin --example --tag --group"
local NAME_FILTERS = "-k -t -g -run --grep --testNamePattern --test-name-pattern"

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

---Whether a filter lets through all that a part ran: `-k cart` does for `-k cart_total` and for `test_cart.py`.
---@param filter string
---@param part checks.Part
---@return boolean
local function lets_through(filter, part)
  local option, word = filter:match("^(%S+) ([%w_]+)$")
  local is_by_name = word and among(NAME_FILTERS, option)
  for _, own in ipairs(part.filters) do
    local name = is_by_name and own:match("^%S+ ([%w_]+)$")
    if own == filter or (name and own == option .. " " .. name and name:find(word, 1, true)) then
      return true
    end
  end
  for _, target in ipairs(part.targets) do
    is_by_name = is_by_name and option == "-k" and (target:match("[^/]*%.py.*") or ""):find(word, 1, true)
  end
  return is_by_name and true or false
end

---@param part checks.Part
---@param option string
---@return string[] filters Those of that option, but for exclusions such as `--filter !web`.
local function selected(part, option)
  local found = {}
  for _, filter in ipairs(part.filters) do
    found[#found + 1] = filter:match("^(%S+) [^!]") == option and filter or nil
  end
  return found
end

---Whether one of a run's filters lets through all that a part ran, alone or with its like: `-p a -p b` does for `-p a`.
---@param filter string
---@param run checks.Part
---@param part checks.Part
---@return boolean
local function admits(filter, run, part)
  local option = filter:match("^(%S+) [^!]")
  if not among(UNIONS, option) then
    return lets_through(filter, part)
  end
  local own = selected(part, option)
  return own[1] ~= nil and all_in(own, run.filters)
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

---@param other checks.Part
---@param part checks.Part
---@return boolean
local function runs_all_of(other, part)
  for _, filter in ipairs(other.filters) do
    if not admits(filter, other, part) then
      return false
    end
  end
  local program = other.runner:match("%S+")
  local takes_in = among(check_parts.BY_FRAGMENT, program) and holds_or_matches or holds
  if program == "go" and not all_in({ "..." }, other.wideners) then
    takes_in = holds_go_file
  end
  -- It builds the tests without being told to.
  local wideners = other.runner == "cargo test" and { "--tests", table.unpack(other.wideners) } or other.wideners
  return implies(other.runner, part.runner)
    and all_in(part.targets, other.targets, takes_in)
    and all_in(part.wideners, wideners, function(outer, inner)
      return among(COVERED[outer], inner:match("%S+"))
    end)
end

---@param parts checks.Part[]
---@param run checks.Part[]
---@return checks.Part[] left The parts that the run does not take in.
function M.without(parts, run)
  local left = {}
  for _, part in ipairs(parts) do
    local is_run = false
    for _, other in ipairs(run) do
      is_run = is_run or runs_all_of(other, part)
    end
    left[#left + 1] = not is_run and part or nil
  end
  return left
end

return M
