-- The plans in tasks/plans/: which is active, and whether a person has approved it.
local among = require("lib.among")
local mewkit = require("mewkit")
local receipt = require("lib.receipt")

local M = {}

local PLANS = "tasks/plans"
local POINTER = ".meowkit/state/active-plan.json"
-- MeowKit's skills read and write these.
local MEOWKIT_POINTER = "session-state/active-plan.json"
local MEOWKIT_ONE_LINE_POINTER = "session-state/active-plan"

---@class mewkit.Plan
---@field path string From the root.
---@field file string
---@field name string Its directory's name, or its file's without `.md`.
---@field slug string The name without the date in front.
---@field modified number
---@field state? "approved"|"changed"|"unapproved"
---@field approval? table<string, string>

---@param name string
---@return string
function M.without_date(name)
  local slug, count = name, 1
  while count > 0 do
    slug, count = slug:gsub("^%d+%-(.)", "%1")
  end
  return slug:lower()
end

---@param root string
---@param name string A directory or a Markdown file in tasks/plans/.
---@return mewkit.Plan?
local function plan_named(root, name)
  local stem = name:match("^(.+)%.[mM][dD]$")
  local path = PLANS .. "/" .. name
  if not stem then
    local found = mewkit.fs.exists(root .. "/" .. path .. "/plan.md") and { "plan.md" }
    for _, file in ipairs(found or mewkit.fs.list(root .. "/" .. path) or {}) do
      path = file:lower() == "plan.md" and PLANS .. "/" .. name .. "/" .. file or path
    end
  end
  local stat = mewkit.fs.stat(root .. "/" .. path)
  if stat and stat.kind == "file" and path:lower():find("%.md$") and name:lower() ~= "readme.md" then
    name = stem or name
    return {
      path = path,
      file = root .. "/" .. path,
      name = name,
      slug = M.without_date(name),
      modified = stat.modified,
    }
  end
end

---@param event mewkit.Event
---@return string[]
local function roots(event)
  return { event.root, event.project_root ~= event.root and event.project_root or nil }
end

---@param event mewkit.Event
---@return mewkit.Plan[] plans Newest first.
local function all(event)
  local plans = {}
  for _, root in ipairs(roots(event)) do
    for _, name in ipairs(mewkit.fs.list(root .. "/" .. PLANS) or {}) do
      plans[#plans + 1] = plan_named(root, name)
    end
  end
  table.sort(plans, function(a, b)
    return a.modified > b.modified or (a.modified == b.modified and a.file > b.file)
  end)
  return plans
end

---@param plan mewkit.Plan
---@return mewkit.Plan
local function checked(plan)
  plan.state, plan.approval = receipt.check(mewkit.fs.read(plan.file) or "")
  return plan
end

---The plans that a path, a name or a slug stands for: one for each checkout that has it.
---@param event mewkit.Event
---@param reference string
---@return mewkit.Plan[]
local function resolve(event, reference)
  reference = reference:gsub("\\", "/"):gsub("/+$", ""):gsub("/[pP][lL][aA][nN]%.[mM][dD]$", "")
  local name = reference:match("^.*tasks/plans/([^/]+)$")
    or reference:match("^%.?/?([^/]+)$")
    or reference:match("^plans/([^/]+)$")
  local found = {}
  for _, root in ipairs(name and not name:find("^%.+$") and roots(event) or {}) do
    found[#found + 1] = plan_named(root, name)
  end
  for _, plan in ipairs(name and #found == 0 and all(event) or {}) do
    if plan.name == name or plan.slug == name:lower() then
      return { plan }
    end
  end
  return found
end

---@param event mewkit.Event
---@param pointer string
---@return mewkit.Plan[] plans What it names.
---@return number written -1 when there is no such file.
local function pointed_at(event, pointer)
  local file = event.project_root .. "/" .. pointer
  local stat = mewkit.fs.stat(file)
  local text = stat and mewkit.fs.read(file)
  if not (stat and text) then
    return {}, -1
  end
  local fields = pointer == MEOWKIT_ONE_LINE_POINTER and { path = text:match("[^\r\n]*%S") } or mewkit.json.decode(text)
  local reference = type(fields) == "table" and (fields.path or fields.planPath or fields.slug or fields.planSlug)
  return type(reference) == "string" and resolve(event, reference) or {}, stat.modified
end

---@param plans mewkit.Plan[]
---@param states string
---@return mewkit.Plan? plan The first in one of `states`, or else the first.
local function preferring(plans, states)
  for _, plan in ipairs(plans) do
    if among(states, checked(plan).state) then
      return plan
    end
  end
  return plans[1]
end

---The plan that was last approved or activated. Failing that, the newest with a receipt, and then the newest.
---@param event mewkit.Event
---@return mewkit.Plan?
function M.active(event)
  local ours, approved_at = pointed_at(event, POINTER)
  local theirs, activated_at = pointed_at(event, MEOWKIT_POINTER)
  if approved_at < 0 and activated_at < 0 then
    theirs, activated_at = pointed_at(event, MEOWKIT_ONE_LINE_POINTER)
  end
  local own = preferring(ours, "approved")
  local activated = activated_at > approved_at and preferring(theirs, "approved") or nil
  -- The agent can write MeowKit's pointer, so that may close the gate but not open it.
  if own and activated and own.state ~= "approved" and activated.state == "approved" then
    return own
  end
  return activated or own or preferring(all(event), "approved changed")
end

---The approved plan that an edit to MeowKit's pointer could put in the place of an active plan that is not approved.
---@param event mewkit.Event
---@param edit mewkit.Edit An edit under `session-state/`.
---@return mewkit.Plan?
function M.revived_by(event, edit)
  local is_pointer = among(MEOWKIT_POINTER .. " " .. MEOWKIT_ONE_LINE_POINTER .. " session-state", edit.path:lower())
  local active = is_pointer and M.active(event)
  if not active or active.state == "approved" then
    return nil
  end
  local approved, names_draft = nil, false
  for _, plan in ipairs(all(event)) do
    local is_named = edit.added ~= nil
      and edit.added:lower():find("%f[%w]" .. plan.slug:gsub("%p", "%%%0") .. "%f[^%w-]") ~= nil
    if checked(plan).state == "approved" and is_named then
      return plan
    end
    approved, names_draft = approved or (plan.state == "approved" and plan or nil), names_draft or is_named
  end
  -- With a pointer that names nothing, the newest receipt would count.
  return not names_draft and approved or nil
end

---The newest plan. A tick or a stamp renews an approved plan's file, so its time says nothing.
---@param event mewkit.Event
---@return mewkit.Plan?
local function newest(event)
  local plans = all(event)
  if not plans[1] or checked(plans[1]).state ~= "approved" then
    return plans[1]
  end
  local active = M.active(event)
  local current = active and active.state == "approved" and active or plans[1]
  local _, approved_at = pointed_at(event, POINTER)
  if approved_at < 0 then
    approved_at = mewkit.time.parse((current.approval.date or ""):sub(1, 10) .. "T00:00:00Z") or 0
  end
  for _, plan in ipairs(plans) do
    local is_later = plan.modified >= approved_at or plan.name:match("^[%d-]*") > current.name:match("^[%d-]*")
    if checked(plan).state ~= "approved" and (is_later or (active and plan.file == active.file)) then
      return plan
    end
  end
  return current
end

---Stamps a plan and makes it the active one.
---@param event mewkit.Event
---@param reference? string The newest plan by default.
---@param approver? string
---@return mewkit.Plan? plan
---@return string? problem
function M.approve(event, reference, approver)
  local plan = (reference and resolve(event, reference) or { newest(event) })[1]
  if not plan then
    local what = reference and ("no plan `%s`"):format(mewkit.text.one_line(reference, 80)) or "no plan"
    return nil, ("there is %s in %s/. A plan is %s/NAME/plan.md or %s/NAME.md"):format(what, PLANS, PLANS, PLANS)
  end
  approver = approver or (mewkit.git.read({ "config", "--get", "user.email" }) or ""):match("%S+") or "human"
  local refusal
  local _, problem = mewkit.fs.update(plan.file, function(text)
    if not text or not text:find("%S") or text:find("\0", 1, true) then
      refusal = plan.path .. " is empty or is not UTF-8 text; write the plan first"
      return nil
    end
    return receipt.stamp(text, approver)
  end)
  if refusal or problem then
    return nil, refusal or problem
  end
  local pointer = mewkit.json.encode({ path = plan.path, slug = plan.name }, { pretty = true }) .. "\n"
  local meowkits = event.project_root .. "/" .. MEOWKIT_POINTER
  if mewkit.fs.exists(event.project_root .. "/session-state") then
    -- One that already names this plan may also name MeowKit's task for it.
    mewkit.fs.update(meowkits, function(old)
      return not (old and old:find(plan.path, 1, true)) and pointer or nil
    end)
  end
  _, problem = mewkit.fs.write(POINTER, pointer)
  return not problem and checked(plan) or nil, problem
end

return M
