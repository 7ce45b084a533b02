-- A tool call as a sequence of steps: which commands are checks, and which files each one edits.
local among = require("lib.among")
local files = require("lib.files.kind")
local is_by_product = require("lib.files.by-product")
local mewkit = require("mewkit")
local own = require("lib.checks.own")
local recognise = require("lib.checks.recognise")
local rewrites_code = require("lib.files.formatters")

local M = {}

---"check" is a build, a type check or a lint run.
---@alias checks.Kind "test"|"check"

---@class (exact) checks.Step
---@field command? mewkit.Command nil for an edit tool.
---@field kind? checks.Kind Set when the command is a check.
---@field is_void? boolean The check says nothing of the edits, whatever its status.
---@field only_formats? boolean It changes the layout of code, and not its meaning.
---@field moves_tree? "away"|"back"|"either" It stashes, brings a stash back, or switches branch.
---@field edits mewkit.Edit[] Only those to code.

local FILTERS = "tee tail head grep egrep rg cat sort uniq cut tr wc jq"
-- These change no file but those that they name.
local PLAIN = FILTERS
  .. " echo printf ls cd pwd true test [ sleep exit set export mkdir diff git gh rm cp mv touch chmod"
-- No test, build or linter says anything of these.
local BEYOND_CHECKS = ".gitignore .gitattributes .gitkeep .editorconfig .mailmap CODEOWNERS"

---Whether a command only filters what a check printed.
---@param command mewkit.Command
---@param previous? mewkit.Command The one before it, if that printed a check's output.
---@param line string
---@param last_writer table<string, checks.Step|false> false for a log.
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
local function moves_tree(command)
  local git = command.git
  if git and git.subcommand == "stash" then
    local verb = git.operands[1]
    if git.flags.m or git.flags.message then
      return "away"
    elseif among("pop apply branch", verb) then
      return "back"
    elseif not among("list show drop clear create store", verb) then
      return "away"
    end
  elseif git and among("checkout switch", git.subcommand) then
    if not (command.writes[1] or git.flags.b or git.flags.B or git.flags.c or git.flags.C) then
      return "either"
    end
  end
end

---A check between `git stash` and `git stash pop`, or on a visit to a branch, did not see the edits.
---@param steps checks.Step[]
local function void_visits(steps)
  local left_at
  for at, step in ipairs(steps) do
    local way = step.moves_tree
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

---@param event mewkit.Event
---@param edit mewkit.Edit
---@return boolean
local function is_work(event, edit)
  local is_cleaning = edit.kind == "delete" and files.is_leftover(edit.path)
  return not (is_cleaning or among(BEYOND_CHECKS, mewkit.path.name(edit.path)))
    and files.is_code(files.kind(edit))
    and not is_by_product(event, edit)
end

---A fixer rewrites code too, but may change what it does.
---@param command mewkit.Command
---@return boolean
local function only_formats(command)
  local words = command.program .. " " .. table.concat(command.args, " ")
  return not (
      among("rubocop autoflake", command.program)
      or words:find("%f[%a]fix%f[%A]")
      or words:find("--unsafe", 1, true)
    ) and rewrites_code(command)
end

---Whether a command may have changed files that it does not name.
---@param step checks.Step
---@return boolean
local function writes_unnamed(step)
  local command = assert(step.command)
  local is_understood = among(PLAIN, command.program) and not command.unnamed_writes[1]
  local applies_patch = command.git and among("apply am", command.git.subcommand)
  return not step.kind and (applies_patch or not is_understood)
end

---@param event mewkit.Event
---@return checks.Step[] steps In the order in which they happen.
function M.steps(event)
  local commands = event.commands
  local own_checks = own.find(commands, event.root)
  ---@type checks.Step[], table<string, checks.Step|false>, checks.Step?
  local steps, last_writer, last_script = {}, {}, nil
  local prints_check = false
  for index, command in ipairs(commands) do
    local kind = recognise(command) or own_checks[command]
    local step = { command = command, kind = kind, moves_tree = moves_tree(command), edits = {} }
    local previous = prints_check and commands[index - 1] or nil
    steps[index], step.only_formats = step, event.edits[1] and not kind and only_formats(command)
    prints_check = kind ~= nil or filters_output(command, previous, event.command or "", last_writer)
    for _, write in ipairs(command.writes) do
      -- What a check's output is saved in is a log, whatever its name.
      local is_log = prints_check or (write.kind == "delete" and last_writer[write.path] == false)
      last_writer[write.path] = step.only_formats and (last_writer[write.path] or last_script) or not is_log and step
      -- `mv a b` reads as a write of `b/a` once `b` exists.
      if among("mv cp", command.program) and write.kind == "write" and not mewkit.fs.exists(write.path) then
        last_writer[mewkit.path.parent(write.path) or ""] = step
      end
    end
    -- What another command may have written is not put down to a formatter.
    if event.edits[1] and writes_unnamed(step) and not (step.only_formats and last_script) then
      last_script = step
    end
  end
  void_visits(steps)
  if not commands[1] then
    last_script = { edits = {} }
    steps[1] = last_script
  end
  for _, edit in ipairs(event.edits) do
    -- A command may name the directory that the file is in. What a check or git wrote by itself belongs to no step.
    local step, path = nil, edit.file --[[@as string?]]
    while path and step == nil do
      step, path = last_writer[path], mewkit.path.parent(path)
    end
    step = step == nil and last_script or step
    if step and is_work(event, edit) then
      table.insert(step.edits, edit)
    end
  end
  return steps
end

---The changes that first show between calls. Some program made them, as a command does.
---@param event mewkit.Event
---@return mewkit.Edit[]
function M.late_edits(event)
  local by_program, edits = setmetatable({ command = "" }, { __index = event }), {}
  for _, edit in ipairs(event.edits) do
    edits[#edits + 1] = is_work(by_program, edit) and edit or nil
  end
  return edits
end

return M
