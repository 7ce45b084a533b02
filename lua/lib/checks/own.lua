-- The project's own check commands: `options.commands` of pre-completion-check, whether or not that is on.
local among = require("lib.among")
local mewkit = require("mewkit")

local M = {}

local KEY = "check-commands"
-- In a compound command these only set the scene or show the result.
local TRIMMINGS = "cd pushd popd export set source . echo printf true exit tee tail head cat"

---`bash ci.sh` and `./ci.sh` are one command.
---@param command mewkit.Command
---@return string[]
local function words(command)
  local all = { command.program, table.unpack(command.args, 1, math.min(#command.args, 50)) }
  if among("sh bash", all[1]) and all[2] then
    table.remove(all, 1)
    all[1] = mewkit.path.name(all[1])
  end
  return all
end

---Whether a command starts with a part's words, in the directory that the part asks for.
---@param command mewkit.Command
---@param part mewkit.Command
---@param root string
---@return boolean
local function matches(command, part, root)
  local given, directory = words(command), part.cwd:sub(#root + 1)
  for index, word in ipairs(words(part)) do
    if (given[index] or ""):gsub("^%./", "") ~= word:gsub("^%./", "") then
      return false
    end
  end
  return (directory == "" or command.cwd:sub(-#directory) == directory)
    and not among(table.concat(given, " "), "--help")
end

---@param line string
---@param root string
---@return mewkit.Command[]
local function parts_of(line, root)
  local parts = {}
  for _, command in ipairs(mewkit.shell.parse(line, root).commands) do
    local filters = parts[1] and parts[#parts].status == "piped"
    if not (command.program == "" or filters or among(TRIMMINGS, command.program)) then
      table.insert(parts, command)
    end
  end
  return parts
end

---@param given any As the manifest has it.
---@return string[]? lines nil when it has the wrong shape.
local function as_lines(given)
  if type(given) == "string" then
    return { given }
  elseif type(given) ~= "table" then
    return nil
  end
  for index, line in pairs(given) do
    if type(index) ~= "number" or type(line) ~= "string" then
      return nil
    end
  end
  return given
end

---@return string[]
function M.lines()
  local options = mewkit.config.options("pre-completion-check")
  return as_lines(options and options.commands) or {}
end

---Refuses commands of the wrong shape. The others go to session state, where handlers that 0.1 ejected look.
---@param given any
function M.publish(given)
  local lines = as_lines(given or {})
  if not lines then
    error('options.commands must be a list of command lines, such as { "./ci.sh", "make smoke" }', 0)
  elseif table.concat(lines, "\n") ~= table.concat(mewkit.state.get(KEY) or {}, "\n") then
    mewkit.state.set(KEY, lines[1] and lines)
  end
end

---@param commands mewkit.Command[]
---@param root string
---@return table<mewkit.Command, checks.Kind> ends Each command that completes one of the project's.
function M.find(commands, root)
  local ends = {}
  for _, line in ipairs(commands[1] and M.lines() or {}) do
    local parts, wanted = parts_of(line, root), 1
    for _, command in ipairs(parts[1] and commands or {}) do
      local is_match = matches(command, parts[wanted], root)
      if is_match and wanted == #parts then
        ends[command], wanted = "test", 1
      elseif is_match and (command.status == "proven" or parts[wanted].status ~= "proven") then
        wanted = wanted + 1
      end
    end
  end
  return ends
end

return M
