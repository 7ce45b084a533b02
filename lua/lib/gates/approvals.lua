-- What people have approved on this machine. A receipt travels with its plan, but only these records open a gate.
local mewkit = require("mewkit")

local M = {}

local MOST_KEPT = 40

---@class mewkit.Approval
---@field plan string Its path.
---@field checkout? string As `M.key` gives it. A review of format 1 names none, and counts in all.
---@field done? boolean Its work has been committed.
---@field session? string Of a plan: where it was approved, unless in a terminal.
---@field hash? string Of a plan: its receipt's.
---@field unrelated? string[] Of a plan: the code that was uncommitted before it was first approved.
---@field waived_at? string Of a plan: the commit at which the gates were first off under it; "" before any commit.
---@field verdict? string Of a review.
---@field code? mewkit.Snapshot Of a review.
---@field commit? string Of a review that is done: the commit that holds its code.

---@alias mewkit.ApprovalKind "plans"|"reviews"

local FORMAT_1 = { plans = ".meowkit/state/active-plan.json", reviews = ".meowkit/state/approved-review.json" }

---@param kind mewkit.ApprovalKind
---@return string
local function file_of(kind)
  return (".meowkit/state/approvals/%s.json"):format(kind)
end

---@param data string A path under `.meowkit/`.
---@return string checkout The one that keeps it.
local function keeper_of(data)
  return mewkit.fs.locate(data).file:sub(1, -#data - 2)
end

---@return string
local function main_checkout()
  return keeper_of(file_of("plans"))
end

---A checkout's name in the records, which survives moving the project.
---@param checkout string
---@return string
function M.key(checkout)
  checkout = mewkit.fs.realpath(checkout)
  return mewkit.path.within(mewkit.fs.realpath(main_checkout()), checkout) or checkout
end

---@param approval mewkit.Approval
---@return string? directory
function M.checkout_of(approval)
  local key = approval.checkout
  return key == "." and main_checkout() or key and mewkit.path.join(main_checkout(), key)
end

---Format 1 kept one approval of each kind, in the checkout where the session began.
---@param kind mewkit.ApprovalKind
---@return mewkit.Approval?
local function format_1(kind)
  local stored = mewkit.json.decode(mewkit.fs.read(FORMAT_1[kind]) or "")
  if type(stored) == "table" and type(stored.plan or stored.path) == "string" then
    local checkout = kind == "plans" and M.key(keeper_of(FORMAT_1[kind])) or nil
    return { plan = stored.plan or stored.path, checkout = checkout, verdict = stored.verdict, code = stored.code }
  end
end

---@param kind mewkit.ApprovalKind
---@param text? string
---@return mewkit.Approval[]
local function decode(kind, text)
  local stored, approvals = mewkit.json.decode(text or ""), {}
  local older = format_1(kind)
  for _, approval in ipairs(type(stored) == "table" and stored or {}) do
    if type(approval) == "table" and type(approval.plan) == "string" then
      table.insert(approvals, approval)
      if older and (older.checkout and approval.checkout or approval.plan) == (older.checkout or older.plan) then
        older = nil
      end
    end
  end
  approvals[#approvals + 1] = older
  return approvals
end

---@param kind mewkit.ApprovalKind
---@return mewkit.Approval[] approvals Newest first.
function M.all(kind)
  return decode(kind, (mewkit.fs.read(file_of(kind))))
end

---@return number seconds When the plans' records last changed; -1 if there are none.
function M.changed_at()
  local stat = mewkit.fs.stat(file_of("plans")) or mewkit.fs.stat(FORMAT_1.plans)
  return stat and stat.modified or -1
end

---Replaces the approval of the same plan in the same checkout.
---@param kind mewkit.ApprovalKind
---@param new mewkit.Approval
---@return string? problem
function M.add(kind, new)
  local _, problem = mewkit.fs.update(file_of(kind), function(text)
    local kept = { new }
    for _, old in ipairs(decode(kind, text)) do
      local is_replaced = old.plan == new.plan and (old.checkout or new.checkout) == new.checkout
      kept[#kept + 1] = not is_replaced and #kept < MOST_KEPT and old or nil
    end
    return mewkit.json.encode(kept)
  end)
  return problem
end

---@param kind mewkit.ApprovalKind
---@param change fun(approval: mewkit.Approval)
local function change_each(kind, change)
  mewkit.fs.update(file_of(kind), function(text)
    local approvals = decode(kind, text)
    for _, approval in ipairs(approvals) do
      change(approval)
    end
    return mewkit.json.encode(approvals)
  end)
end

---Notes that a plan's work needs no review from this commit on.
---@param given mewkit.Approval
---@param commit string
function M.waive_review(given, commit)
  change_each("plans", function(approval)
    if approval.plan == given.plan and approval.checkout == given.checkout then
      approval.waived_at = approval.waived_at or commit
    end
  end)
end

---Tells the approvals that belong with a plan's: its own and its reviews', but not where another checkout approved it.
---@param given mewkit.Approval
---@return fun(approval: mewkit.Approval): boolean
function M.same_work_as(given)
  local apart = {}
  for _, other in ipairs(M.all("plans")) do
    if other.plan == given.plan and other.checkout and other.checkout ~= given.checkout then
      apart[other.checkout] = true
    end
  end
  return function(approval)
    return approval.plan == given.plan and not apart[approval.checkout]
  end
end

---Ends a plan's approval, and those of its reviews.
---@param given mewkit.Approval
---@param commits table<string, string> For each review's checkout, the commit that holds its code.
function M.finish(given, commits)
  local belongs = M.same_work_as(given)
  for kind in pairs(FORMAT_1) do
    change_each(kind, function(approval)
      if belongs(approval) and not approval.done then
        approval.done, approval.commit = true, approval.code and commits[approval.checkout or ""]
      end
    end)
  end
end

---The plan approval that an event works under: its session's, wherever the session has gone, or else its checkout's.
---@param event mewkit.Event
---@return mewkit.Approval?
function M.current(event)
  local approvals = M.all("plans")
  if not approvals[1] then
    return nil
  end
  local here = M.key(event.root)
  local start = event.project_root == event.root and here or M.key(event.project_root)
  local of_checkout, from_terminal, of_start
  for _, approval in ipairs(approvals) do
    if approval.session and approval.session == event.session_id then
      return from_terminal or (approval.done and approval.checkout ~= here and of_checkout) or approval
    elseif approval.checkout == here then
      of_checkout = of_checkout or approval
      from_terminal = from_terminal or (not approval.session and approval or nil)
    elseif approval.checkout == start then
      of_start = of_start or approval
    end
  end
  return of_checkout or of_start
end

return M
