-- Gate 1: no write to source until a person has approved the active plan.
local contracts = require("lib.gates.contracts")
local drafts = require("lib.gates.drafts")
local files = require("lib.files.kind")
local gates = require("lib.gates.switch")
local is_by_product = require("lib.files.by-product")
local mewkit = require("mewkit")
local models = require("lib.session.models")
local plans = require("lib.gates.plans")
local progress = require("lib.gates.progress")
local receipt = require("lib.gates.receipt")
local source_writes = require("lib.gates.source-writes")
local unplanned = require("lib.gates.unplanned")
local workplace = require("lib.gates.workplace")

local MARKER = "@@GATE_BLOCK@@"
local ASK = "ask the user to read it and type `##approve%s`. Only a person can approve; wait for that."
local REVIVAL = "Gate 1: changing %s could make %s the active plan again. To go back to that plan, " .. ASK
local NEEDS_PLAN = "Gate 1: writing source (%s) needs an approved plan.\n%s "
  .. "Prose, tests, plans and reviews can be written meanwhile."
local NO_PLAN = "There is no plan. "
local IS_DONE = "The plan %s is done, so its approval has ended. "
local USE_PLAN_MODE = "Present your plan through plan mode: the user's acceptance there is the approval."
local WRITE_PLAN = "Write tasks/plans/%s-SLUG/plan.md with the goal, the steps as `- [ ]` checkboxes "
  .. "and how you will verify them. Then "
  .. ASK
local FAULTS = {
  changed = "has changed since it was approved",
  unapproved = "is not approved",
  elsewhere = "is not approved in this checkout",
}
local VOIDED = "Gate 1: this change to %s voids its approval; only ticks and `status:` keep it. Take the change back, or "
  .. ASK
local ENDED = "mewkit: %s is done, so Gate 1 is closed again. Its commit can still be pushed."
local NEEDS_CONTRACT = "Gate 1: in this project, writing source (%s) also needs a signed sprint contract.\n%s "
  .. "agree it with the user, then set `status: signed` in its front matter."
local NO_CONTRACT = "Write tasks/contracts/%s-%s-sprint-1.md with the scope and the acceptance criteria,"
local CHANGED = "Gate 1: this command changed source (%s), but no plan is approved. Change no more source. Tell the user, "
  .. "who can approve a plan, or take the change back with `##undo`."
local STILL_CHANGED = "Gate 1: source was changed with no approved plan (%s). Before you stop, tell the user what "
  .. "changed and why, and that they can approve a plan or type `##undo`."
local FOR_USER = "mewkit: a command changed source with no approved plan: %s. `##undo` takes the turn back."

---@param event mewkit.Event
---@return boolean
local function has_approved_plan(event)
  local plan = progress.active(event)
  return plan ~= nil and (plan.state == "approved" or mewkit.config.setting("MEOWKIT_GATE1_PRESENCE_ONLY"))
end

---Says so when an edit has voided the plan's approval, or when a tick or a commit has ended it.
---@param event mewkit.Event
---@return mewkit.Verdict?
local function follow_plan(event)
  local edited, may_end = {}, false
  for _, edit in ipairs(event.edits) do
    if edit.path:find("^tasks/plans/") and receipt.check(edit.original or "") == "approved" then
      edited[edit.path], may_end = true, true
    end
  end
  for _, command in ipairs(event.commands) do
    may_end = may_end or (command.git ~= nil and command.git.subcommand == "commit")
  end
  if not may_end then
    return nil
  end
  local plan, ended = progress.active(event)
  if ended then
    return { context = ENDED:format(ended), notify = ENDED:format(ended) }
  elseif plan and edited[plan.path] and (plan.state == "changed" or plan.state == "unapproved") then
    return { context = VOIDED:format(plan.path, " " .. plan.path) }
  end
end

---What a script writes cannot be refused, since only the tree shows it.
---@param event mewkit.Event
---@return mewkit.Verdict?
local function after_command(event)
  local edits, allowed = {}, unplanned.let_through(event)
  for _, edit in ipairs(event.edits) do
    local counts = source_writes.is_source(edit) and not allowed[edit.file] and not is_by_product(event, edit)
    edits[#edits + 1] = counts and edit or nil
  end
  local paths = edits[1] and not has_approved_plan(event) and unplanned.note(edits) or {}
  if paths[1] then
    return { context = CHANGED:format(files.listed(paths, 5)), notify = FOR_USER:format(files.listed(paths, 5)) }
  end
end

---@param event mewkit.Event
---@return mewkit.Verdict?
local function at_stop(event)
  local paths = unplanned.take()
  if paths[1] and not gates.off_because() and not has_approved_plan(event) then
    return { block = STILL_CHANGED:format(files.listed(paths, 5)) }
  end
end

---@param event mewkit.Event
---@param plan? mewkit.Plan One that is not approved.
---@return string
local function next_step(event, plan)
  local draft = drafts.own(event, plan)
  if event.plan_mode then
    return USE_PLAN_MODE
  elseif draft and not (plan and plan.path == draft) then
    return ("The plan %s %s: %s"):format(draft, FAULTS.unapproved, ASK:format(" " .. draft))
  elseif plan and plan.state ~= "done" then
    return ("The plan %s %s: %s"):format(plan.path, FAULTS[plan.state], ASK:format(" " .. plan.path))
  end
  return (plan and IS_DONE:format(plan.path) or NO_PLAN) .. WRITE_PLAN:format(os.date("%y%m%d"), "")
end

---@param event mewkit.Event
---@return mewkit.Verdict?
local function before_tool(event)
  for _, edit in ipairs(event.edits) do
    drafts.note(edit)
    local old = plans.revived_by(event, edit)
    if old then
      return gates.refusal(MARKER, REVIVAL:format(edit.path, old.path, " " .. old.path))
    end
  end
  local paths = source_writes.paths(event)
  if #paths == 0 then
    return nil
  end

  local listed, plan = files.listed(paths, 5), progress.active(event)
  if not plan or (plan.state ~= "approved" and not mewkit.config.setting("MEOWKIT_GATE1_PRESENCE_ONLY")) then
    unplanned.note_refused(event)
    return gates.refusal(MARKER, NEEDS_PLAN:format(listed, next_step(event, plan)))
  end

  local state, contract = contracts.check(plan, event.root)
  if (state == "missing" or state == "unsigned") and models.observe(event).density == "FULL" then
    local step = contract and contract .. " is not signed:" or NO_CONTRACT:format(os.date("%y%m%d"), plan.slug)
    return gates.refusal("@@CONTRACT_GATE_BLOCK@@", NEEDS_CONTRACT:format(listed, step))
  end
  for index = #event.edits, 1, -1 do
    if source_writes.is_source(event.edits[index]) then
      workplace.note_work_in(event.edits[index].checkout)
      break
    end
  end
  if plan.state ~= "approved" and not mewkit.state.get("told-presence-only") then
    mewkit.state.set("told-presence-only", true)
    return { notify = ("mewkit: MEOWKIT_GATE1_PRESENCE_ONLY is on, so %s counts without approval."):format(plan.path) }
  end
end

---@param event mewkit.Event
---@return mewkit.Verdict?
return function(event)
  if event.name == "Stop" then
    return at_stop(event)
  elseif (#event.edits == 0 and not (event.command or ""):find("commit", 1, true)) or gates.off_because() then
    return nil
  elseif event.name == "PreToolUse" then
    return before_tool(event)
  end
  -- A command that finishes the plan was still covered by it.
  return follow_plan(event) or (event.command and after_command(event))
end
