-- The active plan's review, and a person's approval of it.
local approvals = require("lib.gates.approvals")
local files = require("lib.files.kind")
local mewkit = require("mewkit")
local modes = require("lib.modes")
local Repository = require("lib.git.repository")
local plans = require("lib.gates.plans")
local snapshot = require("lib.gates.approved-code")
local workplace = require("lib.gates.workplace")

local M = {}

local SEVERITY = { PASS = 1, WARN = 2, FAIL = 3 }
local OBJECTIONS = { WARN = "WARN", FAIL = "FAIL", FAILED = "FAIL", FAILS = "FAIL", BLOCK = "FAIL", BLOCKED = "FAIL" }

---@class mewkit.Review
---@field path string
---@field verdict? "PASS"|"WARN"|"FAIL"
---@field problem? string Why it has no verdict.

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
---@return string? verdict
---@return string? problem
local function verdict_in(text)
  if text:find("\0", 1, true) then
    return nil, "is not UTF-8 text"
  end
  local worst, is_unfilled = nil, false
  local lines = ("\n" .. text:upper()):gsub("\r", "\n"):gsub("\u{a0}", " "):gsub("\u{ff1a}", ":")
  lines = lines:gsub("FINAL +VERDICT", "VERDICT"):gsub("OVERALL +VERDICT", "VERDICT")
  for rest in lines:gmatch("\n[^%w\n]*VERDICT[ \t*_`]*:[^%w\n]*([^\n]*)") do
    local word = rest:gsub("^BLOC", "FAIL"):sub(1, 4)
    if lists_choices(rest) then
      is_unfilled = true
    elseif (SEVERITY[word] or 0) > (SEVERITY[worst] or 0) then
      worst = word
    end
  end
  -- Under any other label, as in `Updated verdict: FAIL` or `| Verdict | FAIL |`, a verdict can only make it worse.
  for gap, rest in lines:gsub("VERDICT *%([^()\n]*%)", "VERDICT"):gmatch("VERDICT([^%w\n]+)([^\n]*)") do
    local word = gap:find("[:|=\226-]") and not lists_choices(rest) and OBJECTIONS[rest:match("^%a*")]
    if word == "FAIL" or (word and worst == "PASS") then
      worst = word
    end
  end
  if worst == "FAIL" or (worst and not is_unfilled) then
    return worst
  end
  return nil, "has no line `Verdict: PASS`, `Verdict: WARN` or `Verdict: FAIL`, or has one that still lists the choices"
end

---Whether a name's date is before a plan's. Dates of different forms cannot be compared.
---@param name string
---@param plan mewkit.Plan
---@return boolean
local function predates(name, plan)
  for _, form in ipairs({ "^%d[%d-]*%-", "^%d+%-" }) do
    local date, planned = name:match(form), plan.name:match(form)
    if date and planned and #date == #planned then
      return date < planned
    end
  end
  return false
end

---Whether another plan with the same slug is there, or was once approved.
---@param plan mewkit.Plan
---@return boolean
local function has_namesake(plan)
  local names = mewkit.fs.list(mewkit.path.join(plan.root, "tasks/plans")) or {}
  for _, approval in ipairs(approvals.all("plans")) do
    names[#names + 1] = approval.plan:match("^tasks/plans/([^/]+)")
  end
  for _, name in ipairs(names) do
    local bare = name:gsub("%.md$", "")
    if bare ~= plan.name and plans.without_date(bare) == plan.slug then
      return true
    end
  end
  return false
end

---The plan's latest review; or its latest security review, when that one failed.
---@param plan mewkit.Plan
---@param checkout string Where the work is done.
---@return mewkit.Review?
function M.of(plan, checkout)
  local latest, is_shared = {}, has_namesake(plan)
  local names, file_of = plans.papers(plan, checkout, "tasks/reviews")
  for _, name in ipairs(names or {}) do
    -- A security review can only refuse, so a namesake's stands.
    local is_anothers = is_shared and predates(name, plan) and not name:find("%-security%-verdict%.md$")
    local suffix = plans.after_slug(plan, name)
    -- Further numbers may be a time, or the start of another plan's title. In doubt, a failure counts.
    local doubtful = not suffix and plans.after_slug(plan, (name:gsub("^[%d-]+%-", "0-")))
    suffix = suffix or doubtful and verdict_in(mewkit.fs.read(file_of[name]) or "") == "FAIL" and doubtful or nil
    if suffix and name:find("^%d+%-") and not is_anothers then
      latest[suffix] = name
    end
  end
  for _, suffix in ipairs({ "security-verdict.md", "verdict.md", "evalverdict.md" }) do
    local name = latest[suffix]
    if name then
      local verdict, problem = verdict_in(mewkit.fs.read(file_of[name]) or "")
      if verdict == "FAIL" or suffix ~= "security-verdict.md" then
        return { path = "tasks/reviews/" .. name, verdict = verdict, problem = problem }
      end
    end
  end
end

---@param plan mewkit.Plan
---@return string
function M.expected_path(plan)
  local name = ("%s-%s"):format(os.date("%y%m%d"), plan.slug)
  return ("tasks/reviews/%s-verdict.md"):format(predates(name, plan) and plan.name or name)
end

---@param plan mewkit.Plan
---@param review? mewkit.Review
---@param acknowledged boolean
---@return string? refusal
local function why_not(plan, review, acknowledged)
  local policy = modes.current().warn_review
  if not review then
    return ("%s has no review; it belongs in %s"):format(plan.path, M.expected_path(plan))
  elseif review.problem then
    return review.path .. " " .. review.problem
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
---@param named? string The name of the review's file, if the person gave one.
---@return mewkit.Review? review
---@return string? problem
function M.approve(event, checkout, acknowledged, named)
  local plan = plans.active(event)
  if not plan then
    return nil, "there is no plan in tasks/plans/, so there is no review to approve"
  end
  local review = M.of(plan, checkout)
  local refusal = why_not(plan, review, acknowledged)
  if refusal or not review then
    return nil, refusal
  elseif named and review.path:lower() ~= "tasks/reviews/" .. named:lower() then
    return nil, ("the active plan's review is %s, not %s"):format(review.path, mewkit.text.one_line(named, 80))
  end
  local repository, problem = Repository.open(checkout)
  if not repository then
    return nil, problem or "the project is not in a git repository"
  end
  for _, part in ipairs(repository:with_submodules()) do
    local key, code = approvals.key(part.checkout), snapshot.take(part)
    problem = approvals.add("reviews", { plan = plan.path, checkout = key, verdict = review.verdict, code = code })
    if problem then
      return nil, problem
    end
  end
  return review
end

---As `approve`, for the checkout that the session waits or works in.
---@param event mewkit.Event
---@param request mewkit.ApprovalRequest
---@return mewkit.Review? review
---@return string? problem
---@return string checkout
function M.approve_awaited(event, request)
  local checkout = workplace.of_review(event)
  local review, problem = M.approve(event, checkout, request.acknowledged, request.file)
  if review then
    workplace.await_in(nil)
  end
  return review, problem, checkout
end

---The commits that hold the reviewed code of finished plans.
---@param active? mewkit.Plan
---@param repository mewkit.Repository
---@return string[]
function M.finished_commits(active, repository)
  local commits, review = {}, active and M.of(active, repository.owner or repository.checkout)
  local failed = active and review and review.verdict == "FAIL" and active.path
  for _, approval in ipairs(approvals.all("reviews")) do
    if approval.plan ~= failed and type(approval.commit) == "string" then
      commits[#commits + 1] = approval.commit:match("^%x+$")
    end
  end
  return commits
end

---Where the review stands for the code in a repository.
---@param plan mewkit.Plan
---@param repository? mewkit.Repository
---@param versions? mewkit.Version[] What else must be the approved content, besides the working tree.
---@return "missing"|"failed"|"unapproved"|"changed"|"approved" state
---@return mewkit.Review? review
---@return string? changed The files that void the approval.
function M.check(plan, repository, versions)
  local checkout = repository and (repository.owner or repository.checkout) or plan.root
  local review, void = M.of(plan, checkout), nil
  if not (review and review.verdict) then
    return "missing", review
  elseif review.verdict == "FAIL" then
    return "failed", review
  elseif not repository then
    return "unapproved", review
  end
  local given, here = approvals.all("reviews"), approvals.key(repository.checkout)
  -- Format 1 kept a linked worktree's approval in that worktree.
  local older = mewkit.fs.read(mewkit.path.join(repository.top, ".meowkit/state/approved-review.json"))
  given[#given + 1] = here ~= "." and mewkit.json.decode(older or "") or nil
  for _, approval in ipairs(given) do
    local is_this = type(approval) == "table" and approval.plan == plan.path and (approval.checkout or here) == here
    if is_this and SEVERITY[review.verdict] <= (SEVERITY[approval.verdict] or 0) then
      -- It raises when the commit that the approval started from is gone.
      local compared, changed = pcall(snapshot.changed_since, repository, approval.code, versions or {})
      if compared and #changed == 0 then
        return "approved", review
      elseif compared then
        void = files.listed(changed, 8)
      end
    end
  end
  return void and "changed" or "unapproved", review, void
end

return M
