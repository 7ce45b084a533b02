-- Reads what one run of a check takes in: its runner, the places that it names, and what narrows or widens it.
local among = require("lib.among")
local files = require("lib.files.kind")
local invocation = require("lib.checks.invocation")
local mewkit = require("mewkit")
local nearest = require("lib.files.nearest")
local options = require("lib.checks.options")
local packages = require("lib.checks.packages")
local recipes = require("lib.checks.recipes")
local recognise = require("lib.checks.recognise")
local runners = require("lib.checks.runners")
local spread = require("lib.checks.spread")

local M = {}

-- These hand their words to a program that is not known, so any word may choose tests.
local PASS_ON = "npm make just task turbo nx composer"
-- In the environment, these choose tests.
local CHOOSING_VARIABLES = "TEST TESTS TESTOPTS SPEC ARGS PYTEST_ADDOPTS"
local MOST_NESTED = 4
-- A run of these keeps to the nearest project that has such a file, and leaves out the projects below it.
local HOMES = {
  npm = { "package.json" },
  cargo = { "Cargo.toml" },
  go = { "go.mod" },
  tsc = { "tsconfig.json" },
  composer = { "composer.json" },
  just = recipes.JUSTFILES,
}
-- To these, an operand that is no file is a part of a test's path or name.
M.BY_FRAGMENT = "vitest jest playwright cargo"
-- To these, `tests.test_cart.Total` lies within `tests/test_cart.py`.
local BY_MODULE = "unittest nose2 manage.py django django-admin"

---@class (exact) checks.Part
---@field runner string With its task, as in "make test".
---@field targets string[] Absolute. It runs what any of them names.
---@field filters string[] Each makes the run narrower.
---@field wideners string[] Each makes it wider or stricter.
---@field home? string The one project that it runs. Without one it reaches all that lie in its targets.

---@param word string
---@param directory string
---@return boolean
local function names_a_place(word, directory)
  if
    word:find("::", 1, true)
    or word:find("[*]")
    or word:find("%.%.%.$")
    or word:find("^//")
    or files.is_program(word)
  then
    return true
  end
  local file = mewkit.path.absolute(word:gsub("(.)[:[].*", "%1"), directory)
  local is_report = word:find("%.xml$") or word:find("%.out$")
  return not is_report and mewkit.fs.locate(file).checkout ~= nil and mewkit.fs.exists(file)
end

---Whether the word after an option that no list knows is something to check, and not that option's value.
---@param program string
---@param word string
---@param directory string
---@return boolean
local function is_operand(program, word, directory)
  local runner = runners[program]
  local starts_another = not runner or runner.runs or runner.wraps or runner.scripts
  if among(PASS_ON, program) or (starts_another and not options.knows(program)) or names_a_place(word, directory) then
    return true
  end
  return (among(M.BY_FRAGMENT, program) or among(BY_MODULE, program))
    and not (word:find("%.xml$") or word:find("%.out$"))
    and mewkit.fs.locate(mewkit.path.absolute(word, directory)).checkout ~= nil
end

---Whether an operand names nothing to check, as `clean` and `+nightly` do. All of Gradle's and Maven's are tasks.
---@param runner checks.Runner
---@param word string
---@return boolean
local function is_filler(runner, word)
  return runner.qualified
    or among("run discover", word)
    or runner.tasks == "any" and (word == "clean" or among(recipes.COSMETIC_VARIABLES, word:match("^(.-)=")))
    or word:find("^%d+$") ~= nil
    or word:find("^%+") ~= nil
end

---@param directory string
---@param places string[] From there.
---@return boolean
local function has_tests_only_in(directory, places)
  local query = { "ls-files", "-zco", "--exclude-standard", ":(icase)*test*", ":(icase)*spec*" }
  for _, place in ipairs(places) do
    table.insert(query, ":!" .. place)
  end
  local others = mewkit.git.read(query, { cwd = directory })
  for path in (others or ""):gmatch("[^\0]+") do
    if files.is_test(path) and files.is_program(path) and not path:find("conftest%.py$") then
      return false
    end
  end
  return others ~= nil
end

---A directory that holds all the tests of the one above it stands for that one.
---@param target string
---@return string
local function widened(target)
  local above, name = mewkit.path.parent(target), mewkit.path.name(target)
  local may_hold_all = among("test tests spec __tests__", name) and mewkit.fs.exists(target)
  return above and may_hold_all and has_tests_only_in(above, { name }) and above or target
end

---@param place string
---@param markers string[]
---@return string? directory
local function project_at(place, markers)
  local checkout = packages.checkout_at(place)
  return checkout and nearest.marked(place .. "/", checkout, markers)
end

---@param program string
---@param command mewkit.Command
---@param place string
---@return string? home
local function home_of(program, command, place)
  local spans_projects = program == "go" and project_at(place, { "go.work" })
    or program == "tsc"
      and among("-b --build", command.args[1])
      and project_at(place, { 'tsconfig.json#"references"' })
  return program == "make" and place
    or not spans_projects and HOMES[program] and project_at(place, HOMES[program])
    or nil
end

---@param program string
---@param word string
---@param directory string
---@return string path
local function path_of(program, word, directory)
  if among(BY_MODULE, program) then
    return (word:gsub("%.py$", ""):gsub("(%w)%.", "%1/"))
  end
  local root = program == "go" and project_at(directory, HOMES.go)
  local module = root and ("\n" .. (mewkit.fs.read(root .. "/go.mod") or "")):match("\nmodule%s+(%S+)")
  if module and (word .. "/"):sub(1, #module + 1) == module .. "/" then
    word = root .. word:sub(#module + 1)
  end
  return (word:gsub("%.%.%.$", "."):gsub("[^/]*%.slnx?$", "."):gsub("[^/]*%.[cf]sproj$", "."))
end

---@param pattern string A regex.
---@return string[] patterns `cart|pay` is two.
local function choices(pattern)
  local found = {}
  for choice in (pattern:find("[(\\[]") and "" or pattern):gmatch("[^|]+") do
    table.insert(found, choice)
  end
  return found[1] and found or { pattern }
end

---A run of `-run 'A|B'` is two runs, so that two passes can clear it.
---@param filters string[]
---@return string[][]
local function by_choice(filters)
  local option, pattern = (filters[1] or ""):match("^(%S+) (.*)")
  local all = {}
  for _, choice in ipairs(among("-run -t -g --test-name-pattern", option) and choices(pattern) or {}) do
    table.insert(all, { option .. " " .. choice, table.unpack(filters, 2) })
  end
  return all[1] and all or { filters }
end

---@param command mewkit.Command One that chooses no packages.
---@param container? string
---@return checks.Part[]
local function parts_of(command, container)
  command = invocation.as_run(command)
  local program, tasks = invocation.tasks_of(command)
  local args, directory, is_test = command.args, packages.directory_of(command), recognise(command) == "test"
  local runner, targets, first_task = runners[command.program] or {}, {}, #args + 1
  local words = table.move(args, 1, #args, 1, {})
  for at in pairs(tasks) do
    -- A task is no option, and no option's value.
    words[at], first_task = "--", math.min(at, first_task)
  end
  for at = 1, next(tasks) and first_task - 1 or 0 do
    words[at] = among(runner.skip_two, args[at]) and "--filter" or among(runner.skip, args[at]) and "--" or words[at]
  end
  local read = options.read(program, words, function(at)
    return names_a_place(args[at], directory)
  end)
  local filters, wideners = read.filters, read.wideners
  for _, operand in ipairs(read.operands) do
    local word = operand.word
    if not is_filler(runner, word) and (not operand.may_be_value or is_operand(program, word, directory)) then
      local is_tree = word:find("%.%.%.$")
      for _, choice in ipairs(among("jest playwright", program) and choices(word) or { word }) do
        local target = mewkit.path.absolute(path_of(program, choice, directory), directory)
        table.insert(targets, is_test and (is_tree or program ~= "go") and widened(target) or target)
      end
      wideners[#wideners + 1] = is_tree and "..." or nil
    end
  end
  for index, filter in ipairs(program == "pytest" and filters or {}) do
    local option, path = filter:match("^(%S+) (.*)")
    filters[index] = among("--ignore --deselect", option) and option .. " " .. mewkit.path.absolute(path, directory)
      or filter
  end
  for name in CHOOSING_VARIABLES:gmatch("%S+") do
    filters[#filters + 1] = command.env[name] and name .. " " .. mewkit.text.hash(command.env[name]):sub(1, 12)
  end
  -- Another container may hold other code, so its run is neither wider nor narrower.
  filters[#filters + 1] = container and "in " .. container
  wideners[#wideners + 1] = container and "in " .. container
  local home = home_of(program, command, program == "go" and targets[1] or directory)
  targets[1] = targets[1] or program ~= "go" and home or directory
  local parts = {}
  for _, task in pairs(next(tasks) and tasks or { "" }) do
    local project, name = (program == "gradle" and task or ""):match("^:?(.+):(.+)$")
    for _, chosen in ipairs(by_choice(filters)) do
      table.insert(parts, {
        runner = task == "" and program or program .. " " .. (name or task),
        targets = project and { mewkit.path.absolute(project:gsub(":", "/"), directory) } or targets,
        filters = chosen,
        wideners = wideners,
        home = home,
      })
    end
  end
  return parts
end

---@param list checks.Part[]
---@param more checks.Part[]
local function append(list, more)
  table.move(more, 1, #more, #list + 1, list)
end

---@param command mewkit.Command
---@param focus? table<string, true> The packages that matter, if it runs in very many.
---@return checks.Part[]
function M.of(command, focus)
  local parts, run, container = {}, invocation.unwrapped(command)
  for _, each in ipairs(spread.runs(run, focus)) do
    append(parts, parts_of(each, container))
  end
  return parts
end

---@param command mewkit.Command One that chooses no packages.
---@param focus? table<string, true>
---@param depth integer
---@return checks.Part[] parts
---@return boolean has_tests
local function started_by(command, focus, depth)
  local directory = packages.directory_of(command)
  directory = home_of((invocation.tasks_of(command)), command, directory) or directory
  local parts, has_tests = {}, false
  for _, line in ipairs(depth < MOST_NESTED and recipes.lines(command, directory) or {}) do
    for at, inner in ipairs(mewkit.shell.parse(line, directory).commands) do
      -- What may fail while the script passes proves nothing.
      local kind = inner.status == "proven" and recognise(inner)
      has_tests = has_tests or kind == "test"
      setmetatable(inner.env, { __index = command.env })
      for _, part in ipairs(kind and M.inside(spread.with_choice(inner, line, at), focus, depth + 1) or {}) do
        table.insert(parts, part)
      end
    end
  end
  return parts, has_tests
end

---The same, by the runners that a script starts: `npm test` may be `vitest run`.
---@param command mewkit.Command
---@param focus? table<string, true>
---@param depth? integer
---@return checks.Part[]
function M.inside(command, focus, depth)
  local parts, run, container = {}, invocation.unwrapped(command)
  for _, each in ipairs(spread.runs(run, focus)) do
    -- A container's files may not be these.
    local started, has_tests = started_by(each, focus, container and MOST_NESTED or depth or 0)
    append(parts, started)
    -- Tests that run in some way that is not known are more than the build before them.
    if not started[1] or (not has_tests and recognise(each) == "test") then
      append(parts, parts_of(each, container))
    end
  end
  return parts
end

---Whole runs of one test runner in packages that hold all of a directory's tests stand for a run there.
---@param parts checks.Part[] Those of a pass. It gets that run.
---@param directory string
function M.join(parts, directory)
  local by_runner = {}
  for _, part in ipairs(parts) do
    local is_whole = (runners[part.runner] or {}).is == "test" and not part.filters[1]
    for _, target in ipairs(is_whole and part.targets or {}) do
      local place = target ~= directory and mewkit.path.within(directory, target)
      if place and mewkit.fs.exists(target .. "/package.json") then
        by_runner[part.runner] = by_runner[part.runner] or {}
        table.insert(by_runner[part.runner], place)
      end
    end
  end
  for runner, places in pairs(by_runner) do
    if has_tests_only_in(directory, places) then
      table.insert(parts, { runner = runner, targets = { directory }, filters = {}, wideners = {} })
    end
  end
end

return M
