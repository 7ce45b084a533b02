-- What a job found last time in this session, and so which errors are new and which are fixed.
local mewkit = require("mewkit")

local M = {}

local MOST_TOLD = 20
local MOST_FIXED = 20
-- An id is a hash of the path and message, then a shorter one of the line's text. Line numbers move too easily.
local KIND_DIGITS, ID_DIGITS = 8, 11

---@class (exact) build.Baseline
---@field fingerprint? string
---@field ids string The errors' ids, joined.
---@field told { id: string, path?: string, message: string }[] Reported, and not known to be fixed.
---@field standing integer How many of those were in the files that had just been edited.

---@param job build.Job
---@param agent? string
---@return string
local function key_of(job, agent)
  return "checked:" .. mewkit.text.hash((agent or "") .. job.key):sub(1, 12)
end

---Each agent hears of an error for itself. A subagent starts from what its parent knew.
---@param job build.Job
---@param agent? string
---@return build.Baseline?
function M.get(job, agent)
  return mewkit.state.get(key_of(job, agent)) or (agent and mewkit.state.get(key_of(job)))
end

---@param id string
---@return string
local function kind_of(id)
  return id:sub(1, KIND_DIGITS)
end

---Pairs errors with earlier ones: first those on an unchanged line, then any with the same message.
---@param errors build.Error[]
---@param before? build.Baseline
---@return build.Error[] new
---@return string[] gone Ids.
function M.compare(errors, before)
  local earlier, unmatched, new, gone = {}, {}, {}, {}
  for id in (before and before.ids or ""):gmatch(("."):rep(ID_DIGITS)) do
    earlier[id] = (earlier[id] or 0) + 1
  end
  for _, found in ipairs(errors) do
    local kind = mewkit.text.hash((found.path or "") .. found.message:gsub("line %d+", ""):gsub(":%d+", ""))
    found.id = kind_of(kind) .. mewkit.text.hash(found.source or ""):sub(1, ID_DIGITS - KIND_DIGITS)
    if (earlier[found.id] or 0) > 0 then
      earlier[found.id] = earlier[found.id] - 1
    else
      unmatched[#unmatched + 1] = found
    end
  end
  local left = {}
  for id, count in pairs(earlier) do
    left[kind_of(id)] = left[kind_of(id)] or {}
    for _ = 1, count do
      table.insert(left[kind_of(id)], id)
    end
  end
  for _, found in ipairs(unmatched) do
    new[#new + 1] = not table.remove(left[kind_of(found.id)] or {}) and found or nil
  end
  for _, ids in pairs(left) do
    table.move(ids, 1, #ids, #gone + 1, gone)
  end
  table.sort(gone)
  return new, gone
end

---@param job build.Job
---@param fixed { path?: string, message: string }[]
local function note_fixed(job, fixed)
  mewkit.state.update("fixed-errors", function(list)
    list = list or {}
    for _, told in ipairs(fixed) do
      list[#list + 1] = { checker = job.checker.name, path = told.path or job.edits[1].path, message = told.message }
    end
    return table.move(list, math.max(1, #list - MOST_FIXED + 1), #list, 1, {})
  end)
end

---@class (exact) build.Outcome
---@field fingerprint? string
---@field errors build.Error[]
---@field reported build.Error[]
---@field gone string[]

---@param job build.Job
---@param agent? string
---@param before? build.Baseline
---@param outcome build.Outcome
---@return build.Baseline
function M.save(job, agent, before, outcome)
  local ids, present, was_told, told, fixed = {}, {}, {}, {}, {}
  for index, found in ipairs(outcome.errors) do
    ids[index], present[kind_of(found.id)] = found.id, true
  end
  for _, found in ipairs(outcome.reported) do
    local is_repeat = was_told[kind_of(found.id)]
    was_told[kind_of(found.id)] = true
    local message = not is_repeat and #told < MOST_TOLD and mewkit.text.one_line(mewkit.scrub(found.message), 200)
    told[#told + 1] = message and { id = kind_of(found.id), path = found.path, message = message } or nil
  end
  -- A syntax error hides all others. So while one of ours stands, an error that is missing may not be gone.
  for _, earlier in ipairs(before and before.told or {}) do
    local list = (present[earlier.id] or outcome.reported[1]) and told or fixed
    list[#list + 1] = not was_told[earlier.id] and #list < MOST_TOLD and earlier or nil
    was_told[earlier.id] = true
  end
  for _, id in ipairs(told[1] and outcome.gone or {}) do
    ids[#ids + 1] = not was_told[kind_of(id)] and id or nil
  end
  if fixed[1] then
    note_fixed(job, fixed)
  end
  local standing = 0
  for _, entry in ipairs(told) do
    for _, edit in ipairs(job.edits) do
      standing = standing + (present[entry.id] and entry.path == edit.path and 1 or 0)
    end
  end
  local baseline = { fingerprint = outcome.fingerprint, ids = table.concat(ids), told = told, standing = standing }
  mewkit.state.set(key_of(job, agent), baseline)
  return baseline
end

return M
