-- Tells what a program left behind, such as a binary, a report or a lock file, from work on the code.
local files = require("lib.files.kind")
local mewkit = require("mewkit")

local LOCK_FILES = "**/{*.lock,*-lock.{json,yaml},go.sum}"

---@param event mewkit.Event
---@param edit mewkit.Edit
---@return boolean
local function is_named(event, edit)
  for _, command in ipairs(event.commands) do
    for _, write in ipairs(command.writes) do
      if write.path == edit.file then
        return true
      end
    end
    if command.program:find("^apply_?patch$") then
      return true
    end
  end
  return not event.command
end

---@param event mewkit.Event
---@param edit mewkit.Edit
---@return boolean
return function(event, edit)
  if is_named(event, edit) or files.is_program(edit.path) then
    return false
  elseif files.is_litter(edit.path) or mewkit.glob.match(LOCK_FILES, edit.path) then
    return true
  end
  -- A patch or a rename may name a directory, which is work too.
  return not edit.original and (mewkit.fs.stat(edit.file) or {}).kind ~= "directory"
end
