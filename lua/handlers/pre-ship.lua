-- Sends a `git commit` or `git push` of unverified edits back, once. It runs nothing itself.
local mewkit = require("mewkit")

---Follows the line up to a commit or push that no check covers. `npm test && git commit` covers its own.
---@param event mewkit.Event
---@return proof.Record? unverified Only the checkout that is being shipped.
---@return string? subcommand
local function unverified_shipment(event)
  local records = require("lib.proof.record")
  local record = records.get() or { paths = {} }
  for _, step in ipairs(require("lib.proof.call").steps(event)) do
    local git = step.command and step.command.git
    local checkout = git and require("lib.shipping").ships(git) and records.checkout_at(git.cwd)
    if git and checkout and record.paths[checkout] then
      return { paths = { [checkout] = record.paths[checkout] }, hidden = record.hidden }, git.subcommand
    elseif step.kind and step.command.status == "proven" then
      records.clear(record, step.command, event.command or "")
    end
    for _, edit in ipairs(step.edits) do
      records.add(record, edit)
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
