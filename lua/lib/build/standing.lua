-- The errors that this session caused and that still stand, for a stop or a commit. It waits for running checkers.
-- Its caller needs build-verify's `permissions`, and is to tell the agent of what it returns.
local baseline = require("lib.build.baseline")
local mewkit = require("mewkit")
local pending = require("lib.build.pending")
local report = require("lib.build.report")
local verify = require("lib.build.verify")

---@class (exact) build.Standing
---@field checker string
---@field path string
---@field line? integer
---@field message string
---@field is_old? boolean It was there before the first edit.

---@param event mewkit.Event
---@return build.Standing[]
return function(event)
  local is_off = not mewkit.config.setting("MEOWKIT_BUILD_VERIFY")
  if is_off or not (pending.has_any() or next(baseline.broken())) then
    return {}
  end
  local round = verify.round(event, mewkit.config.options("build-verify") or {}, true)
  verify.collect(round)
  for id, record in pairs(baseline.broken()) do
    local is_ours = not event.agent_id or record.agent == event.agent_id
    if is_ours and not round.begun[id] and not pending.all()[id] and not verify.again(round, record) then
      baseline.forget(record)
    end
  end

  local errors, seen, untold = {}, {}, {}
  for _, result in ipairs(round.results) do
    local job, standing = result.job, result.problem and {} or baseline.standing(result.job, result.agent)
    for _, told in ipairs(standing) do
      local path = told.path or job.edits[1].path
      local identity = job.checkout .. path .. told.message
      if not seen[identity] then
        seen[identity] =
          { checker = job.checker.name, path = path, line = told.line, message = told.message, is_old = true }
        table.insert(errors, seen[identity])
      end
      -- What one agent found broken, another of this session may have broken.
      seen[identity].is_old = seen[identity].is_old and told.is_old
    end
    if not standing[1] and (result.found or result.problem or result.left_out) then
      table.insert(untold, result)
    end
  end
  pending.leave_notes(report.of(untold, event, pending.take_notes(event.agent_id)), event.agent_id)
  table.sort(errors, function(a, b)
    return ("%s %9d %s"):format(a.path, a.line or 0, a.message) < ("%s %9d %s"):format(b.path, b.line or 0, b.message)
  end)
  return errors
end
