-- The plans in tasks/plans/: which is active, and whether a person has approved it.
local among = require("lib.among")
local approvals = require("lib.gates.approvals")
local mewkit = require("mewkit")
local receipt = require("lib.gates.receipt")
local Repository = require("lib.git.repository")
local snapshot = require("lib.gates.approved-code")

local M = {}

local PLANS = "tasks/plans"
-- MeowKit's skills read and write these.
local MEOWKIT_POINTER = "session-state/active-plan.json"
local MEOWKIT_ONE_LINE_POINTER = "session-state/active-plan"

---@class mewkit.Plan
---@field root string The checkout that has it.
---@field path string From the root.
---@field file string
---@field name string Its directory's name, or its file's without `.md`.
---@field slug string The name without the date in front.
---@field modified number
---@field state? "approved"|"changed"|"unapproved"|"elsewhere"|"done" "elsewhere": it has only a receipt.
---@field approval? table<string, string>

---What dates or numbers a name, with its dashes. Any further number belongs to the title, as in `300131-404-page`.
---@param name string
---@return string date
---@return string time HHMM or HHMMSS.
local function stamp_of(name)
  local date = name:match("^(%d%d%d%d%-%d%d%-%d%d%-).")
    or name:match("^(%d%d%-%d%d%-%d%d+%-).")
    or name:match("^(%d+%-).")
  local rest = date and #date > #"YYMMDD" and name:sub(#date + 1) or ""
  return date or "", rest:match("^([0-2]%d[0-5]%d%-).") or rest:match("^([0-2]%d[0-5]%d[0-5]%d%-).") or ""
end

---@param name string
---@return string
local function date_of(name)
  return table.concat({ stamp_of(name) })
end

---@param name string
---@return string
function M.without_date(name)
  return name:sub(#date_of(name) + 1):lower()
end

---What follows the plan's slug in the name of a file that is about it, such as `verdict.md`.
---@param plan mewkit.Plan
---@param name string
---@return string?
function M.after_slug(plan, name)
  -- What looks like a time may be the start of the slug.
  for _, rest in ipairs({ M.without_date(name), name:sub(#stamp_of(name) + 1):lower() }) do
    for _, start in ipairs({ plan.slug .. "-", plan.name:lower() .. "-" }) do
      if rest:sub(1, #start) == start then
        return rest:sub(#start + 1)
      end
    end
  end
end

---A checkout dates every file anew, so one that is as committed has the time of its commit.
---@param file string
---@return number
local function written(file)
  local options, name = { cwd = mewkit.path.parent(file) }, ":(literal)" .. mewkit.path.name(file)
  local is_as_committed = mewkit.git.read({ "diff", "--name-only", "HEAD", "--", name }, options) == ""
  local time = is_as_committed and tonumber(mewkit.git.read({ "log", "-1", "--format=%ct", "--", name }, options) or "")
  return time or (mewkit.fs.stat(file) or { modified = -1 }).modified
end

---The files of a directory such as tasks/reviews, beside the plan and in the checkout where its work is done: a plan
---follows its session into a worktree. Of two with one name, the one written last counts.
---@param plan mewkit.Plan
---@param checkout string
---@param directory string
---@return string[]? names Sorted; nil when neither has the directory.
---@return table<string, string> files By name.
function M.papers(plan, checkout, directory)
  local names, files, is_kept = {}, {}, false
  for _, root in ipairs({ plan.root, checkout ~= plan.root and checkout or nil }) do
    local listed = mewkit.fs.list(mewkit.path.join(root, directory))
    is_kept = is_kept or listed ~= nil
    for _, name in ipairs(listed or {}) do
      local file, other = mewkit.path.join(root, directory, name), files[name]
      names[#names + 1] = not other and name or nil
      local differ = other and mewkit.fs.read(other) ~= mewkit.fs.read(file)
      files[name] = differ and written(other) > written(file) and other or file
    end
  end
  table.sort(names)
  return is_kept and names or nil, files
end

---@param root string
---@param name string A directory or a Markdown file in tasks/plans/.
---@return mewkit.Plan?
local function plan_named(root, name)
  local stem, path = name:match("^(.+)%.[mM][dD]$"), mewkit.path.join(PLANS, name)
  if not stem then
    local plan_file = "plan.md"
    for _, file in ipairs(mewkit.fs.list(mewkit.path.join(root, path)) or {}) do
      if file:lower() == "plan.md" then
        plan_file = file
      end
    end
    path = mewkit.path.join(path, plan_file)
  end
  local file = mewkit.path.join(root, path)
  local stat = mewkit.fs.stat(file)
  if stat and stat.kind == "file" and name:lower() ~= "readme.md" then
    name = stem or name
    return { root = root, path = path, file = file, name = name, slug = M.without_date(name), modified = stat.modified }
  end
end

---@param event mewkit.Event
---@return string[]
local function roots(event)
  return event.root == event.project_root and { event.root } or { event.root, event.project_root }
end

---@param event mewkit.Event
---@return mewkit.Plan[] plans Newest first.
local function all(event)
  local plans = {}
  for _, root in ipairs(roots(event)) do
    for _, name in ipairs(mewkit.fs.list(mewkit.path.join(root, PLANS)) or {}) do
      plans[#plans + 1] = plan_named(root, name)
    end
  end
  table.sort(plans, function(a, b)
    return a.modified > b.modified or (a.modified == b.modified and a.file > b.file)
  end)
  return plans
end

---@param plan mewkit.Plan
---@param given? mewkit.Approval The approval that the event works under.
---@return mewkit.Plan
local function checked(plan, given)
  plan.state, plan.approval = receipt.check(mewkit.fs.read(plan.file) or "")
  if plan.state ~= "approved" then
    return plan
  elseif not (given and given.plan == plan.path) or (given.hash and given.hash ~= plan.approval.plan_hash) then
    plan.state = "elsewhere"
  elseif given.done then
    plan.state = "done"
  end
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
  if not name or name:find("^%.+$") then
    return {}
  end
  local found = {}
  for _, root in ipairs(roots(event)) do
    found[#found + 1] = plan_named(root, name)
  end
  if #found > 0 then
    return found
  end
  local typed = name:lower():gsub("%.md$", ""):gsub(" ", "-")
  for _, plan in ipairs(all(event)) do
    if plan.name:lower():gsub(" ", "-") == typed or plan.slug:gsub(" ", "-") == typed then
      return { plan }
    end
  end
  return {}
end

---@param event mewkit.Event
---@param reference string A path, a name or a slug.
---@return mewkit.Plan?
function M.find(event, reference)
  return resolve(event, reference)[1]
end

---@param event mewkit.Event
---@return string[]
function M.slugs(event)
  local slugs = {}
  for index, plan in ipairs(all(event)) do
    slugs[index] = plan.slug
  end
  return slugs
end

---@param event mewkit.Event
---@param pointer string
---@return mewkit.Plan[] plans What it names.
---@return number written -1 when there is no such file.
local function pointed_at(event, pointer)
  local file = mewkit.path.join(event.project_root, pointer)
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
---@param given? mewkit.Approval
---@return mewkit.Plan? plan The first that `given` holds for, or else the first.
local function best_of(plans, given)
  for _, plan in ipairs(plans) do
    if among("approved done", checked(plan, given).state) then
      return plan
    end
  end
  return plans[1]
end

---@param event mewkit.Event
---@param given? mewkit.Approval
---@return mewkit.Plan?
local function approved_last(event, given)
  if not given then
    return nil
  end
  local copies, checkout = resolve(event, given.plan), approvals.checkout_of(given)
  if checkout and checkout ~= event.root then
    copies[#copies + 1] = plan_named(checkout, given.plan:match("^tasks/plans/([^/]+)") or "")
  end
  return best_of(copies, given)
end

---The plan that was last approved or activated, or else the newest.
---@param event mewkit.Event
---@return mewkit.Plan?
function M.active(event)
  local given, approved_at = approvals.current(event), approvals.changed_at()
  local theirs, activated_at = pointed_at(event, MEOWKIT_POINTER)
  if approved_at < 0 and activated_at < 0 then
    theirs, activated_at = pointed_at(event, MEOWKIT_ONE_LINE_POINTER)
  end
  -- The agent can write MeowKit's pointer, so that may close the gate but not open it.
  local own, activated = approved_last(event, given), activated_at > approved_at and best_of(theirs, given) or nil
  if own and own.state ~= "approved" and not (activated and activated.state == "unapproved") then
    return own
  end
  return activated or own or best_of({ all(event)[1] })
end

---The approved plan that an edit to MeowKit's pointer could put in the place of an active plan that is not approved.
---@param event mewkit.Event
---@param edit mewkit.Edit
---@return mewkit.Plan?
function M.revived_by(event, edit)
  local is_pointer = among(MEOWKIT_POINTER .. " " .. MEOWKIT_ONE_LINE_POINTER .. " session-state", edit.path:lower())
  local own = is_pointer and approved_last(event, approvals.current(event))
  if not own or own.state ~= "approved" or M.active(event).state == "approved" then
    return nil
  end
  local names_other, pointer = false, string.lower(edit.content or edit.added or "")
  for _, plan in ipairs(all(event)) do
    if pointer:find("%f[%w]" .. plan.slug:gsub("%p", "%%%0") .. "%f[^%w-]") then
      if plan.path == own.path then
        return own
      end
      names_other = true
    end
  end
  return not names_other and own or nil
end

---The newest plan. A tick or a stamp renews an approved plan's file, so its time says nothing.
---@param event mewkit.Event
---@return mewkit.Plan?
local function newest(event)
  local plans, active = all(event), M.active(event)
  if not (active and active.approval) then
    return plans[1]
  end
  local approved_at = approvals.changed_at()
  for _, plan in ipairs(plans) do
    local is_later = plan.modified >= approved_at or date_of(plan.name) > date_of(active.name)
    if among("unapproved changed", checked(plan).state) and (is_later or plan.file == active.file) then
      return plan
    end
  end
  return active
end

---The uncommitted code that is not a plan's work. Approving it again midway does not make its work unrelated.
---@param event mewkit.Event
---@param plan mewkit.Plan
---@param checkout string
---@return string[]?
local function unrelated_to(event, plan, checkout)
  for _, old in ipairs(approvals.all("plans")) do
    if old.plan == plan.path and old.checkout == checkout and not old.done then
      return old.unrelated
    end
  end
  local repository = Repository.open(event.root)
  local paths = repository and snapshot.pending(repository) or {}
  return paths[1] and paths
end

---@param event mewkit.Event
---@param plan mewkit.Plan One whose receipt holds.
---@return string? problem
local function record(event, plan)
  local hash, checkout = checked(plan).approval.plan_hash, approvals.key(event.root)
  plan.state = "approved"
  return approvals.add("plans", {
    plan = plan.path,
    hash = hash,
    checkout = checkout,
    session = event.session_id,
    unrelated = unrelated_to(event, plan, checkout),
  })
end

---Takes over the plan that MeowKit had approved and made active on this machine.
---@param event mewkit.Event
---@return mewkit.Plan? plan
---@return string? problem
function M.adopt(event)
  if approvals.current(event) then
    return nil
  end
  for _, pointer in ipairs({ MEOWKIT_POINTER, MEOWKIT_ONE_LINE_POINTER }) do
    local plan = pointed_at(event, pointer)[1]
    if plan then
      -- A pointer that came by git is someone else's.
      if checked(plan).state ~= "elsewhere" or (mewkit.git.read({ "ls-files", "--", pointer }) or "") ~= "" then
        return nil
      end
      return plan, record(event, plan)
    end
  end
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
    local what, slip = "no plan", reference and mewkit.text.slip_for(reference, M.slugs(event))
    if slip then
      what = ("no plan `%s` (did you mean `%s`?)"):format(reference, slip)
    elseif reference then
      what = ("no plan `%s`"):format(mewkit.text.one_line(reference, 80))
    end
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
  local meowkits = mewkit.path.join(event.project_root, MEOWKIT_POINTER)
  if mewkit.fs.exists(mewkit.path.join(event.project_root, "session-state")) then
    -- One that already names this plan may also name MeowKit's task for it.
    mewkit.fs.update(meowkits, function(old)
      if not (old and old:find(plan.path, 1, true)) then
        return pointer
      end
    end)
  end
  problem = record(event, plan)
  if problem then
    return nil, problem
  end
  return plan
end

return M
