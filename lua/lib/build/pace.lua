-- Keeps a slow checker from charging every edit, and from running twice at once, across all sessions.
-- No lock may be held while a child runs, so a run takes a lease that ends by itself.
local mewkit = require("mewkit")

local M = {}

local SLOW_SECONDS = 3
local VERY_SLOW_SECONDS = 15
-- It rests this many times as long as it ran.
local REST_FACTOR = 4
local LEASE_SLACK = 2

---@class (exact) build.Pace
---@field slow? boolean How its last run went; nil before the first.
---@field from? number When the wait began.
---@field seconds? number How long it lasts.
---@field running? boolean The wait is a lease, not a rest.

---@param job build.Job
---@return string
local function key_of(job)
  return ("checker:%s:%s"):format(job.checker.name, job.root)
end

---@param job build.Job
---@param timeout number
---@return string? problem Why it must not run now.
function M.begin(job, timeout)
  local now, problem = mewkit.time.now(), nil
  mewkit.project_state.update(key_of(job), function(pace)
    pace = pace or {}
    if pace.from and now + LEASE_SLACK >= pace.from and now < pace.from + pace.seconds then
      problem = pace.running and "it is already running" or "it is slow, so it skips some edits"
      return pace
    elseif pace.slow == false or (pace.slow == nil and job.checker.quick) then
      return { slow = false }
    end
    return { slow = pace.slow, from = now, seconds = timeout + LEASE_SLACK, running = true }
  end)
  return problem
end

---One slow run may only have filled a cache, so it takes two to earn a rest.
---@param job build.Job
---@param seconds number
---@param timed_out boolean
function M.finish(job, seconds, timed_out)
  local slow = timed_out or seconds >= SLOW_SECONDS
  mewkit.project_state.update(key_of(job), function(pace)
    if timed_out or seconds >= VERY_SLOW_SECONDS or (slow and pace and pace.slow) then
      return { slow = true, from = mewkit.time.now(), seconds = seconds * REST_FACTOR }
    end
    return { slow = slow }
  end)
end

return M
