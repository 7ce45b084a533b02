-- The plans in tasks/plans/: which is active, and whether a person has approved it.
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

---What the most recently written pointer names.
---@param event mewkit.Event
---@return string?
local function pointed_at(event)
  local newest, written = nil, -1
  for _, pointer in ipairs({ POINTER, MEOWKIT_POINTER, MEOWKIT_ONE_LINE_POINTER }) do
    local stat = mewkit.fs.stat(event.project_root .. "/" .. pointer)
    if stat and stat.modified > written and not (newest and pointer == MEOWKIT_ONE_LINE_POINTER) then
      newest, written = pointer, stat.modified
    end
  end
  local text = newest and mewkit.fs.read(event.project_root .. "/" .. newest)
  if not text or newest == MEOWKIT_ONE_LINE_POINTER then
    return text and text:match("[^\r\n]*%S")
  end
  local fields = mewkit.json.decode(text)
  local reference = type(fields) == "table" and (fields.path or fields.planPath or fields.slug or fields.planSlug)
  return type(reference) == "string" and reference or nil
end

---The plan that was last approved or activated. Failing that, the newest with a receipt, and then the newest.
---@param event mewkit.Event
---@return mewkit.Plan?
function M.active(event)
  local reference = pointed_at(event)
  local plans = reference and resolve(event, reference) or {}
  local is_pointed_at = #plans > 0
  plans = is_pointed_at and plans or all(event)
  for _, plan in ipairs(plans) do
    if checked(plan).state == "approved" or (plan.state == "changed" and not is_pointed_at) then
      return plan
    end
  end
  return plans[1]
end

---Stamps a plan and makes it the active one.
---@param event mewkit.Event
---@param reference? string The newest plan by default.
---@param approver? string
---@return mewkit.Plan? plan
---@return string? problem
function M.approve(event, reference, approver)
  local plan = (reference and resolve(event, reference) or all(event))[1]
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
