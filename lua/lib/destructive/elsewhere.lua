-- What a command has done on another machine or in a container: `ssh`, `docker exec`, an HTTP request.
local among = require("lib.among")
local mewkit = require("mewkit")
local places = require("lib.destructive.places")
local programs = require("lib.destructive.programs")
local shell_line = require("lib.files.shell-line")

local M = {}

local STARTS = "exec run ssh"
local ALSO_FOLLOWED = "sh bash sudo env bundle npx rm find"
-- Each word that could be the program costs a parse.
local MAX_STARTS = 6

---The commands that a runner may start. Which of its options take a value is unknown, so every likely start is tried.
---@param runner mewkit.Command
---@return mewkit.Command[]
function M.commands(runner)
  local args, found, starts, has_begun = runner.args, {}, 0, runner.program == "ssh"
  for index, arg in ipairs(args) do
    local name, line = mewkit.path.name(arg), nil
    if has_begun and arg:find("%s") and (index == #args or runner.program == "ssh") and starts == 0 then
      line = arg
    elseif has_begun and name and (programs.of(name) or among(ALSO_FOLLOWED, name)) then
      line = shell_line(args, index)
    end
    if line and starts < MAX_STARTS then
      starts = starts + 1
      for _, command in ipairs(mewkit.shell.parse(line, "/").commands) do
        command.stdin = command.stdin or runner.stdin
        found[#found + 1] = command
      end
    end
    has_begun = has_begun or among(STARTS, arg)
  end
  if runner.program == "ssh" and runner.stdin and #found == 0 then
    return mewkit.shell.parse(runner.stdin, "/").commands
  end
  return found
end

---Whether a directory tree goes on another machine. A container's own files come back with its image.
---@param runner mewkit.Command
---@param inner mewkit.Command
---@return boolean
function M.deletes(runner, inner)
  if runner.program ~= "ssh" or not (inner.flags["-r"] or inner.flags["-R"] or inner.flags["--recursive"]) then
    return false
  end
  for _, write in ipairs(inner.program == "rm" and inner.writes or {}) do
    if write.kind == "delete" and not places.is_generated(write.path) and not write.path:find("/tmp/") then
      return true
    end
  end
  return false
end

---@param host string
---@return boolean
local function is_local(host)
  return not host:find("%.")
    or host:find("^127%.") ~= nil
    or among("localhost test local", host:match("%w+$"))
    or host == "0.0.0.0"
end

---@param command mewkit.Command
---@return boolean
function M.requests_deletion(command)
  local deletes, aimed = false, false
  for _, arg in ipairs(command.args) do
    deletes = deletes or among("delete -xdelete --request=delete --method=delete", arg:lower())
    if command.program == "gh" then
      aimed = aimed or arg:gsub("^https://[^/]+", ""):find("^/?repos/[^/]+/[^/]+$") ~= nil
    else
      local host = arg:gsub("//[^/]*@", "//"):match("^https?://([^/:]+)")
      aimed = aimed or (host ~= nil and not is_local(host))
    end
  end
  return deletes and aimed
end

return M
