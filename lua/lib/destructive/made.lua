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

---`content` is what the call types, on top of `original`. In a patch's move, that is the last copy of another file.
---@param edit mewkit.Edit
---@return boolean
local function is_typed(edit)
  if not mewkit.fs.exists(edit.file) then
    return (edit.original or "") == ""
  end
  return M.is_own(edit.file) and mewkit.text.hash(edit.original or "") == mewkit.fs.hash(edit.file)
end

---Call it once the call has been judged, since that goes by what the files held before.
---@param event mewkit.Event
function M.note(event)
  for _, edit in ipairs(event.edits) do
    local is_outside = not edit.checkout and not places.is_disposable(event, edit.file)
    if is_outside and edit.content and is_typed(edit) then
      mewkit.state.set(key_of(edit.file), mewkit.text.hash(edit.content))
    end
  end
end

return M
