-- Sends a `git commit` or `git push` of unverified edits back, once. It runs nothing itself.
local mewkit = require("mewkit")

local MOST_CUTS = 200

---The commands as if the line ended with the one at `last`, so that their statuses say what that one waits for.
---@param line string
---@param last integer
---@return mewkit.Command[]
local function ending_at(line, last)
  local whole, cuts = mewkit.shell.parse(line).commands, 0
  for stop in line:gmatch("()[;|\n]") do
    cuts = cuts + 1
    local commands = cuts <= MOST_CUTS and mewkit.shell.parse(line:sub(1, stop - 1)).commands or {}
    -- A cut inside quotes or a group leaves nothing proven.
    if commands[last] and commands[last].git and commands[last].status == "proven" then
      return commands
    end
  end
  return whole
end

---@param step proof.Step
---@return mewkit.GitCall?
local function shipment(step)
  local git = step.command and step.command.git
  return git and require("lib.shipping").ships(git) and git or nil
end

---Whether the next commit or push runs only if the check at `at` passes.
---@param steps proof.Step[]
---@param at integer
---@param line string
---@return boolean
local function is_awaited(steps, at, line)
  for later = at + 1, #steps do
    if shipment(steps[later]) then
      return ending_at(line, later)[at].status == "proven"
    end
  end
  return false
end

---Follows the line up to a commit or push that no check covers. `npm test && git commit` covers its own.
---@param event mewkit.Event
---@return proof.Record? unverified Only the checkout that is being shipped.
---@return string? subcommand
local function unverified_shipment(event)
  local records = require("lib.proof.record")
  local record = records.get() or { paths = {} }
  local steps = require("lib.proof.call").steps(event)
  for at, step in ipairs(steps) do
    local git = shipment(step)
    local checkout = git and records.checkout_at(git.cwd)
    if git and checkout and record.paths[checkout] then
      return { paths = { [checkout] = record.paths[checkout] }, hidden = record.hidden }, git.subcommand
    elseif step.kind and not step.is_void and is_awaited(steps, at, event.command or "") then
      records.clear(record, step.command, event.command or "")
    end
    if step.edits[1] then
      records.take(record, step.edits, require("lib.proof.scratch").sort_out(event, step))
    end
  end
end

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  if not (event.command and (event.command:find("commit", 1, true) or event.command:find("push", 1, true))) then
    return nil
  end
  local density = require("lib.models").current(event).density
  local record, subcommand = unverified_shipment(event)
  if not record or density == "MINIMAL" then
    return nil
  end
  local names = require("lib.proof.record").describe(record, event)
  -- The tracker removes the mark at the next edit.
  if density == "LEAN" or mewkit.state.get("sent-back") or not mewkit.state.set("sent-back", true) then
    return { notify = ("mewkit: git %s goes ahead with unverified edits to %s"):format(subcommand, names) }
  end
  return {
    block = table.concat({
      ("Before git %s: no test, build, type check or lint run has passed since you edited %s."):format(
        subcommand,
        names
      ),
      require("lib.proof.advice").what_to_run(record, event),
      "To go ahead without that, repeat the command: it will pass, and the user will be told.",
    }, "\n"),
  }
end
