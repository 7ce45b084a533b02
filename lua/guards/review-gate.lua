-- Gate 2: the agent commits or pushes code only once a person has approved the active plan's review.
local files = require("lib.files.kind")
local gates = require("lib.gates.switch")
local plans = require("lib.gates.plans")
local progress = require("lib.gates.progress")
local Repository = require("lib.git.repository")
local reviews = require("lib.gates.reviews")
local shipments = require("lib.gates.shipments")
local shipping = require("lib.git.shipping")
local workplace = require("lib.gates.workplace")

local MARKER = "@@GATE_BLOCK@@"
local UNCOVERED = "Gate 2: this `git %s` holds code that no approved review covers: %s.\n%s"
local FIRST_PUSH = "mewkit: Gate 2 lets this repository's first push through, having no upstream to compare it with."
local ASK = "ask the user to read it and type `##approve review` (with `--ack` for WARN)."
local NO_PLAN = "There is no plan. Write tasks/plans/YYMMDD-slug/plan.md and ask the user to type `##approve`. Then "
  .. "review the work in tasks/reviews/YYMMDD-slug-verdict.md, with a line `Verdict: PASS`, `WARN` or `FAIL`, and "
local STEPS = {
  missing = "Review the work for $plan in $review, with a line `Verdict: PASS`, `WARN` or `FAIL`. Then ",
  failed = "$review says FAIL. Fix its findings and review again, then ",
  unapproved = "$review is not approved yet: ",
  changed = "Since the review was approved, these have changed, or would go with other content: $changed. "
    .. "Update $review, then ",
}

---What the agent must do before this code may go; nil when it may.
---@param plan? mewkit.Plan
---@param repository mewkit.Repository
---@param versions mewkit.Version[]
---@return string?
local function next_step(plan, repository, versions)
  if not plan then
    return NO_PLAN .. ASK
  end
  local state, review, changed = reviews.check(plan, repository, versions)
  if review and review.problem then
    return ("%s %s. Mend that, then %s"):format(review.path, review.problem, ASK)
  elseif state ~= "approved" then
    local path = review and review.path or reviews.expected_path(plan)
    return STEPS[state]:gsub("%$(%a+)", { plan = plan.path, review = path, changed = changed }) .. ASK
  end
end

---@param event mewkit.Event
---@param shipment mewkit.Shipment
---@return mewkit.Verdict?
local function judge(event, shipment)
  local verb = shipment.call.subcommand
  local repository, problem = Repository.at(event, shipment.call.cwd)
  if problem then
    return gates.refusal(MARKER, ("Gate 2 cannot tell what this `git %s` holds: %s."):format(verb, problem))
  elseif not repository then
    return nil
  elseif shipment.unsettled then
    local step = "The same line makes that change. Run that part on its own first."
    return gates.refusal(MARKER, UNCOVERED:format(verb, shipment.unsettled, step))
  end
  local plan = plans.active(event)
  local paths, versions
  if verb == "push" then
    -- No hook may have seen the commit.
    progress.end_on_other_branch(event)
    local finished = reviews.finished_commits(plan, repository)
    paths, versions = shipping.pushed(repository, shipment.call, shipment.earlier, finished)
  else
    paths, versions = shipping.committed(repository, shipment.call, shipment.earlier)
  end
  if not paths then
    return { notify = FIRST_PUSH }
  end
  local code = repository:only_code(paths)
  local step = #code > 0 and next_step(plan, repository, versions)
  if step then
    workplace.await_in(repository.owner or repository.checkout)
    return gates.refusal(MARKER, UNCOVERED:format(verb, files.listed(code, 8), step))
  end
end

---@param event mewkit.Event
---@return mewkit.Verdict?
return function(event)
  local all, notice = shipments(event), nil
  if not all[1] or gates.off_because() then
    return nil
  end
  for _, shipment in ipairs(all) do
    local verdict = judge(event, shipment)
    if verdict and verdict.block then
      return verdict
    end
    notice = verdict or notice
  end
  return notice
end
