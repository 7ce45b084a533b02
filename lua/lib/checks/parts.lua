-- Reads what one run of a check takes in: its runner, the places that it names, and what narrows or widens it.
local among = require("lib.among")
local files = require("lib.files.kind")
local invocation = require("lib.checks.invocation")
local mewkit = require("mewkit")
local options = require("lib.checks.options")
local package_scripts = require("lib.files.package-scripts")
local packages = require("lib.checks.packages")
local recognise = require("lib.checks.recognise")
local runners = require("lib.checks.runners")
local shell_line = require("lib.files.shell-line")

local M = {}

-- These hand their words to a program that is not known, so any word may choose tests.
local PASS_ON = "npm make just task turbo nx composer"
-- Make variables that choose no tests.
local COSMETIC_VARIABLES = "V VERBOSE CI"
local MOST_NESTED = 3
-- To these, an operand that is no file is a part of a test's path or name.
M.BY_FRAGMENT = "vitest jest playwright cargo"
-- To these, `tests.test_cart.Total` lies within `tests/test_cart.py`.
local BY_MODULE = "unittest nose2 manage.py django django-admin"

---@class (exact) checks.Part
---@field runner string With its task, as in "make test".
---@field targets string[] Absolute. It runs what any of them names.
---@field filters string[] Each makes the run narrower.
---@field wideners string[] Each makes it wider or stricter.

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
    or runner.tasks == "any" and (word == "clean" or among(COSMETIC_VARIABLES, word:match("^(.-)=")))
    or word:find("^%d+$") ~= nil
    or word:find("^%+") ~= nil
end

---A directory that holds all the tests of the one above it stands for that one.
---@param target string
---@return string
local function widened(target)
  local above, name = mewkit.path.parent(target), mewkit.path.name(target)
  if not (among("test tests spec __tests__", name) and mewkit.fs.exists(target)) then
    return target
  end
  local query = { "ls-files", "-zco", "--exclude-standard", ":(icase)*test*", ":(icase)*spec*", ":!" .. name }
  local others = mewkit.git.read(query, { cwd = above })
  for path in (others or ""):gmatch("[^\0]+") do
    if files.is_test(path) and files.is_program(path) and not path:find("conftest%.py$") then
      return target
    end
  end
  return others and above or target
end

---@param program string
---@param word string
---@return string path
local function path_of(program, word)
  if among(BY_MODULE, program) then
    return (word:gsub("%.py$", ""):gsub("(%w)%.", "%1/"))
  end
  return (word:gsub("%.%.%.$", "."):gsub("[^/]*%.slnx?$", "."))
end

---@param command mewkit.Command
---@return checks.Part[]
function M.of(command)
  local run, container = invocation.unwrapped(command)
  command = invocation.as_run(run)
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
    local word = args[operand.at]
    if not is_filler(runner, word) and (not operand.may_be_value or is_operand(program, word, directory)) then
      local target, is_tree = mewkit.path.absolute(path_of(program, word), directory), word:find("%.%.%.$")
      table.insert(targets, is_test and (is_tree or program ~= "go") and widened(target) or target)
      wideners[#wideners + 1] = is_tree and "..." or nil
    end
  end
  -- Another container may hold other code, so its run is neither wider nor narrower.
  filters[#filters + 1] = container and "in " .. container
  wideners[#wideners + 1] = container and "in " .. container
  local package = among("npm cargo", program) and packages.scope_of(command)
  targets[1] = targets[1] or package and package.directory or directory
  local parts = {}
  for _, task in pairs(next(tasks) and tasks or { "" }) do
    local project, name = (program == "gradle" and task or ""):match("^:?(.+):(.+)$")
    table.insert(parts, {
      runner = task == "" and program or program .. " " .. (name or task),
      targets = project and { mewkit.path.absolute(project:gsub(":", "/"), directory) } or targets,
      filters = filters,
      wideners = wideners,
    })
  end
  return parts
end

---@param command mewkit.Command
---@param task string
---@return string? line What it needs first, and then its own lines.
---@return string? directory
local function recipe_of(command, task)
  for _, arg in ipairs(command.args) do
    local variable = arg:match("^([%a_][%w_]*)=")
    -- What a variable does to the recipe is not known.
    if variable and not among(COSMETIC_VARIABLES, variable) then
      return nil
    end
  end
  local directory = packages.directory_of(command)
  local text = "\n" .. (mewkit.fs.read(mewkit.path.join(directory, "Makefile")) or ""):gsub("\r", "") .. "\n\n"
  local needs, recipe = text:match("\n" .. task:gsub("%p", "%%%0") .. " *:([^\n]*)(.-)\n[^\t]")
  return needs and needs:gsub("[#=;].*", ""):gsub("%S+", "\nmake '%0'") .. recipe:gsub("\n\t@", "\n"), directory
end

---Whether a package manager is told which packages to run in, so that the scripts here may not be those that run.
---@param command mewkit.Command
---@return boolean
local function chooses_packages(command)
  for _, arg in ipairs(command.args) do
    if arg == "--" then
      break
    elseif among("-F --filter -w --workspace workspace", arg:match("^[^=]*")) then
      return true
    end
  end
  return false
end

---@param command mewkit.Command
---@return string? line What a package's script or a make target runs.
---@return string? directory
local function body_of(command)
  local program, tasks = invocation.tasks_of(command)
  local at, task = next(tasks)
  local scope = at and not next(tasks, at) and among("npm make", program) and packages.scope_of(command)
  if scope and task and program == "make" then
    return recipe_of(command, task)
  elseif scope and not chooses_packages(command) then
    local scripts = package_scripts(scope.directory)
    local rest = shell_line(command.args, command.args[at + 1] == "--" and at + 2 or at + 1)
    return (type(scripts[task]) == "string" and scripts[task] or task) .. " " .. rest, scope.directory
  end
end

---The same, by the runners that a script starts: `npm test` may be `vitest run`.
---@param command mewkit.Command
---@param depth? integer
---@return checks.Part[]
function M.inside(command, depth)
  local line, directory = body_of(command)
  local parts, has_tests = {}, false
  for _, inner in ipairs(line and (depth or 0) < MOST_NESTED and mewkit.shell.parse(line, directory).commands or {}) do
    local kind = recognise(inner)
    has_tests = has_tests or kind == "test"
    for _, part in ipairs(kind and M.inside(inner, (depth or 0) + 1) or {}) do
      table.insert(parts, part)
    end
  end
  -- Tests that run in some way that is not known are more than the build before them.
  local own = (not parts[1] or (not has_tests and recognise(command) == "test")) and M.of(command) or {}
  return table.move(own, 1, #own, #parts + 1, parts)
end

return M
