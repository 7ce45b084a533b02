-- The files outside the project that hold just what this session typed into them. They are its own to delete or replace.
local mewkit = require("mewkit")
local places = require("lib.destructive.places")

local M = {}

---@param file string
---@return string
local function key_of(file)
  return "made-outside:" .. mewkit.text.hash(mewkit.fs.realpath(file)):sub(1, 16)
end

---@param file string
---@return boolean
function M.is_own(file)
  local typed = mewkit.state.get(key_of(file))
  return typed ~= nil and typed == mewkit.fs.hash(file)
end

---Call it once the call has been judged, since that goes by what the files held before.
---@param event mewkit.Event
function M.note(event)
  -- What comes from another file may be the last copy of it.
  local may_copy = event.reads[1] ~= nil
  for _, edit in ipairs(event.edits) do
    may_copy = may_copy or edit.kind == "delete"
  end
  for _, edit in ipairs(may_copy and {} or event.edits) do
    local is_outside = not edit.checkout and not places.is_disposable(event, edit.file)
    if is_outside and edit.content and (not mewkit.fs.exists(edit.file) or M.is_own(edit.file)) then
      mewkit.state.set(key_of(edit.file), mewkit.text.hash(edit.content))
    end
  end
end

return M
