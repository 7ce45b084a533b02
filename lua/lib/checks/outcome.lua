-- Tells how a check that has run came out.
local output_of = require("lib.checks.output-of")
local among = require("lib.among")
local blame = require("lib.checks.blame")
local endings = require("lib.checks.endings")
local goes_on = require("lib.checks.goes-on")
local mewkit = require("mewkit")
local misuse = require("lib.checks.misuse")
local summaries = require("lib.checks.summaries")

local M = {}

local SECONDS = { [""] = 1, s = 1, m = 60, h = 3600 }
-- Beside a check, these are not what made a line fail.
local HARMLESS = "cd pushd popd echo printf export set source . true exit sleep mkdir pwd tail head cat tee"
-- These print nothing when they pass, and something when they fail.
local QUIET = "tsc tsgo vue-tsc eslint stylelint go staticcheck flake8 pyflakes py_compile shellcheck actionlint "
  .. "cc c++ gcc g++ clang clang++ javac rustc luac node bash sh"
-- A time limit, an interrupt or a kill.
local STOPPED = { [124] = true, [130] = true, [137] = true, [143] = true }
-- Hosts trim the blank lines at both ends of an output.
local MOST_TRIMMED = 4
-- As in `(a; b) | tail`.
local PIPED_LIST = [[[({][^(){}]*\w[^(){}]*[;\n]\s*[^\s(){}][^(){}]*[)}]\s*(2>&1\s*)?\|]]

---@alias checks.Outcome "passed"|"failed"|"not-started"|"unknown"

---What the filters after a check may have done to its output.
---@param steps checks.Step[]
---@param at integer
---@param output string
---@return boolean is_cut Lines may be missing.
---@return boolean hides_failure A failure may be among them, though a passing summary is not.
local function filtering(steps, at, output)
  local is_cut, lines = false, select(2, output:gsub("\n", "")) + 1
  while steps[at].command.status == "piped" and steps[at + 1] do
    at = at + 1
    local program, args = steps[at].command.program, table.concat(steps[at].command.args, " "):lower()
    local is_full = among("head tail", program) and lines >= (tonumber(args:match("%d+")) or 10)
    local inverted, names_failure = (" " .. args):find(" %-%a*v") ~= nil, args:find("fail") ~= nil
    local drops_failure = inverted and names_failure
      or not inverted and not names_failure and args:find("%f[%w]ok%f[%W]")
    if (program == "head" and is_full) or (among("grep egrep rg", program) and drops_failure) then
      return true, true
    end
    is_cut = is_cut or is_full or not among("head tail cat tee", program)
  end
  return is_cut, false
end

---Whether a `tail`, of a pipe or of a log, may have dropped the start of a check's output.
---@param steps checks.Step[]
---@param at integer
---@param event mewkit.Event
---@return boolean
function M.lacks_start(steps, at, event)
  local lines = select(2, output_of(event.tool):gsub("\n", "")) + 1 + MOST_TRIMMED
  for later = at + 1, #steps do
    local command = assert(steps[later].command)
    if command.program == "tail" then
      return command.flags["-c"] ~= nil or lines >= (tonumber(table.concat(command.args, " "):match("%d+")) or 10)
    elseif steps[later].kind and steps[later - 1].command.status ~= "piped" then
      break
    end
  end
  return false
end

---@param steps checks.Step[]
---@param at integer
---@param event mewkit.Event
---@return boolean
local function shows_only_last_run(steps, at, event)
  local command, later = assert(steps[at].command), at + 1
  while steps[later] and not steps[later].kind and steps[later].command.status == "piped" do
    later = later + 1
  end
  local shares_pipe = command.status == "piped" and (steps[later] or {}).kind
  return M.lacks_start(steps, at, event)
    and (
      shares_pipe and mewkit.regex.test(PIPED_LIST, event.command)
      or goes_on(command, mewkit.regex.test([[2>|&>|\|&]], event.command))
    )
end

---Whether a check's output went to a file that the line does not show, while it shows another.
---@param steps checks.Step[]
---@param at integer
---@return boolean
local function shows_other_file(steps, at)
  local last, logs, is_diverted, shows_other = at, {}, false, false
  while steps[last].command.status == "piped" and steps[last + 1] do
    last = last + 1
  end
  for _, redirect in ipairs(steps[last].command.redirects) do
    is_diverted = is_diverted or (redirect.operator:find("^[1&]?>") and not redirect.target:find("^&?%d$")) or false
  end
  for index, step in ipairs(is_diverted and steps or {}) do
    for _, path in ipairs(not step.kind and step.command.reads or {}) do
      if logs[path] then
        return false
      end
      shows_other = shows_other or not (steps[last].command.unnamed_writes[1] and index > last)
    end
    for _, write in ipairs(index >= at and index <= last and step.command.writes or {}) do
      logs[write.path] = true
    end
  end
  return shows_other
end

---@param command mewkit.Command
---@return boolean
local function has_limit(command)
  local wrappers = table.concat(command.wrappers, " ")
  return among(wrappers, "timeout") or among(wrappers, "gtimeout")
end

---Whether `timeout`, which kills in silence, may have ended a command.
---@param command mewkit.Command
---@param event mewkit.Event
---@return boolean
local function may_be_killed(command, event)
  local limit, unit = event.command:match("timeout%s[^|;&]-%f[%d]([%d.]+)([smh]?)%s")
  local took = event.tool.seconds
  return has_limit(command) and not (took and tonumber(limit) and took < tonumber(limit) * SECONDS[unit])
end

---Whether the output has a passing summary that speaks for the whole run.
---@param steps checks.Step[]
---@param at integer
---@param event mewkit.Event
---@param culprit? checks.Step The check that a failure in the output belongs to.
---@return boolean
local function shows_pass(steps, at, event, culprit)
  local command, filter = assert(steps[at].command), (steps[at + 1] or {}).command
  local output, is_cut = output_of(event.tool)
  local is_merged = event.command:find("2>&1", 1, true) ~= nil or event.command:find("|&", 1, true) ~= nil
  -- A kill between two of these suites leaves no trace.
  local many_packages = table.concat(command.args, " "):find("...", 1, true) and output:find("ok +\t")
  local only_summaries = command.program == "cargo" and filter and among("grep egrep rg", filter.program)
  return not is_cut
    and not shows_other_file(steps, at)
    and summaries.passed(steps[at].kind, output, culprit and culprit.kind ~= steps[at].kind)
    and not select(2, filtering(steps, at, output))
    and not shows_only_last_run(steps, at, event)
    and not summaries.is_unfinished(output, has_limit(command), is_merged)
    and not (steps[at].kind == "test" and (many_packages or only_summaries) and may_be_killed(command, event))
end

---Whether a piped check, which would have complained, printed nothing.
---@param steps checks.Step[]
---@param at integer
---@param event mewkit.Event
---@return boolean
local function passed_in_silence(steps, at, event)
  local command = assert(steps[at].command)
  -- A package manager announces its task.
  local said, banners = ("\n" .. output_of(event.tool)):gsub("\n[>$] [^\n]*", "")
  local is_quiet = banners > 0 or among(QUIET, command.program)
  for _, arg in ipairs(command.args) do
    is_quiet = is_quiet or among(QUIET, arg) or among("-q -s --quiet --silent", arg)
  end
  for index, step in ipairs(steps) do
    if step.command.program == "echo" then
      said = said:gsub(endings.echoed(step.command), "", 1)
    end
    for _, redirect in ipairs(index >= at and step.command.redirects or {}) do
      is_quiet = is_quiet and redirect.target:find("^&?[12]$") ~= nil
    end
  end
  return (is_quiet and steps[at].kind == "check" and not said:find("%S") or false)
    and not filtering(steps, at, "")
    and not shows_only_last_run(steps, at, event)
    and not may_be_killed(command, event)
end

---@class (exact) checks.Standing What exit statuses alone say of a command.
---@field ending? checks.Ending The first that it had to pass for.
---@field is_alone? boolean Nothing else can have made that one fail.

---@param steps checks.Step[]
---@param event mewkit.Event
---@return checks.Standing[]
local function standings(steps, event)
  local found = {}
  for at = 1, #steps do
    found[at] = {}
  end
  for _, ending in ipairs(endings.of(steps, event)) do
    local fallible = {}
    for at, command in ipairs(ending.commands) do
      if command.status == "proven" and found[at] and not found[at].ending then
        found[at].ending = ending
        local only_starts = steps[at + 1] and among(table.concat(steps[at + 1].command.wrappers, " "), command.program)
        if steps[at].kind or not (command.program == "" or only_starts or among(HARMLESS, command.program)) then
          table.insert(fallible, found[at])
        end
      end
    end
    if #fallible == 1 then
      fallible[1].is_alone = true
    end
  end
  return found
end

---A script may swallow its runner's status, and zsh has no PIPESTATUS.
---@param steps checks.Step[]
---@param at integer A check whose status was 0.
---@param event mewkit.Event
---@param suspects checks.Step[] It, and those that may have failed.
---@return checks.Outcome
local function despite_status(steps, at, event, suspects)
  local output = shows_other_file(steps, at) and "" or output_of(event.tool)
  local is_doubted = steps[at].kind == "test" and summaries.ends_in_failure(output)
  if is_doubted and summaries.has_test_summary(output) then
    for later = at + 1, #steps do
      -- What follows a passing summary may be another command's.
      local command = assert(steps[later].command)
      is_doubted = is_doubted and among(HARMLESS .. " grep", command.program) and not command.reads[1]
    end
  end
  if is_doubted then
    local culprit = blame(suspects, output)
    return (culprit == steps[at] and "failed") or (culprit and "passed") or "unknown"
  end
  local is_relayed = event.command:find('exit%s+"?%${?PIPESTATUS') and steps[at].kind == "check"
  return is_relayed and summaries.failure(output) == "check" and blame(suspects, output) == steps[at] and "failed"
    or "passed"
end

---How one check of a line came out. "not-started" is also said of a run that found no test.
---@param steps checks.Step[]
---@param at integer The position of a check.
---@param event mewkit.Event After the call.
---@return checks.Outcome
function M.of(steps, at, event)
  local step, command, output = steps[at], assert(steps[at].command), output_of(event.tool)
  -- A monitor's call ends as soon as its command has begun.
  if not among("ok failed", event.tool.status) or event.tool.name == "Monitor" or command.status == "background" then
    return "unknown"
  end
  local standing, suspects, checks, alike = standings(steps, event), {}, 0, 0
  for index, other in ipairs(steps) do
    local ending = standing[index].ending
    checks, alike = checks + (other.kind and 1 or 0), alike + (other.kind == step.kind and 1 or 0)
    suspects[#suspects + 1] = other.kind and not (ending and ending.is_ok) and other or nil
  end
  local ending, is_timed_out = standing[at].ending, output:find("Command timed out", 1, true)
  output = shows_other_file(steps, at) and "" or output
  if step.kind == "test" and summaries.is_empty(output) and not summaries.failure(output) then
    if not filtering(steps, at, output) then
      return "not-started"
    end
  end

  if ending and ending.is_ok then
    table.insert(suspects, step)
    return despite_status(steps, at, event, suspects)
  end

  local code = ending and ending.code
  if STOPPED[code] or is_timed_out then
    return "unknown"
  elseif code == 126 or code == 127 or summaries.not_started(output) then
    return not standing[at].is_alone and checks == 1 and shows_pass(steps, at, event) and "passed" or "not-started"
  end
  if misuse(command, output) then
    return "not-started"
  end
  local culprit = blame(suspects, output)
  if standing[at].is_alone or culprit == step then
    return "failed"
  elseif ending then
    -- The chain got as far as a later check, or failed at something that is no check.
    for later = at + 1, #steps do
      if steps[later] == culprit and standing[later].ending == ending then
        return "passed"
      end
    end
    return checks == 1 and shows_pass(steps, at, event) and "passed" or "unknown"
  elseif event.tool.status ~= "ok" and checks == 1 then
    return "unknown"
  elseif command.status ~= "piped" then
    local is_its_summary = checks == 1 or (alike == 1 and (step.kind == "test" or summaries.has_build_summary(output)))
    return is_its_summary and shows_pass(steps, at, event, culprit) and "passed" or "unknown"
  end
  return (shows_pass(steps, at, event, culprit) or passed_in_silence(steps, at, event)) and "passed" or "unknown"
end

---Whether the call's output holds all that a check printed.
---@param steps checks.Step[]
---@param at integer The position of a check.
---@param event mewkit.Event After the call.
---@return boolean
function M.shows_all(steps, at, event)
  local output, is_cut = output_of(event.tool)
  for _, redirect in ipairs(steps[at].command.redirects) do
    is_cut = is_cut or not redirect.target:find("^&?%d$")
  end
  -- Hosts say so where they shorten it.
  return not (is_cut or filtering(steps, at, output) or mewkit.regex.test("(?i)truncated|output too large", output))
end

---Whether make stopped at a prerequisite that is no test.
---@param command mewkit.Command
---@param output string
---@return boolean
local function stopped_before_tests(command, output)
  local target = output:match("make[%[%d%]]*: %*%*%* %[[^%]\n]-([^%]%s]+)%]")
  return target ~= nil
    and not among(table.concat(command.args, " "), target)
    and not mewkit.regex.test("(?i)test|spec|unit", target)
end

---Whether a test failed, rather than a build, a lint run or the start of the runner.
---@param steps checks.Step[]
---@param at integer The position of a check.
---@param event mewkit.Event After the call.
---@return boolean
function M.is_red(steps, at, event)
  local step, tool = steps[at], assert(event.tool)
  local output, sets_status = output_of(tool), step.command.status == "proven"
  if (sets_status and tool.status == "ok") or summaries.names_no_test(output) or misuse(step.command, output) then
    return false
  elseif summaries.tests_failed(output) then
    return true
  elseif step.kind ~= "test" or summaries.not_started(output) or summaries.is_empty(output) then
    return false
  elseif
    output:find("^Exit code 12[467]")
    or output:find("Command timed out")
    or summaries.has_test_summary(output)
    or stopped_before_tests(step.command, output)
  then
    return false
  elseif sets_status and tool.status == "failed" then
    -- The line may have failed before it got to the tests.
    return M.of(steps, at, event) == "failed"
  end
  -- A test of code that does not exist yet fails by not compiling.
  return summaries.build_failed(output)
end

return M
