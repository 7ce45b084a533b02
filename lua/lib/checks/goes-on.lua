-- Whether a command runs several checks and may end on one that passed, with no word of an earlier one that failed.
-- pnpm, go, cargo and make with one goal end on a failure line of their own, and most others stop at the failure.
local invocation = require("lib.checks.invocation")
local mewkit = require("mewkit")
local packages = require("lib.checks.packages")
local recipes = require("lib.checks.recipes")
local recognise = require("lib.checks.recognise")
local spread = require("lib.checks.spread")

local MOST_NESTED = 4

---@param command mewkit.Command
---@param hides_stderr boolean npm and make report each failure there, which a plain pipe does not cut.
---@param depth? integer
---@return boolean
local function goes_on(command, hides_stderr, depth)
  command, depth = invocation.unwrapped(command), depth or 0
  local runs, flags, program, tasks = spread.runs(command), command.flags, invocation.tasks_of(command)
  local words = table.concat(command.args, " ")
  hides_stderr = hides_stderr or command.program == "npm" and (flags["-s"] or flags["--silent"]) ~= nil
  -- Very many workspaces are not spread.
  local has_many = runs[2] or runs[1] == command and mewkit.regex.test("(^| )(--?ws|--workspaces)( |$)", words)
  local keeps_going = program == "make" and (flags["-k"] or flags["--keep-going"]) and next(tasks, (next(tasks)))
  if hides_stderr and (command.program == "npm" and has_many or keeps_going) then
    return true
  end
  for _, run in ipairs(depth < MOST_NESTED and runs or {}) do
    local directory, may_have_failed = packages.directory_of(run), false
    for _, line in ipairs(recipes.lines(run, directory)) do
      for _, inner in ipairs(mewkit.shell.parse(line, directory).commands) do
        if recognise(inner) then
          if may_have_failed or goes_on(inner, hides_stderr, depth + 1) then
            return true
          end
          may_have_failed = inner.status ~= "proven"
        end
      end
    end
  end
  return false
end

return goes_on
