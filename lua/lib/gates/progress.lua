-- Ends a plan's approval when its work is done: the reviewed code is committed, and no box is open.
-- Once the gates have been off, any code counts.
local approvals = require("lib.gates.approvals")
local mewkit = require("mewkit")
local plans = require("lib.gates.plans")
local receipt = require("lib.gates.receipt")
local Repository = require("lib.git.repository")
local snapshot = require("lib.gates.approved-code")

local M = {}

---@param given mewkit.Approval
---@param root string The checkout of a review that names none.
---@return table<string, string>? commits By checkout; nil until the reviewed code is committed.
local function commits_of(given, root)
  local belongs, commits = approvals.same_work_as(given), nil
  for _, review in ipairs(approvals.all("reviews")) do
    local checkout = belongs(review) and not review.done and (approvals.checkout_of(review) or root)
    local repository = checkout and mewkit.fs.exists(checkout) and Repository.open(checkout)
    if repository and review.code then
      local unrelated = review.checkout == given.checkout and given.unrelated or {}
      local is_committed, commit = snapshot.is_committed(repository, review.code, unrelated)
      if not is_committed then
        return nil
      end
      commits = commits or {}
      commits[review.checkout or ""] = commit
    end
  end
  return commits
end

---@param plan mewkit.Plan
---@param given mewkit.Approval
---@return mewkit.Repository?
local function repository_of(plan, given)
  local checkout = approvals.checkout_of(given) or plan.root
  return mewkit.fs.exists(checkout) and Repository.open(checkout) or nil
end

---@param plan mewkit.Plan
---@param given mewkit.Approval
---@return boolean
local function is_committed_unreviewed(plan, given)
  local repository = given.waived_at and not given.done and repository_of(plan, given)
  local since = given.waived_at ~= "" and given.waived_at or nil
  return repository and snapshot.is_settled_since(repository, since, given.unrelated or {}) or false
end

---For when the gates go off: nobody will approve a review, so the active plan must end without one.
---@param event mewkit.Event
function M.waive_review(event)
  local plan, given = plans.active(event), approvals.current(event)
  local repository = plan and given and plan.state == "approved" and repository_of(plan, given)
  if given and repository then
    approvals.waive_review(given, repository.status.head or "")
  end
end

---Whether reviewed code went to a branch that has since been left, and the plan has no open box there.
---@param given mewkit.Approval
---@param commits table<string, string>
---@return boolean
local function is_ticked_on_other_branch(given, commits)
  for key, commit in pairs(commits) do
    local options = { cwd = approvals.checkout_of({ plan = given.plan, checkout = key }) }
    local is_left = not mewkit.git.read({ "merge-base", "--is-ancestor", commit, "HEAD" }, options)
    local holders = { "for-each-ref", "--format=%(objectname)", "--contains", commit, "refs/heads" }
    for tip in (is_left and mewkit.git.read(holders, options) or ""):gmatch("%x+") do
      local text = mewkit.git.read({ "cat-file", "blob", ("%s:./%s"):format(tip, given.plan) }, options) or ""
      local state, stamp = receipt.check(text)
      if state == "approved" and stamp and stamp.plan_hash == given.hash and not receipt.has_open_box(text) then
        return true
      end
    end
  end
  return false
end

---Leaving a branch takes the plan, or its ticks, out of the working tree, so such a plan is judged by that branch.
---@param event mewkit.Event
---@return string? ended The plan's path.
function M.end_on_other_branch(event)
  local given = approvals.all("reviews")[1] and approvals.current(event)
  local commits = given and not given.done and commits_of(given, event.root)
  if given and commits and is_ticked_on_other_branch(given, commits) then
    approvals.finish(given, commits)
    return given.plan
  end
end

---As `plans.active`, once the approval has been ended if it is due.
---@param event mewkit.Event
---@return mewkit.Plan? plan
---@return string? ended The path of the plan that has just ended.
function M.active(event)
  local plan = plans.active(event)
  -- A review approved after the end must end too, or it would end the plan's next approval.
  local was_done = plan and plan.state == "done"
  if
    not plan or not was_done and (plan.state ~= "approved" or receipt.has_open_box(mewkit.fs.read(plan.file) or ""))
  then
    local ended = M.end_on_other_branch(event)
    return ended and plans.active(event) or plan, ended
  end
  local given = approvals.current(event)
  local commits = given and (commits_of(given, plan.root) or is_committed_unreviewed(plan, given) and {})
  if given and commits then
    approvals.finish(given, commits)
    plan.state = "done"
    return plan, not was_done and plan.path or nil
  end
  return plan
end

return M
