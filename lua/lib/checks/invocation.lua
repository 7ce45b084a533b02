-- Finds the runner that a command really starts, and the tasks that it is given.
local among = require("lib.among")
local arguments = require("lib.checks.arguments")
local files = require("lib.files.kind")
local mewkit = require("mewkit")
local names = require("lib.checks.names")
local recognise = require("lib.checks.recognise")
local runners = require("lib.checks.runners")
local shell_line = require("lib.files.shell-line")

local M = {}

local ALIASES = {
  pnpm = "npm",
  yarn = "npm",
  bun = "npm",
  gmake = "make",
  python3 = "python",
  ["py.test"] = "pytest",
  mvnw = "mvn",
  mvnd = "mvn",
  gradlew = "gradle",
  ["gradlew.bat"] = "gradle",
}
local SHORT_TASKS = { t = "test", b = "build", c = "check", nextest = "test" }

---The check behind `coverage run` or `docker exec web`, or else the command itself.
---@param command mewkit.Command
---@return mewkit.Command
---@return string? container
function M.unwrapped(command)
  local runner, args = runners[command.program] or {}, command.args
  local verb = runner.runs and not runner.starts and arguments.operands(runner, args)[1]
  local at = verb and among(runner.runs, args[verb]) and arguments.next_operand(runner, args, verb + 1)
  local line = at and shell_line(args, runner.switches and at + 1 or at)
  local checks = {}
  for _, inner in ipairs(line and mewkit.shell.parse(line, command.cwd).commands or {}) do
    checks[#checks + 1] = recognise(inner) and inner or nil
  end
  if #checks ~= 1 then
    return command
  end
  return checks[1], runner.switches and args[at]
end

---`python manage.py test` is `manage.py test`, and `node a.test.js` is `node --test a.test.js`.
---@param command mewkit.Command
---@return mewkit.Command
function M.as_run(command)
  local program, args = ALIASES[command.program] or command.program, command.args
  local at = (runners[program] or {}).scripts and arguments.operands(runners[program], args)[1]
  if at and runners[mewkit.path.name(args[at])] then
    program, args = mewkit.path.name(args[at]), table.move(args, at + 1, #args, 1, {})
  elseif at and program == "node" and args[at]:find("%f[%a]test%f[%A].*%.[cm]?[jt]s$") then
    local says_so = command.flags["--test"] or command.flags["--check"] or command.flags["-c"]
    args = says_so and args or { "--test", table.unpack(args) }
  else
    return command
  end
  return setmetatable({ program = program, args = args }, { __index = command })
end

---@param command mewkit.Command
---@return string program
---@return table<integer, string> tasks By their place among the arguments. An option such as node's `--test` is one.
function M.tasks_of(command)
  local program, runner, tasks = ALIASES[command.program] or command.program, runners[command.program], {}
  for at, arg in ipairs(runner and runner.flags and command.args or {}) do
    if runner.flags[arg] then
      return program, { [at] = arg }
    end
  end
  for index, at in ipairs(runner and not runner.is and arguments.operands(runner, command.args) or {}) do
    local word = command.args[at]
    local name = runner.qualified and word:match("[^:]*$") or word
    local is_task = names.task(name) and not files.is_program(word) or runner.qualified and among(runner.check, name)
    if runner.tasks == "any" and is_task or runner.tasks ~= "any" and index == 1 then
      tasks[at] = SHORT_TASKS[word] or word:gsub("^%./", "")
    end
  end
  return program, tasks
end

return M
