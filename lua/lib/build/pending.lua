-- The session's checks that are still running, and what remains to be said of finished ones.
local mewkit = require("mewkit")

local M = {}

local CHECKS, NOTES = "pending-checks", "pending-check-notes"
local MOST_EDITS, MOST_WITH_TEXT = 50, 5
local LONGEST_TEXT = 2000

---Enough to make a job again.
---@class build.Record
---@field agent? string
---@field checker string
---@field key string
---@field edits mewkit.Edit[]

---@class (exact) build.Pending: build.Record
---@field queue string
---@field tag string Comes back with the run's outcome.
---@field fingerprint? string

---@return boolean
function M.has_any()
  return (mewkit.state.get(CHECKS) or mewkit.state.get(NOTES)) ~= nil
end

---@return table<string, build.Pending>
function M.all()
  return mewkit.state.get(CHECKS) or {}
end

---@param key string A job's.
---@param agent? string
---@return build.Pending?
function M.get(key, agent)
  return M.all()[(agent or "") .. key]
end

---@param name string
---@param key string
---@param value any
local function put(name, key, value)
  mewkit.state.update(name, function(map)
    map = map or {}
    map[key] = value
    return next(map) and map or nil
  end)
end

---@param text? string
---@return string?
local function shortened(text)
  return text and mewkit.scrub(text:sub(1, LONGEST_TEXT))
end

---The newest edits, with enough of their text to tell which errors they explain.
---@param edits build.Edit[]
---@param with_text? boolean
---@return mewkit.Edit[]
function M.kept(edits, with_text)
  local kept, seen = {}, {}
  for index, edit in ipairs(edits) do
    local has_text = with_text and index <= MOST_WITH_TEXT
    if #kept < MOST_EDITS and (has_text or not seen[edit.file]) then
      local copy = { path = edit.path, file = edit.file, checkout = edit.checkout, kind = edit.kind }
      copy.is_move = edit.is_move
      if has_text then
        copy.added, copy.removed = shortened(edit.added), shortened(edit.removed)
      end
      kept[#kept + 1], seen[edit.file] = copy, true
    end
  end
  return kept
end

---@param record build.Pending
function M.save(record)
  put(CHECKS, (record.agent or "") .. record.key, record)
end

---@param key string
---@param agent? string
function M.drop(key, agent)
  if M.get(key, agent) then
    put(CHECKS, (agent or "") .. key, nil)
  end
end

---@param text string For the agent's next event.
---@param agent? string
function M.leave_notes(text, agent)
  if text ~= "" then
    put(NOTES, agent or "", text)
  end
end

---@param agent? string
---@return string?
function M.take_notes(agent)
  local text = (mewkit.state.get(NOTES) or {})[agent or ""]
  if text then
    put(NOTES, agent or "", nil)
  end
  return text
end

return M
