-- `mewkit plan approve` and `mewkit plan status`, on the same code as the guards.
local contracts = require("lib.gates.contracts")
local gates = require("lib.gates.switch")
local Repository = require("lib.git.repository")
local plans = require("lib.gates.plans")
local progress = require("lib.gates.progress")
local reviews = require("lib.gates.reviews")

---@param event mewkit.Event
---@param plan? mewkit.Plan
---@return table
local function status(event, plan)
  local result = { gates = gates.off_because() and "off" or "on", off_because = gates.off_because() }
  if plan then
    local approval, contract_state, contract = plan.approval or {}, contracts.check(plan, event.root)
    local state, review, changed = reviews.check(plan, (Repository.open(event.root)))
    result.plan = { path = plan.path, state = plan.state, approved_by = approval.approved_by, date = approval.date }
    if contract_state ~= "not-kept" then
      result.contract = { state = contract_state, path = contract }
    end
    result.review =
      { state = state, path = review and review.path, verdict = review and review.verdict, changed = changed }
  end
  return result
end

---@param request { approve?: "plan"|"review", path?: string, by?: string, ack?: boolean, adopt?: boolean }
---@param event mewkit.Event
---@return table
return function(request, event)
  if request.adopt then
    local adopted, problem = plans.adopt(event)
    return problem and error(problem, 0) or { path = adopted and adopted.path }
  end
  local active = progress.active(event)
  if not request.approve then
    return status(event, active)
  end
  local approved, problem
  if request.approve == "review" then
    approved, problem = reviews.approve(event, event.root, request.ack or false)
  else
    approved, problem = plans.approve(event, request.path, request.by)
  end
  return { path = approved and approved.path, problem = problem }
end
