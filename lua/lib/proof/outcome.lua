-- Tells whether a check that has run did pass.
local among = require("lib.among")

local MILLISECONDS = { [""] = 1e3, s = 1e3, m = 6e4, h = 36e5 }

---Whether the filters after a check could have dropped a failure and kept a passing summary.
---@param steps proof.Step[]
---@param at integer
---@param output string
---@return boolean
local function may_hide_failure(steps, at, output)
  while steps[at].command.status == "piped" and steps[at + 1].command do
    at = at + 1
    local program, args = steps[at].command.program, table.concat(steps[at].command.args, " "):lower()
    if program == "head" and select(2, output:gsub("\n", "")) + 1 >= (tonumber(args:match("%d+")) or 10) then
      return true
    elseif among("grep egrep rg", program) then
      local inverted, names_failure = (" " .. args):find(" %-%a*v") ~= nil, args:find("fail") ~= nil
      if inverted and names_failure or not inverted and not names_failure and args:find("%f[%w]ok%f[%W]") then
        return true
      end
    end
  end
  return false
end

---Whether `timeout` may have killed the check between two suites, with nothing in the output to show it.
---@param steps proof.Step[]
---@param at integer
---@param event mewkit.Event
---@return boolean
local function may_hide_timeout(steps, at, event)
  local command, filter = assert(steps[at].command), steps[at + 1].command
  local many_packages = table.concat(command.args, " "):find("...", 1, true) and event.tool.output:find("ok +\t")
  local only_summaries = command.program == "cargo" and filter and among("grep egrep rg", filter.program)
  if steps[at].kind ~= "test" or not (many_packages or only_summaries) then
    return false
  end
  local limit, unit = event.command:match("timeout%s[^|;&]-%f[%d]([%d.]+)([smh]?)%s")
  local took = tonumber(event.raw.duration_ms)
  return not (took and tonumber(limit) and took < tonumber(limit) * MILLISECONDS[unit])
end

---@param steps proof.Step[]
---@param at integer The position of a check.
---@param event mewkit.Event
---@return boolean
return function(steps, at, event)
  local command, output = assert(steps[at].command), event.tool.output or ""
  if event.tool.status ~= "ok" or command.status ~= "piped" then
    return event.tool.status == "ok" and command.status == "proven"
  end
  local summaries, wrappers = require("lib.proof.summaries"), table.concat(command.wrappers, " ")
  local has_limit = among(wrappers, "timeout") or among(wrappers, "gtimeout")
  local is_merged = event.command:find("2>&1", 1, true) ~= nil or event.command:find("|&", 1, true) ~= nil
  return summaries.passed(steps[at].kind, output)
    and not may_hide_failure(steps, at, output)
    and not summaries.is_unfinished(output, has_limit, is_merged)
    and not (has_limit and may_hide_timeout(steps, at, event))
end
