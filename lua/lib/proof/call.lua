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
---@field edits mewkit.Edit[] Only those to code.

-- Most commands are one of these, and need no look at the table of runners.
local EVERYDAY = "ls cat cd git gh grep rg find fd echo printf sed awk head tail wc sort uniq cut tr jq tee pwd mkdir "
  .. "rm cp mv touch chmod diff which curl sleep tree stat export set source true [ [[ apply_patch"
local FILTERS = "tee tail head grep"

---Whether a command starts with the words of one of the project's own.
---@param command mewkit.Command
---@param own mewkit.Command
---@return boolean
local function starts_with(command, own)
  -- `bash ci.sh` and `./ci.sh` are one command.
  local function words(some)
    local all = { some.program, table.unpack(some.args, 1, math.min(#some.args, 50)) }
    if among("sh bash", all[1]) and all[2] then
      table.remove(all, 1)
      all[1] = all[1]:match("[^/]*$")
    end
    return all
  end
  local given = words(command)
  for index, word in ipairs(words(own)) do
    if (given[index] or ""):gsub("^%./", "") ~= word:gsub("^%./", "") then
      return false
    end
  end
  return not among(table.concat(given, " "), "--help")
end

---@param event mewkit.Event
---@return mewkit.Command[]
local function own_commands(event)
  local own = {}
  for _, line in ipairs(mewkit.state.get("check-commands") or {}) do
    local commands = mewkit.shell.parse(line, event.root).commands
    own[#own + 1] = commands[#commands]
  end
  return own
end

---@param command mewkit.Command
---@param own mewkit.Command[]
---@return proof.Kind?
local function kind_of(command, own)
  local is_everyday = command.program == "" or among(EVERYDAY, command.program)
  local kind = not is_everyday and require("lib.proof.recognise")(command.program, command.args) or nil
  for _, candidate in ipairs(own) do
    kind = kind or (starts_with(command, candidate) and "test" or nil)
  end
  return kind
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
  local own = #commands > 0 and own_commands(event) or {}
  ---@type proof.Step[], table<string, proof.Step|false>, proof.Step?
  local steps, last_writer, patcher = {}, {}, nil
  local follows_check = false
  for index, command in ipairs(commands) do
    local step = { command = command, kind = kind_of(command, own), edits = { files.unseen_edit(event, command) } }
    steps[index], patcher = step, command.program:find("^apply_?patch$") and step or patcher
    follows_check = step.kind ~= nil or (follows_check and (command.program == "" or among(FILTERS, command.program)))
    for _, write in ipairs(command.writes) do
      -- What a check's output is saved in is a log, whatever its name.
      local is_log = follows_check or (write.kind == "delete" and last_writer[write.path] == false)
      last_writer[write.path] = not is_log and step
    end
  end
  steps[#steps + 1] = { edits = {} }
  for _, edit in ipairs(event.edits) do
    if last_writer[edit.file] ~= false and is_work(edit) then
      table.insert((last_writer[edit.file] or patcher or steps[#steps]).edits, edit)
    end
  end
  return steps
end

return M
