-- Finds the project's own check commands, `options.commands`, in a line.
local among = require("lib.among")
local mewkit = require("mewkit")

-- In a compound command these only set the scene or show the result.
local TRIMMINGS = "cd pushd popd export set source . echo printf true exit tee tail head cat"

---`bash ci.sh` and `./ci.sh` are one command.
---@param command mewkit.Command
---@return string[]
local function words(command)
  local all = { command.program, table.unpack(command.args, 1, math.min(#command.args, 50)) }
  if among("sh bash", all[1]) and all[2] then
    table.remove(all, 1)
    all[1] = all[1]:match("[^/]*$")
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
    parts[#parts + 1] = not (command.program == "" or filters or among(TRIMMINGS, command.program)) and command or nil
  end
  return parts
end

---@param lines string[] The project's commands.
---@param commands mewkit.Command[]
---@param root string
---@return table<mewkit.Command, true> ends Each command that completes one of them.
return function(lines, commands, root)
  local ends = {}
  for _, line in ipairs(lines) do
    local parts, wanted = parts_of(line, root), 1
    for _, command in ipairs(parts[1] and commands or {}) do
      local is_match = matches(command, parts[wanted], root)
      if is_match and wanted == #parts then
        ends[command], wanted = true, 1
      elseif is_match and (command.status == "proven" or parts[wanted].status ~= "proven") then
        wanted = wanted + 1
      end
    end
  end
  return ends
end
