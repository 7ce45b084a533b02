-- Sends a `git commit` or `git push` of broken or unverified work back, once.
local advice = require("lib.checks.advice")
local models = require("lib.session.models")
local old_faults = require("lib.checks.old-faults")
local records = require("lib.checks.record")
local shipment = require("lib.checks.shipment")
local standing = require("lib.build.standing")

local BROKEN = { agent = "the work is broken.\n%s\nFix that first.", user = "broken work.\n%s" }
local UNVERIFIED = {
  agent = "no test, build, type check or lint run has passed since you edited %s.\n%s",
  user = "unverified edits to %s",
}
local SENT_BACK = "Before git %s: %s\nTo go ahead anyway, repeat the command: it will pass, and the user will be told."
local GOES_AHEAD = "mewkit: git %s goes ahead with %s"

---@param event mewkit.Event
---@return mewkit.Verdict?
return function(event)
  local density = models.density_of_checks()
  if density == "MINIMAL" then
    return nil
  end
  local now, subcommand = shipment.unsound(event, function()
    return standing(event)
  end)
  if not now then
    return nil
  end
  local is_broken = now.errors[1] or now.failures[1]
  local texts = is_broken and BROKEN or UNVERIFIED
  local what = is_broken and advice.what_is_broken(now.errors, now.failures, event)
    or records.describe(now.record, event)
  if density == "LEAN" or not records.send_back_once() then
    old_faults.raise(now.errors, "ship")
    return { notify = GOES_AHEAD:format(subcommand, texts.user:format(what)) }
  end
  local how = not is_broken and advice.what_to_run(now.record, event)
  return { block = SENT_BACK:format(subcommand, texts.agent:format(what, how)) }
end
