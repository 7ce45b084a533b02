-- What git commands destroy: branches on a server, stashes, and uncommitted work.
local among = require("lib.among")
local mewkit = require("mewkit")
local places = require("lib.destructive.places")
local shared = require("lib.destructive.shared")
local unsaved = require("lib.destructive.unsaved")

local M = {}

---The git commands that the line runs before this one in the same directory, latest first.
---@param event mewkit.Event
---@param index integer
---@return mewkit.GitCall[]
local function earlier_calls(event, index)
  local calls = {}
  for at = index - 1, 1, -1 do
    local call = event.commands[at].git
    calls[#calls + 1] = call and call.cwd == event.commands[index].git.cwd and call or nil
  end
  return calls
end

---@param push mewkit.GitCall
---@param earlier mewkit.GitCall[]
---@return string
local function current_branch(push, earlier)
  for _, call in ipairs(earlier) do
    local flags = call.flags
    local name = flags.b or flags.B or flags.c or flags.C or flags.orphan or call.operands[1]
    if among("checkout switch", call.subcommand) and type(name) == "string" and #call.operands < 2 then
      if not mewkit.fs.exists(mewkit.path.join(call.cwd, name)) then
        return name
      end
    end
  end
  return (mewkit.git.read({ "rev-parse", "--abbrev-ref", "HEAD" }, { cwd = push.cwd }) or ""):match("%S*")
end

---@param push mewkit.GitCall
---@param earlier mewkit.GitCall[]
---@return string? branch
local function overwritten(push, earlier)
  local flags = push.flags
  local forces = flags.f or flags.force or flags["force-with-lease"] or flags.d or flags.delete
  if flags.mirror or flags.prune or (forces and (flags.all or flags.branches)) then
    return "every branch"
  end
  local specs = { table.unpack(push.operands, 2) }
  for _, spec in ipairs((specs[1] or flags.tags) and specs or { "HEAD" }) do
    if forces or spec:find("^[+:].") then
      local branch = spec:gsub("^%+", ""):match("[^:]*$"):gsub("^refs/heads/", "")
      if among("HEAD @", branch) or (branch:find("^[$`]") and not (flags.d or flags.delete)) then
        branch = current_branch(push, earlier)
      end
      if branch == "*" or shared.in_repository(branch, push.cwd) then
        return branch == "*" and "every branch" or "the branch " .. branch
      end
    end
  end
end

---A stash that the same line made or applied is no loss.
---@param call mewkit.GitCall
---@param earlier mewkit.GitCall[]
---@return boolean
local function drops_stash(call, earlier)
  for _, before in ipairs(call.operands[1] == "drop" and earlier or {}) do
    if before.subcommand == "stash" and among("apply push save", before.operands[1] or "push") then
      return false
    end
  end
  return among("drop clear", call.operands[1])
end

---The files whose uncommitted content the command discards, from `directory`.
---@param command mewkit.Command
---@return string[] files
---@return string directory
local function discarded(command)
  local call = assert(command.git)
  local name, flags, operands = call.subcommand, call.flags, call.operands
  local forced, paths = flags.f or flags.force or flags["discard-changes"], nil
  if name == "clean" then
    return unsaved.cleaned_by(command), call.cwd
  elseif name == "worktree" and operands[1] == "remove" and forced and operands[2] then
    local directory = mewkit.path.absolute(operands[2], call.cwd)
    return unsaved.uncommitted(directory), directory
  elseif name == "restore" and (not (flags.S or flags.staged) or flags.W or flags.worktree) then
    paths = operands
  elseif name == "rm" and forced and not flags.cached then
    paths = operands
  elseif name == "checkout" and not forced and not (flags.b or flags.B or flags.ours or flags.theirs) then
    -- A branch among the operands matches no file.
    paths = operands
  elseif (name == "reset" and flags.hard) or (name == "read-tree" and flags.reset and flags.u) then
    paths = { ":/" }
  elseif among("checkout switch checkout-index", name) and forced then
    paths = operands[1] and mewkit.fs.exists(mewkit.path.join(call.cwd, operands[#operands])) and operands or { ":/" }
  end
  if not paths or not paths[1] then
    return {}, call.cwd
  end
  local pathspecs = {}
  local top = paths[1] == ":/" and mewkit.git.read({ "rev-parse", "--show-toplevel" }, { cwd = call.cwd })
  local directory = top and top:match("[^\n]+") or call.cwd
  for _, path in ipairs(paths) do
    -- Files that another command names, as with `xargs`, may be any.
    table.insert(pathspecs, path:find("^%$%(") and "." or path)
  end
  return unsaved.changed(directory, pathspecs), directory
end

---Whether this command or a later one of the line removes the worktree that holds a directory.
---@param event mewkit.Event
---@param index integer
---@param directory string
---@return boolean
local function is_removed(event, index, directory)
  for at = index, #event.commands do
    local call = event.commands[at].git
    local named = call and call.subcommand == "worktree" and call.operands[1] == "remove" and call.operands[2]
    if call and named and mewkit.path.within(mewkit.path.absolute(named, call.cwd), directory) then
      return true
    end
  end
  return false
end

---@param event mewkit.Event
---@param command mewkit.Command
---@param index integer Its place in `event.commands`.
---@return destructive.Loss?
function M.loss(event, command, index)
  local call, earlier = assert(command.git), earlier_calls(event, index)
  if call.flags.n or call.flags["dry-run"] or call.flags.help or call.flags.h then
    return nil
  elseif call.subcommand == "push" then
    local branch = overwritten(call, earlier)
    return branch and { kind = "branch", what = branch }
  elseif not mewkit.fs.locate(call.cwd).checkout and places.is_scratch(event, call.cwd) then
    return nil
  elseif call.subcommand == "stash" then
    return drops_stash(call, earlier) and { kind = "stash", what = "git stash " .. call.operands[1] } or nil
  end
  for _, before in ipairs(call.subcommand ~= "clean" and earlier or {}) do
    if before.subcommand == "stash" and among("push save", before.operands[1] or "push") then
      return nil
    end
  end
  local files, directory = discarded(command)
  return unsaved.among_files(event, directory, files, is_removed(event, index, directory))
end

return M
