-- What a line that commits or pushes would ship broken or unverified.
local call = require("lib.checks.call")
local conflicts = require("lib.checks.conflicts")
local content = require("lib.checks.content")
local failures = require("lib.checks.failures")
local mewkit = require("mewkit")
local old_faults = require("lib.checks.old-faults")
local packages = require("lib.checks.packages")
local records = require("lib.checks.record")
local scratch = require("lib.checks.scratch")
local ships = require("lib.git.ships")
local spread = require("lib.checks.spread")
local state = require("lib.checks.state")

local M = {}

local MOST_CUTS = 200

---@param commands mewkit.Command[]
---@param from integer
---@return integer? position Of the next commit or push.
local function next_shipment(commands, from)
  for at = from, #commands do
    if commands[at].git and ships(commands[at].git) then
      return at
    end
  end
end

---The commands as if the line ended with the one at `last`, so that their statuses say what that one waits for.
---@param event mewkit.Event
---@param last integer
---@return mewkit.Command[]
local function ending_at(event, last)
  local cuts = 0
  for stop in event.command:gmatch("()[;|\n]") do
    cuts = cuts + 1
    if cuts > MOST_CUTS then
      break
    end
    local commands = mewkit.shell.parse(event.command:sub(1, stop - 1)).commands
    -- A cut inside quotes or a group leaves nothing proven.
    if commands[last] and commands[last].git and commands[last].status == "proven" then
      return commands
    end
  end
  return event.commands
end

---A rebase or a cherry-pick that goes on also commits.
---@param event mewkit.Event
---@return checks.State? unsound
---@return string? subcommand
local function conflicted(event)
  for at, command in ipairs(event.commands) do
    local git = command.git
    if git and (git.flags.continue or ships(git) and git.subcommand == "commit") then
      local checkout = packages.checkout_at(git.cwd)
      local errors = checkout and conflicts(call.steps(event), at, checkout) or {}
      return errors[1] and { name = "broken", errors = errors, failures = {} }, git.subcommand
    end
  end
end

---Follows the line up to a commit or push that no check covers. `npm test && git commit` covers its own.
---@param event mewkit.Event
---@param errors fun(): checks.Error[] Asked only if the line ships.
---@return checks.State? unsound Only the checkout that is being shipped.
---@return string? subcommand
function M.unsound(event, errors)
  local ships_at, in_conflict, subcommand = next_shipment(event.commands, 1), conflicted(event)
  if in_conflict or not ships_at then
    return in_conflict, subcommand
  end
  local now = state.get(errors())
  now.errors, now.failures = old_faults.due(now, "ship")
  local record, failed = now.record or { paths = {} }, now.failures
  for at, step in ipairs(call.steps(event)) do
    if at == ships_at then
      local checkout = packages.checkout_at(step.command.git.cwd) or ""
      local paths = record.paths[checkout]
      now.record, now.failures = paths and { paths = { [checkout] = paths }, hidden = record.hidden }, {}
      for _, failure in ipairs(failed) do
        now.failures[#now.failures + 1] = failure.checkout == checkout and failure or nil
      end
      if paths or now.failures[1] or (now.errors[1] and content.has_edited(checkout)) then
        return now, step.command.git.subcommand
      end
      ships_at = next_shipment(event.commands, at + 1)
    elseif ships_at and step.kind and not step.is_void and ending_at(event, ships_at)[at].status == "proven" then
      local scope = packages.scope_of(step.command)
      if scope then
        records.clear(record, scope)
        failed = failures.clearing(spread.with_choice(step.command, event.command, at), scope, math.huge)(failed)
      end
    end
    if #step.edits > 0 and not step.only_formats then
      records.take(record, step.edits, scratch.sort_out(step.edits))
    end
  end
end

return M
