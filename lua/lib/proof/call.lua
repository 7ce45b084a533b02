-- A tool call as a sequence of steps: which commands are checks, and which files each one edits.
local among = require("lib.among")
local files = require("lib.files")
local mewkit = require("mewkit")

local M = {}

---"check" is a build, a type check or a lint run.
---@alias proof.Kind "test"|"check"

---@class (exact) proof.Step
---@field command? mewkit.Command nil for an edit tool.
---@field kind? proof.Kind Set when the command is a check.
---@field is_void? boolean The check proves nothing, whatever its status.
---@field edits mewkit.Edit[] Only those to code.

-- Most commands are one of these, and need no look at the table of runners.
local EVERYDAY = "ls cat cd git gh grep rg find fd echo printf sed awk head tail wc sort uniq cut tr jq tee pwd mkdir "
  .. "rm cp mv touch chmod diff which curl sleep tree stat export set source true [ [[ apply_patch"
local FILTERS = "tee tail head grep egrep rg cat sort uniq cut tr wc jq"

---@param command mewkit.Command
---@return proof.Kind?
local function kind_of(command)
  local is_everyday = command.program == "" or among(EVERYDAY, command.program)
  return not is_everyday and require("lib.proof.recognise")(command) or nil
end

---Whether a command only filters what a check printed.
---@param command mewkit.Command
---@param previous? mewkit.Command The one before it, if that printed a check's output.
---@param line string
---@param last_writer table<string, proof.Step|false> false for a log.
---@return boolean
local function filters_output(command, previous, line, last_writer)
  if not among(FILTERS, command.program) or command.stdin then
    return false
  end
  for _, path in ipairs(command.reads) do
    if last_writer[path] ~= false then
      return false
    end
  end
  -- Under pipefail a status does not show the pipe.
  local is_piped = previous and (previous.status == "piped" or line:find("|&?%s*" .. command.program))
  return command.reads[1] ~= nil or is_piped ~= nil
end

---@param command mewkit.Command
---@return "away"|"back"|"either"|nil way Where it takes the working tree.
function M.moves_tree(command)
  local git = command.git
  if git and git.subcommand == "stash" then
    local verb = not (git.flags.m or git.flags.message) and git.operands[1] or "push"
    return among("pop apply branch", verb) and "back"
      or not among("list show drop clear create store", verb) and "away"
      or nil
  end
  local switches = git and among("checkout switch", git.subcommand) and not command.writes[1]
  return switches and git and not (git.flags.b or git.flags.B or git.flags.c or git.flags.C) and "either" or nil
end

---A check between `git stash` and `git stash pop`, or on a visit to a branch, did not see the edits.
---@param steps proof.Step[]
local function void_visits(steps)
  local left_at
  for at, step in ipairs(steps) do
    local way = M.moves_tree(step.command)
    if left_at and way and way ~= "away" then
      for between = left_at, at do
        steps[between].is_void = true
      end
      left_at = way == "either" and at or nil
    elseif way and way ~= "back" then
      left_at = left_at or at
    end
  end
end

---@param edit mewkit.Edit
---@return boolean
local function is_work(edit)
  return not (edit.kind == "delete" and files.is_leftover(edit.path)) and files.is_code(files.kind(edit))
end

---@param event mewkit.Event
---@return proof.Step[] steps In the order in which they happen.
function M.steps(event)
  local commands = event.command and mewkit.shell.parse(event.command).commands or {}
  local own_lines = commands[1] and mewkit.state.get("check-commands")
  local own = own_lines and require("lib.proof.own")(own_lines, commands, event.root) or {}
  ---@type proof.Step[], table<string, proof.Step|false>, proof.Step?
  local steps, last_writer, patcher = {}, {}, nil
  local prints_check = false
  for index, command in ipairs(commands) do
    local kind = kind_of(command) or own[command] and "test" or nil
    local step = { command = command, kind = kind, edits = { files.unseen_edit(event, command) } }
    steps[index], patcher = step, command.program:find("^apply_?patch$") and step or patcher
    local previous = prints_check and commands[index - 1] or nil
    prints_check = kind ~= nil or filters_output(command, previous, event.command or "", last_writer)
    for _, write in ipairs(command.writes) do
      -- What a check's output is saved in is a log, whatever its name.
      local is_log = prints_check or (write.kind == "delete" and last_writer[write.path] == false)
      last_writer[write.path] = not is_log and step
    end
  end
  void_visits(steps)
  steps[#steps + 1] = { edits = {} }
  for _, edit in ipairs(event.edits) do
    local step = last_writer[edit.file]
    edit = step and event.name == "PostToolUse" and require("lib.landed")(edit, event) or edit
    if step ~= false and is_work(edit) then
      table.insert((step or patcher or steps[#steps]).edits, edit)
    end
  end
  return steps
end

return M
