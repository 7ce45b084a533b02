-- What a job found last time in this session, and so which errors are new and which are fixed.
local mewkit = require("mewkit")
local moves = require("lib.build.moves")
local pending = require("lib.build.pending")

local M = {}

local FIXED = "fixed-errors"
local BROKEN = "broken-jobs"
local MOST_TOLD = 20
local MOST_FIXED = 20
-- An id is a hash of the path and message, then a shorter one of the line's text. Line numbers move too easily.
local KIND_DIGITS, ID_DIGITS = 8, 11

---@class (exact) build.Told
---@field id string
---@field path? string
---@field line? integer
---@field message string
---@field twins? integer How many older errors have the same path and message.
---@field is_unsure? boolean
---@field is_old? boolean It was there before the first edit.
---@field is_hidden? boolean The last run did not show it.

---@class (exact) build.Baseline
---@field is_partial? boolean No run has yet got past an error that hides the others.
---@field fingerprint? string
---@field ids string The errors' ids, joined.
---@field old_ids? string The same, of those that were there before the first edit.
---@field told build.Told[] Reported, and not known to be fixed.
---@field standing integer How many of those were in the files that had just been edited.

---@param job build.Job
---@param agent? string
---@return string
local function key_of(job, agent)
  local first = job.file and mewkit.path.join(job.checkout, moves.first_path(job.checkout, job.edits[1].path))
  local key = first and job.checker.name .. ":" .. first or job.key
  return "checked:" .. mewkit.text.hash((agent or "") .. key):sub(1, 12)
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

---@param job build.Job
---@param found build.Error
---@return string
local function id_of(job, found)
  local path = found.path and moves.first_path(job.checkout, found.path) or ""
  local kind = mewkit.text.hash(path .. found.message:gsub("line %d+", ""):gsub(":%d+", ""))
  return kind_of(kind) .. mewkit.text.hash(found.source or ""):sub(1, ID_DIGITS - KIND_DIGITS)
end

---Pairs errors with earlier ones: first those on an unchanged line, then any with the same message.
---@param job build.Job
---@param errors build.Error[]
---@param before? build.Baseline
---@return build.Error[] new
---@return string[] gone Ids.
function M.compare(job, errors, before)
  local earlier, unmatched, new, gone = {}, {}, {}, {}
  for id in (before and before.ids or ""):gmatch(("."):rep(ID_DIGITS)) do
    earlier[id] = (earlier[id] or 0) + 1
  end
  for _, found in ipairs(errors) do
    found.id = id_of(job, found)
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
    if not table.remove(left[kind_of(found.id)] or {}) then
      table.insert(new, found)
    end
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
  mewkit.state.update(FIXED, function(list)
    list = list or {}
    for _, told in ipairs(fixed) do
      list[#list + 1] = { checker = job.checker.name, path = told.path or job.edits[1].path, message = told.message }
    end
    return table.move(list, math.max(1, #list - MOST_FIXED + 1), #list, 1, {})
  end)
end

---@param record build.Record
---@param is_broken boolean
local function note_broken(record, is_broken)
  local id = (record.agent or "") .. record.key
  if is_broken or M.broken()[id] then
    mewkit.state.update(BROKEN, function(broken)
      broken = broken or {}
      broken[id] = is_broken and record or nil
      return next(broken) and broken or nil
    end)
  end
end

---The errors that the agent was told of, and that then went away.
---@return { checker: string, path: string, message: string }[]
function M.fixed()
  return mewkit.state.get(FIXED) or {}
end

---@class (exact) build.Outcome
---@field fingerprint? string
---@field errors build.Error[]
---@field reported build.Error[]
---@field gone string[]
---@field old? build.Error[] At the first run, those that were there before the edit.
---@field is_partial boolean

---@param job build.Job
---@param agent? string
---@param before? build.Baseline
---@param outcome build.Outcome
---@return build.Baseline
function M.save(job, agent, before, outcome)
  local ids, counts, places, was_told, told, fixed = {}, {}, {}, {}, {}, {}
  local old_ids, has_new = before and before.old_ids, {}
  for _, found in ipairs(table.move(outcome.old or {}, 1, MOST_TOLD, 1, {})) do
    old_ids = (old_ids or "") .. id_of(job, found)
  end
  for index, found in ipairs(outcome.errors) do
    local kind = kind_of(found.id)
    ids[index], counts[kind], places[kind] = found.id, (counts[kind] or 0) + 1, found
    has_new[kind] = has_new[kind] or not (old_ids and old_ids:find(found.id, 1, true))
  end
  for _, found in ipairs(outcome.reported) do
    local kind = kind_of(found.id)
    if not was_told[kind] then
      was_told[kind] =
        { id = kind, path = found.path, line = found.line, twins = counts[kind], is_unsure = found.is_unsure }
      if #told < MOST_TOLD then
        was_told[kind].message = mewkit.text.one_line(mewkit.scrub(found.message), 200)
        table.insert(told, was_told[kind])
      end
    end
    was_told[kind].twins = was_told[kind].twins - 1
  end
  -- A syntax error hides all others. So while one of ours stands, an error that is missing may not be gone.
  local may_be_hidden = outcome.reported[1]
  for _, earlier in ipairs(before and before.told or {}) do
    earlier.is_hidden = (counts[earlier.id] or 0) <= (earlier.twins or 0) or nil
    earlier.line = counts[earlier.id] == 1 and places[earlier.id].line or nil
    earlier.path = (places[earlier.id] or earlier).path
    local list = (may_be_hidden or not earlier.is_hidden) and told or fixed
    if was_told[earlier.id] then
      was_told[earlier.id].twins = math.min(was_told[earlier.id].twins, earlier.twins or 0)
    elseif #list < MOST_TOLD then
      table.insert(list, earlier)
    end
    was_told[earlier.id] = was_told[earlier.id] or earlier
  end
  for _, id in ipairs(told[1] and outcome.gone or {}) do
    if not was_told[kind_of(id)] then
      table.insert(ids, id)
    end
  end
  if fixed[1] then
    note_fixed(job, fixed)
  end
  local edited, standing = {}, 0
  for _, edit in ipairs(job.edits) do
    edited[edit.path] = true
  end
  for _, entry in ipairs(told) do
    entry.is_old = has_new[entry.id] == false or nil
    standing = standing + (not entry.is_hidden and edited[entry.path] and 1 or 0)
  end
  local baseline = { fingerprint = outcome.fingerprint, ids = table.concat(ids), told = told, standing = standing }
  baseline.is_partial, baseline.old_ids = outcome.is_partial or nil, old_ids
  mewkit.state.set(key_of(job, agent), baseline)
  local record = { agent = agent, checker = job.checker.name, key = job.key, edits = pending.kept({ job.edits[1] }) }
  note_broken(record, told[1] ~= nil)
  return baseline
end

---The jobs whose last run left errors that were reported, by agent and key.
---@return table<string, build.Record>
function M.broken()
  return mewkit.state.get(BROKEN) or {}
end

---@param record build.Record A job that no longer exists.
function M.forget(record)
  note_broken(record, false)
end

---The errors of a job's last run that the session surely made, or found in a file that it edited.
---@param job build.Job
---@param agent? string
---@return build.Told[]
function M.standing(job, agent)
  local standing = {}
  for _, told in ipairs((M.get(job, agent) or { told = {} }).told) do
    if not (told.is_hidden or told.is_unsure) then
      table.insert(standing, told)
    end
  end
  return standing
end

return M
