-- Errors and failed checks that are older than the session's first edit. Each is brought up once in each place.
local failures = require("lib.checks.failures")
local mewkit = require("mewkit")

local M = {}

local KEY = "raised-errors"

---@alias checks.Place "stop"|"user"|"ship"

---@param found checks.Error
---@param place checks.Place
---@return string
local function name_of(found, place)
  return mewkit.text.hash(place .. found.path .. found.message:gsub("%d+", "")):sub(1, 12)
end

---Notes that the old ones have been brought up.
---@param errors checks.Error[]
---@param place checks.Place
---@return boolean saved
function M.raise(errors, place)
  local is_saved = failures.raise(place)
  for _, found in ipairs(errors) do
    if found.is_old then
      is_saved = mewkit.state.update(KEY, function(raised)
        raised = raised or {}
        raised[name_of(found, place)] = true
        return raised
      end) ~= nil and is_saved
    end
  end
  return is_saved
end

---All but the old ones that have been brought up there.
---@param state checks.State
---@param place checks.Place
---@return checks.Error[]
---@return checks.Failure[]
function M.due(state, place)
  local due, raised = {}, state.errors[1] and mewkit.state.get(KEY) or {}
  for _, found in ipairs(state.errors) do
    due[#due + 1] = not (found.is_old and raised[name_of(found, place)]) and found or nil
  end
  return due, failures.due(state.failures, place)
end

---@param state checks.State
---@return boolean are_all Nothing is broken that the session may have broken.
function M.are_all(state)
  for _, found in ipairs(state.errors) do
    if not found.is_old then
      return false
    end
  end
  return not failures.has_new(state.failures)
end

return M
