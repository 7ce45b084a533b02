-- Each agent's commands that failed, and how often in a row with the same output.
local output_of = require("lib.checks.output-of")
local among = require("lib.among")
local mewkit = require("mewkit")
local outcome = require("lib.checks.outcome")

local M = {}

local REMEMBERED = 8
-- From these, a status other than 0 is an answer.
local PROBES = "grep egrep rg diff cmp test [ [[ which command type ls cat find stat pgrep git gh "
  .. "cd echo head tail sort wc"
-- What differs between two runs of the same failure: durations, times of day, addresses and the numbers of processes.
local NOISE = [[\b\d+([.,]\d+)? ?([nmu]?s|\xC2\xB5s|secs?|seconds?|m|min)\b|\d+:\d\d:\d\d[.,\d]*|\b0x[0-9a-f]{6,}]]
  .. [[|(duration_ms:?|[Ss]eed[ :=]*|pytest-|node:|pid[ :=]*) ?[\d.]+|\(\d+\) panicked|T\d\d_\d\d_\S+]]

---@class (exact) repeats.Record
---@field failures integer
---@field runs { command: string, output: string, count: integer }[] By hashes, the latest first.

---@param event mewkit.Event
---@return string
local function key_of(event)
  return "loop-failures:" .. (event.agent_id or "")
end

---@param steps checks.Step[]
---@param event mewkit.Event
---@return boolean
local function has_failed(steps, event)
  local does_work = false
  for at, step in ipairs(steps) do
    if step.kind and (event.tool.status == "failed" or outcome.of(steps, at, event) == "failed") then
      return true
    elseif step.command and step.command.program == "sleep" then
      -- It is waiting for something, and expects to fail until then.
      return false
    end
    does_work = does_work or (step.command ~= nil and not among(PROBES, step.command.program))
  end
  return does_work and event.tool.status == "failed"
end

---@param event mewkit.Event
---@return integer count How many of the agent's commands have failed.
function M.failures(event)
  return (mewkit.state.get(key_of(event)) or {}).failures or 0
end

---Enters a run of a command.
---@param steps checks.Step[]
---@param event mewkit.Event
---@return integer count How many of its runs in a row have failed in this way.
function M.note(steps, event)
  local failed, count = has_failed(steps, event), 0
  if not failed and M.failures(event) == 0 then
    return 0
  end
  local command = mewkit.text.hash(event.cwd .. "\0" .. event.command):sub(1, 12)
  local output = failed and mewkit.text.hash(mewkit.regex.replace(NOISE, output_of(event.tool), "")):sub(1, 12)
  ---@param record? repeats.Record
  local function enter(record)
    local runs = { output and { command = command, output = output, count = 1 } or nil }
    for _, run in ipairs(record and record.runs or {}) do
      if run.command ~= command then
        runs[#runs + 1] = #runs < REMEMBERED and run or nil
      elseif run.output == output then
        runs[1].count = run.count + 1
      end
    end
    count = failed and runs[1].count or 0
    return { failures = (record and record.failures or 0) + (failed and 1 or 0), runs = runs }
  end
  return mewkit.state.update(key_of(event), enter) and count or 0
end

return M
