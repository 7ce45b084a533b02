-- The active plan's review, and a person's approval of it.
local files = require("lib.files")
local mewkit = require("mewkit")
local modes = require("lib.modes")
local Repository = require("lib.repository")
local plans = require("lib.plans")
local snapshot = require("lib.snapshot")

local M = {}

local APPROVAL = ".meowkit/state/approved-review.json"
---The session's state holds the checkout whose commit was last refused, which is the one that a person then means.
M.WAITING = "review-waiting-in"
local SEVERITY = { PASS = 1, WARN = 2, FAIL = 3 }

---@class mewkit.Review
---@field path string
---@field verdict? "PASS"|"WARN"|"FAIL"

---Whether what follows `Verdict:` is still a template's list of choices, such as `PASS | WARN | FAIL`.
---@param text string
---@return boolean
local function lists_choices(text)
  local count = 0
  for word in text:gmatch("%w+") do
    if SEVERITY[word] or word == "BLOCK" then
      count = count + 1
    elseif word ~= "OR" then
      return count > 2
    end
  end
  return count > 1
end

---The worst verdict on a line such as `Verdict: PASS` or `**Verdict:** pass`.
---An unfilled line leaves only a FAIL standing.
---@param text string
---@return string?
local function verdict_in(text)
  local worst, is_unfilled = nil, false
  local lines = ("\n" .. text:upper()):gsub("FINAL VERDICT", "VERDICT"):gsub("OVERALL VERDICT", "VERDICT")
  for rest in lines:gmatch("\n[^%w\n]*VERDICT[ \t*_]*:[^%w\n]*([^\n]*)") do
    local word = rest:sub(1, 4) == "BLOC" and "FAIL" or rest:sub(1, 4)
    if lists_choices(rest) then
      is_unfilled = true
    elseif (SEVERITY[word] or 0) > (SEVERITY[worst] or 0) then
      worst = word
    end
  end
  return (worst == "FAIL" or not is_unfilled) and worst or nil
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
    return review.path
      .. " has no line `Verdict: PASS`, `Verdict: WARN` or `Verdict: FAIL`, or has one that still lists the choices"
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
---@param checkout string
---@param acknowledged boolean
---@return mewkit.Review? review
---@return string? problem
function M.approve(event, checkout, acknowledged)
  local plan = plans.active(event)
  if not plan then
    return nil, "there is no plan in tasks/plans/, so there is no review to approve"
  end
  local review = M.of(plan)
  local refusal = why_not(plan, review, acknowledged)
  if refusal or not review then
    return nil, refusal
  end
  local repository, problem = Repository.open(checkout)
  if not repository then
    return nil, problem or "the project is not in a git repository"
  end
  local approval = { plan = plan.path, verdict = review.verdict, code = snapshot.take(repository) }
  problem = select(2, mewkit.fs.write(APPROVAL, mewkit.json.encode(approval)))
  return not problem and review or nil, problem
end

---Where the review stands for the code in a repository.
---@param plan mewkit.Plan
---@param repository? mewkit.Repository
---@param versions? mewkit.Version[] What else must be the approved content, besides the working tree.
---@return "missing"|"failed"|"unapproved"|"changed"|"approved" state
---@return mewkit.Review? review
---@return string? changed The files that void the approval.
function M.check(plan, repository, versions)
  local review, void = M.of(plan), nil
  if not (review and review.verdict) then
    return "missing", review
  elseif review.verdict == "FAIL" then
    return "failed", review
  elseif not repository then
    return "unapproved", review
  end
  -- `mewkit plan approve`, run in a linked worktree, keeps the approval there.
  for _, file in ipairs({ APPROVAL, repository.top .. "/" .. APPROVAL }) do
    local approval = mewkit.json.decode(mewkit.fs.read(file) or "")
    local is_this = type(approval) == "table" and approval.plan == plan.path
    if is_this and SEVERITY[review.verdict] <= (SEVERITY[approval.verdict] or 0) then
      -- It raises when the commit that the approval started from is gone.
      local compared, changed = pcall(snapshot.changed_since, repository, approval.code, versions or {})
      if compared and #changed == 0 then
        return "approved", review
      end
      void = compared and files.listed(changed, 8) or void
    end
  end
  return void and "changed" or "unapproved", review, void
end

return M
