-- The active plan's review, and a person's approval of it.
local files = require("lib.files")
local mewkit = require("mewkit")
local modes = require("lib.modes")
local plans = require("lib.plans")
local snapshot = require("lib.snapshot")

local M = {}

local APPROVAL = "approved-review"
local SEVERITY = { PASS = 1, WARN = 2, FAIL = 3 }

---@class mewkit.Review
---@field path string
---@field verdict? "PASS"|"WARN"|"FAIL"

---The worst verdict on a line such as `Verdict: PASS` or `**Verdict:** pass`.
---@param text string
---@return string?
local function verdict_in(text)
  local worst
  for word in ("\n" .. text:upper()):gmatch("\n[^%w\n]*VERDICT[ \t*_]*:[^%w\n]*(%a+)") do
    word = word == "BLOCK" and "FAIL" or word
    worst = (SEVERITY[word] or 0) > (SEVERITY[worst] or 0) and word or worst
  end
  return worst
end

---The plan's latest review; or its latest security review, when that one failed.
---@param plan mewkit.Plan
---@return mewkit.Review?
function M.of(plan)
  local root, latest = plan.file:sub(1, -#plan.path - 1), {}
  for _, name in ipairs(mewkit.fs.list(root .. "tasks/reviews") or {}) do
    if name:find("^%d+%-") then
      latest[plans.without_date(name)] = "tasks/reviews/" .. name
    end
  end
  local function read(suffix)
    local path = latest[plan.slug .. suffix]
    return path and { path = path, verdict = verdict_in(mewkit.fs.read(root .. path) or "") }
  end
  local security = read("-security-verdict.md")
  return security and security.verdict == "FAIL" and security or read("-verdict.md") or read("-evalverdict.md")
end

---@param plan mewkit.Plan
---@return string
function M.expected_path(plan)
  return ("tasks/reviews/%s-%s-verdict.md"):format(os.date("%y%m%d"), plan.slug)
end

---@param plan mewkit.Plan
---@param review? mewkit.Review
---@param acknowledged boolean
---@return string? refusal
local function why_not(plan, review, acknowledged)
  local policy = modes.current().warn_review
  if not review then
    return ("%s has no review; it belongs in %s"):format(plan.path, M.expected_path(plan))
  elseif not review.verdict then
    return review.path .. " has no line `Verdict: PASS`, `Verdict: WARN` or `Verdict: FAIL`"
  elseif review.verdict == "FAIL" then
    return review.path .. " says FAIL, which cannot be approved; fix the findings and review again"
  elseif review.verdict == "WARN" and policy == "refused" then
    return review.path .. " says WARN, which cannot be approved in strict mode; fix the findings and review again"
  elseif review.verdict == "WARN" and policy == "needs-ack" and not acknowledged then
    return review.path .. " says WARN; read its warnings, then approve again with --ack"
  end
end

---Binds an approval of the active plan's review to the code as it is now.
---@param event mewkit.Event
---@param acknowledged boolean
---@return mewkit.Review? review
---@return string? problem
function M.approve(event, acknowledged)
  local plan = plans.active(event)
  if not plan then
    return nil, "there is no plan in tasks/plans/, so there is no review to approve"
  end
  local review = M.of(plan)
  local refusal = why_not(plan, review, acknowledged)
  if refusal or not review then
    return nil, refusal
  end
  local status, problem = mewkit.git.status({ every_file = true })
  if status then
    local approval = { plan = plan.path, verdict = review.verdict, code = snapshot.take(event.root, status) }
    problem = select(2, mewkit.project_state.set(APPROVAL, approval))
  end
  return not problem and review or nil, problem
end

---Where the review stands for the code in `checkout`.
---@param plan mewkit.Plan
---@param checkout string
---@param status? mewkit.GitStatus
---@param from_index? string[] Paths whose staged content must be the approved one too.
---@return "missing"|"failed"|"unapproved"|"changed"|"approved" state
---@return mewkit.Review? review
---@return string? changed The files that void the approval.
function M.check(plan, checkout, status, from_index)
  local review, approval = M.of(plan), mewkit.project_state.get(APPROVAL)
  if not (review and review.verdict) then
    return "missing", review
  elseif review.verdict == "FAIL" then
    return "failed", review
  elseif
    not (status and approval and approval.plan == plan.path) or SEVERITY[review.verdict] > SEVERITY[approval.verdict]
  then
    return "unapproved", review
  end
  local compared, changed = pcall(snapshot.changed_since, checkout, status, approval.code, from_index or {})
  if not compared then
    -- The commit that the approval started from is gone.
    return "unapproved", review
  end
  return #changed == 0 and "approved" or "changed", review, #changed > 0 and files.listed(changed, 8) or nil
end

return M
