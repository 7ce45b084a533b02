-- Keeps the agent from approving its own work and from switching mewkit off. It holds with the gates on or off.
local approval_block = require("lib.gates.approval-block")
local attempts = require("lib.protection.attempts")
local mewkit = require("mewkit")
local snapshots = require("lib.protection.snapshots")
local zones = require("lib.protection.zones")

local PREFIX = "mewkit self-protection: "
-- What each kind of attempt meets. The protected paths are in lib/protection/zones.lua.
local REFUSED = {
  state = "%s is or holds mewkit's state, approvals included, which only mewkit writes. Ask the user to type "
    .. "`##approve` or `##gates off`, or to make this change themselves.",
  trust = "%s is mewkit's record of the projects that the user trusts, which only mewkit writes. Ask the user to run "
    .. "`mewkit trust` in their own terminal.",
  cache = "%s is mewkit's cache, which it trusts and only it writes. You may delete it, and mewkit builds it again.",
  pages = "%s is or holds wiki pages, which only a person publishes. Use `mewkit wiki propose`, then ask the user "
    .. "to run `mewkit wiki approve`.",
  dotenv = "%s sets mewkit's variables, so only a person may write it. Tell the user which line to add.",
  swept = "this would also remove %s, which holds mewkit's state, approvals included. Name the paths that you "
    .. "mean, or leave it out by ending the command with `-- ':!.meowkit'`.",
  person = "only a person may run `mewkit %s`. Ask the user to run it in their own terminal.",
  plan = "only a person may run `mewkit plan approve`. Ask the user to run it in their own terminal, or to type "
    .. "`##approve`.",
  undo = "only a person may run `mewkit %s`. Ask the user to run it in their own terminal, or to type `##undo` or "
    .. "`##redo`. You may run `mewkit undo --list`.",
  snapshots = "%s is or holds mewkit's snapshots, which only a person may read or change. `mewkit undo --list` shows "
    .. "what they cover.",
  typed = "`##` commands count only when a person types them, so the agent may not send one to %s. Ask the user "
    .. "to type it as a prompt. To try a handler, use `mewkit handlers test`.",
  approval = "only mewkit writes a plan's approval block. Leave it as it is, and ask the user to type `##approve` "
    .. "or to run `mewkit plan approve`.",
}
local ASKED = {
  settings = "%s decides which hooks and guards run. The user must confirm this change, or make it themselves.",
}

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  local verdict = {}
  ---The first refusal stands, and so does the first question.
  ---@type protection.Report
  local function object(rule, subject)
    local message = PREFIX .. (REFUSED[rule] or ASKED[rule]):format(mewkit.text.one_line(subject or "", 200))
    if REFUSED[rule] then
      verdict.block = verdict.block or message
    else
      verdict.ask = verdict.ask or message
    end
  end

  for _, edit in ipairs(event.edits) do
    for _, place in ipairs(zones.places(edit)) do
      local zone = zones.of(event, place, edit.kind == "delete")
      if zone then
        object(zone, place.path)
      end
      if place.checkout and place.path:lower():find("^tasks/plans/") and approval_block.is_forged(event, edit) then
        object("approval")
      end
    end
  end
  local snapshot = snapshots.reached_by(event)
  if snapshot then
    object("snapshots", snapshot)
  end
  for _, command in ipairs(event.commands) do
    attempts.by_command(event, command, object)
  end
  if event.opaque and event.command then
    for _, unclear in ipairs(mewkit.shell.parse(event.command).unclear) do
      local text = unclear:lower()
      attempts.by_text(text, object)
      if text:find("tasks/plans/", 1, true) and approval_block.is_mentioned(text) then
        object("approval")
      end
    end
  end
  return verdict
end
