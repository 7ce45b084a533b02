-- After `mv a b` has renamed a directory, the line reads as if it had put `a` inside `b`. This corrects that edit.
local among = require("lib.among")
local mewkit = require("mewkit")

---@param edit mewkit.Edit Of a shell command that has run.
---@param event mewkit.Event
---@return mewkit.Edit
return function(edit, event)
  if edit.kind ~= "write" or not event.command or mewkit.fs.exists(edit.file) then
    return edit
  end
  local parent, name = edit.file:match("^(.*)/(.*)$")
  for _, command in ipairs(mewkit.shell.parse(event.command).commands) do
    local copies = among("mv cp", command.git and command.git.subcommand or command.program)
    for _, write in ipairs(copies and command.writes or {}) do
      local source = write.path == edit.file and (command.args[#command.args - 1] or ""):match("([^/]*)/*$")
      if source == name and mewkit.fs.exists(parent) then
        local place = mewkit.fs.locate(parent)
        return { path = place.path, file = place.file, checkout = place.checkout, kind = "write" }
      end
    end
  end
  return edit
end
