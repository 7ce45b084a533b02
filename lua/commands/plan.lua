-- `mewkit plan approve` and `mewkit plan status`, on the same code as the guards.
local contracts = require("lib.contracts")
local gates = require("lib.gates")
local Repository = require("lib.repository")
local plans = require("lib.plans")
local reviews = require("lib.reviews")

---@param event mewkit.Event
---@return table
local function status(event)
  local plan = plans.active(event)
  local result = { gates = gates.off_because() and "off" or "on", off_because = gates.off_because() }
  if plan then
    local approval, contract_state, contract = plan.approval or {}, contracts.check(plan)
    local state, review, changed = reviews.check(plan, (Repository.open(event.root)))
    result.plan = { path = plan.path, state = plan.state, approved_by = approval.approved_by, date = approval.date }
    result.contract = contract_state ~= "not-kept" and { state = contract_state, path = contract } or nil
    result.review =
      { state = state, path = review and review.path, verdict = review and review.verdict, changed = changed }
  end
  return result
end

---@param request { approve?: "plan"|"review", path?: string, by?: string, ack?: boolean }
---@param event mewkit.Event
---@return table
return function(request, event)
  if not request.approve then
    return status(event)
  end
  local approved, problem
  if request.approve == "review" then
    approved, problem = reviews.approve(event, event.root, request.ack or false)
  else
    approved, problem = plans.approve(event, request.path, request.by)
  end
  return { path = approved and approved.path, problem = problem }
end
