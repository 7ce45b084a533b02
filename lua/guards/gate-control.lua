-- How a person opens the gates from the prompt, and what the agent is told of them at the start.
local approval_request = require("lib.gates.approval-request")
local commands = require("lib.prompt-commands")
local drafts = require("lib.gates.drafts")
local gates = require("lib.gates.switch")
local mewkit = require("mewkit")
local models = require("lib.session.models")
local modes = require("lib.modes")
local plans = require("lib.gates.plans")
local progress = require("lib.gates.progress")
local reviews = require("lib.gates.reviews")

local GATE_1 = "Gate 1: before you write source, write tasks/plans/YYMMDD-slug/plan.md and ask the user to type "
  .. "`##approve`; in plan mode, present the plan there instead. Prose and tests need no plan."
local GATE_2 = "Gate 2: before you commit or push code, write tasks/reviews/YYMMDD-slug-verdict.md with a line "
  .. "`Verdict: PASS`, `WARN` or `FAIL`, and ask the user to type `##approve review`."
local IN_PLAN_MODE = "mewkit: present your plan through plan mode, with its steps as `- [ ]` checkboxes. The user's "
  .. "acceptance there opens Gate 1, and mewkit saves the plan in tasks/plans/."
local KEEPS = "Ticking its checkboxes or setting its `status:` keeps the approval; any other change voids it."
local STATES = {
  approved = "approved",
  changed = "changed since its approval",
  unapproved = "not approved",
  elsewhere = "not approved in this checkout",
  done = "done, so further work needs a new plan",
}

---@param event mewkit.Event
---@return string?
local function briefing(event)
  local density = models.observe(event).density
  if gates.off_because() then
    return nil
  end
  local lines, plan = { "mewkit's gates are on, so plan first.", GATE_1, GATE_2 }, progress.active(event)
  if density == "FULL" and mewkit.fs.exists("tasks/contracts") then
    table.insert(lines, 3, "Gate 1 also needs a signed tasks/contracts/YYMMDD-slug-sprint-N.md.")
  end
  if plan then
    table.insert(lines, ("Active plan: %s (%s)."):format(mewkit.text.one_line(plan.path, 200), STATES[plan.state]))
  end
  if not modes.current().gates_stay_on then
    table.insert(lines, "For a small fix the user can type `##gates off`.")
  end
  return table.concat(lines, "\n")
end

---@param text string
---@param ... any What `text` has places for.
---@return mewkit.Verdict
local function tell_both(text, ...)
  text = "mewkit: " .. text:format(...)
  return { notify = text, context = text }
end

---@param event mewkit.Event
---@param request mewkit.ApprovalRequest
---@return mewkit.Verdict
local function approve(event, request)
  -- Work that is done must not count towards the next approval.
  local active = progress.active(event)
  if request.review then
    local review, problem, checkout = reviews.approve_awaited(event, request)
    if not review then
      return tell_both("the review is not approved: %s.", problem)
    end
    local code = checkout == event.root and "The code" or "The code in " .. checkout
    local effect = "as it is now may be committed and pushed; a further edit voids that."
    return tell_both("the user approved %s. %s %s", review.path, code, effect)
  end
  local plan, problem = plans.approve(event, request.plan or drafts.own(event, active))
  if not plan then
    return tell_both("no plan is approved: %s. `##approve` alone on its line means this session's plan.", problem)
  end
  if gates.off_because() then
    progress.waive_review(event)
  end
  local effect = KEEPS
  if reviews.of(plan, event.root) then
    effect = effect .. " Its review is approved apart, with `##approve review`."
  end
  return tell_both("the user approved %s, now the active plan. %s", plan.path, effect)
end

---@param event mewkit.Event
---@return mewkit.Verdict
local function accept_from_plan_mode(event)
  local path, problem = drafts.save(event, event.accepted_plan)
  problem = problem or select(2, plans.approve(event, path))
  if problem then
    return tell_both("the accepted plan could not be saved, so Gate 1 is still closed: %s.", problem)
  end
  return tell_both("the user approved the plan, which is saved as %s, now the active plan. %s", path, KEEPS)
end

---@param event mewkit.Event
---@param choice? string
---@return mewkit.Verdict
local function switch_gates(event, choice)
  if choice ~= "on" and choice ~= "off" then
    return { notify = "mewkit: type `##gates off` or `##gates on`." }
  elseif choice == "off" and modes.current().gates_stay_on then
    return tell_both(
      "`##gates off` is refused in strict mode, so the gates stay on. The mode is `mode.default` or MEOWKIT_MODE."
    )
  end
  local problem = gates.set_off(choice == "off")
  local reason = gates.off_because()
  if problem then
    return tell_both("the gates are unchanged: %s", problem)
  elseif reason then
    progress.waive_review(event)
    return tell_both("the plan and review gates are off for this session: %s.", reason)
  end
  return tell_both("the gates are on.")
end

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  local name, argument = commands.given(event)
  if event.name == "SessionStart" then
    return briefing(event)
  elseif name == "approve" then
    return approve(event, approval_request.read(event, argument))
  elseif name == "gates" then
    return switch_gates(event, argument:lower():match("^[%s.!,;]*(%a+)"))
  elseif event.accepted_plan and not gates.off_because() then
    return accept_from_plan_mode(event)
  elseif event.prompt and event.plan_mode and not gates.off_because() then
    return IN_PLAN_MODE
  end
end
