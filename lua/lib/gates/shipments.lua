-- The commits and pushes in a command line, each with what the line does before it.
local among = require("lib.among")
local files = require("lib.files.kind")
local mewkit = require("mewkit")
local rewrites_code = require("lib.files.formatters")
local shell_line = require("lib.files.shell-line")
local ships = require("lib.git.ships")

---@class mewkit.Shipment
---@field call mewkit.GitCall
---@field earlier mewkit.GitCall[]
---@field unsettled? string Code that the same line changes first, which no approval can cover.

---Whether a git command makes commits whose content cannot be told beforehand.
---@param git mewkit.GitCall
---@return boolean
local function commits_unseen(git)
  local resumes = among("rebase cherry-pick", git.subcommand) and git.flags.continue ~= nil
  return resumes or among("revert am", git.subcommand)
end

---Whether a command edits files in place, or applies a patch, without saying which.
---@param command mewkit.Command
---@return boolean
local function edits_unnamed(command)
  local flags, is_apply = command.flags, command.git and command.git.subcommand == "apply"
  if command.program == "patch" or is_apply then
    return not (command.writes[1] or flags["--check"] or flags["--dry-run"] or flags["--stat"] or flags["--numstat"])
  end
  return among("sed gsed perl ruby", command.program) and command.unnamed_writes[1] ~= nil
end

---What a command may do to the code, if a later commit in its line could not be checked for that.
---@param command mewkit.Command
---@return string?
local function changes_code(command)
  for _, write in ipairs(command.writes) do
    local place = mewkit.fs.locate(write.path)
    local is_code = files.is_code(files.kind(place)) and not files.is_litter(place.path)
    if is_code and (write.kind ~= "delete" or mewkit.fs.exists(write.path)) then
      return place.path
    end
  end
  local git = command.git
  if git then
    local unstashes = git.subcommand == "stash" and among("pop apply", git.operands[1])
    local stages = among("merge cherry-pick", git.subcommand)
      and (git.flags.squash or git.flags.n or git.flags["no-commit"])
    local rewinds = git.subcommand == "reset" and git.flags.soft
    if unstashes or stages or rewinds or commits_unseen(git) then
      return ("what `git %s` brings in"):format(git.subcommand)
    end
  end
  if (not git and rewrites_code(command)) or edits_unnamed(command) then
    return ("what `%s` rewrites"):format(mewkit.text.one_line(command.program, 40))
  end
end

---The line's commands, with `$TMPDIR` filled in: a scratch repository there is not the project's.
---@param event mewkit.Event
---@return mewkit.Command[]
local function commands_of(event)
  if not (event.command or ""):find("%${?TMPDIR") then
    return event.commands
  end
  local directory = shell_line({ mewkit.env.get("TMPDIR") or "" })
  return mewkit.shell.parse(("TMPDIR=%s\n%s"):format(directory, event.command), event.cwd).commands
end

---@param event mewkit.Event
---@return mewkit.Shipment[]
return function(event)
  local shipments, earlier, unsettled, has_new_commits, examined = {}, {}, nil, false, 0
  local commands = commands_of(event)
  for index, command in ipairs(commands) do
    local call = command.git
    if call and ships(call) then
      for before = examined + 1, index - 1 do
        unsettled, examined = changes_code(commands[before]) or unsettled, before
      end
      local shipment = { call = call, earlier = table.move(earlier, 1, #earlier, 1, {}) }
      -- A push sends no change that was only made on disk.
      if call.subcommand ~= "push" or has_new_commits then
        shipment.unsettled = unsettled
      end
      table.insert(shipments, shipment)
    end
    if call then
      table.insert(earlier, call)
      has_new_commits = has_new_commits or commits_unseen(call)
    end
  end
  return shipments
end
