-- Keeps a slow checker from charging every edit, and from running twice at once, across all sessions.
-- No lock may be held while a child runs, so a run takes a lease that ends by itself.
local mewkit = require("mewkit")

local M = {}

local SLOW_SECONDS = 3
-- It rests this many times as long as it ran, past the seconds that any edit may cost.
local REST_FACTOR, FREE_SECONDS = 4, 2
local LEASE_SLACK = 2

---@class (exact) build.Pace
---@field slow? boolean How its last run went; nil before the first.
---@field from? number When the wait began.
---@field seconds? number How long it lasts.
---@field running? boolean The wait is a lease, not a rest.

---@param job build.Job
---@return string
local function key_of(job)
  return ("checker:%s:%s"):format(job.checker.name, job.base or job.root)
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
    if timed_out or (slow and pace and pace.slow) then
      local rest = math.max(seconds, (seconds - FREE_SECONDS) * REST_FACTOR)
      return { slow = true, from = mewkit.time.now(), seconds = rest }
    end
    return { slow = slow }
  end)
end

return M
