-- How often broken work has been sent back from a stop.
local content = require("lib.checks.content")
local mewkit = require("mewkit")

local M = {}

local KEY = "broken-stops"

---@class (exact) checks.Stops
---@field blocks integer
---@field told? integer How many edits there had been when the user was told.
---@field asked? integer How many there had been at the user's latest request.

---@return checks.Stops
local function get()
  return mewkit.state.get(KEY) or { blocks = 0 }
end

---@return integer attempt The number that a block would have now.
---@return boolean is_told The user knows, and nothing has been edited since.
---@return boolean is_earlier This turn has edited nothing.
function M.now()
  local stops, edits = get(), content.edits()
  return stops.blocks + 1, stops.told == edits, edits > 0 and stops.asked == edits
end

---@param attempt integer
---@return boolean saved
function M.note_block(attempt)
  return mewkit.state.set(KEY, { blocks = attempt }) ~= nil
end

function M.note_told()
  mewkit.state.set(KEY, { blocks = 0, told = content.edits() })
end

function M.note_new_turn()
  if content.edits() > 0 then
    mewkit.state.set(KEY, { blocks = 0, told = get().told, asked = content.edits() })
  end
end

return M
