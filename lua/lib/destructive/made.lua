-- The files that this session has made outside the project. They are its own to delete or replace.
local mewkit = require("mewkit")
local places = require("lib.destructive.places")

local M = {}

-- In seconds. A call is seen before it runs; what changes long after that is someone else's work.
local LONGEST_CALL = 600

---@param file string
---@return string
local function key_of(file)
  return "made-outside:" .. mewkit.text.hash(mewkit.fs.realpath(file)):sub(1, 16)
end

---@param file string
---@return boolean
function M.is_own(file)
  local written, stat = mewkit.state.get(key_of(file)), mewkit.fs.stat(file)
  return written ~= nil and stat ~= nil and stat.kind == "file" and stat.modified < written + LONGEST_CALL
end

---@param event mewkit.Event
function M.note(event)
  -- What a move brings may have no other copy.
  local may_move = false
  for _, edit in ipairs(event.edits) do
    may_move = may_move or edit.kind == "delete"
  end
  for _, edit in ipairs(event.edits) do
    if not edit.checkout and edit.kind ~= "delete" and not places.is_disposable(event, edit.file) then
      local is_own = not may_move and (not mewkit.fs.exists(edit.file) or M.is_own(edit.file))
      mewkit.state.set(key_of(edit.file), is_own and mewkit.time.now() or nil)
    end
  end
end

return M
