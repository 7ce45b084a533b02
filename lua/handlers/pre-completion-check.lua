-- Sends the agent back when it would stop on broken work, and reminds it of work that no check has passed.
local advice = require("lib.checks.advice")
local background = require("lib.checks.background")
local models = require("lib.session.models")
local old_faults = require("lib.checks.old-faults")
local own = require("lib.checks.own")
local records = require("lib.checks.record")
local spend = require("lib.session.spend")
local standing = require("lib.build.standing")
local state = require("lib.checks.state")
local stops = require("lib.checks.stops")

local BROKEN = "The work is broken:\n%s\nFix it, or tell the user why you cannot. (%d of %d)"
local WAS_BROKEN =
  "%s\nIf your task was to fix that, fix it and run it again. If not, tell the user that it was failing."
local LEFT_BROKEN = "mewkit: the agent stopped on broken work.\n%s"
local LEFT_AS_IT_WAS = "mewkit: %s"
local REMINDER = [[
No test, build, type check or lint run has passed since you edited %s.
%s
If nothing can be run, tell the user that the work is unverified.]]
local UNVERIFIED = "mewkit: this work is unverified. No check has passed since the last edit of %s"

---@param event mewkit.Event
---@param now checks.State
---@param attempts integer
---@return mewkit.Verdict?
local function judge_broken(event, now, attempts)
  local attempt, is_told, is_earlier = stops.now()
  if is_told then
    return nil
  end
  local what = advice.what_is_broken(now.errors, now.failures, event)
  old_faults.raise(now.errors, "stop")
  -- Blocks that cannot be counted would never end.
  if attempt <= attempts and not is_earlier and (stops.note_block(attempt) or not event.stop_hook_active) then
    return { block = BROKEN:format(what, attempt, attempts) }
  end
  stops.note_told()
  records.note_told()
  old_faults.raise(now.errors, "user")
  return { notify = LEFT_BROKEN:format(what) }
end

---What was broken before the first edit is brought up once with the agent, and then once with the user.
---@param event mewkit.Event
---@param now checks.State
---@param attempts integer
---@return mewkit.Verdict
local function judge_old_faults(event, now, attempts)
  local what, _, _, is_earlier = advice.what_is_broken(now.errors, now.failures, event), stops.now()
  local errors, failed = old_faults.due(now, "stop")
  if old_faults.raise(now.errors, "stop") and (errors[1] or failed[1]) and attempts > 0 and not is_earlier then
    records.note_reminder()
    return { block = WAS_BROKEN:format(what) }
  end
  old_faults.raise(now.errors, "user")
  return { notify = LEFT_AS_IT_WAS:format(what) }
end

---@param event mewkit.Event
---@param record checks.Record
---@param attempts integer
---@return mewkit.Verdict
local function judge_unverified(event, record, attempts)
  local names, attempt = records.describe(record, event), (record.blocks or 0) + 1
  if attempt <= attempts and not record.earlier and (records.note_reminder(attempt) or not event.stop_hook_active) then
    return { block = REMINDER:format(names, advice.what_to_run(record, event)) }
  end
  records.note_told()
  return { notify = UNVERIFIED:format(names) }
end

---@param event mewkit.Event
---@param attempts integer
---@return mewkit.Verdict?
local function judge_stop(event, attempts)
  local density = models.density_of_checks()
  if density == "MINIMAL" or (spend.get() or {}).capped or background.is_busy(event) then
    return nil
  end
  attempts = density == "LEAN" and 0 or attempts
  local now = state.get(standing(event))
  state.keep(now)
  now.errors, now.failures = old_faults.due(now, "user")
  if not old_faults.are_all(now) then
    return judge_broken(event, now, attempts)
  end
  local verdict = (now.errors[1] or now.failures[1]) and judge_old_faults(event, now, attempts)
  if now.record and not now.record.told and not (verdict and verdict.block) then
    local unverified = judge_unverified(event, now.record, attempts)
    unverified.notify = verdict and verdict.notify .. "\n" .. (unverified.notify or "") or unverified.notify
    return unverified
  end
  return verdict
end

---@param event mewkit.Event
---@param options table<string, any>
---@return mewkit.Verdict?
return function(event, options)
  own.publish(options.commands)
  if event.name == "Stop" then
    return judge_stop(event, math.tointeger(options.attempts) or error("options.attempts must be a whole number", 0))
  end
  -- A new request may be only a question. A `##` command continues the work in hand.
  if event.prompt and not event.prompt:find("^%s*##%a") then
    records.note_new_turn()
    stops.note_new_turn()
  end
end
