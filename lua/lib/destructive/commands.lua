-- Judges a command by its rows in `programs`.
local among = require("lib.among")
local elsewhere = require("lib.destructive.elsewhere")
local places = require("lib.destructive.places")
local programs = require("lib.destructive.programs")
local queries = require("lib.destructive.queries")

local M = {}

local REHEARSAL = "--help -help --version --dry-run --dry-run=client --dry-run=server --dry-run=true --dryrun "
  .. "--dry_run --preview-only --pretend --what-if -whatif --generate-cli-skeleton"
-- After one of these subcommands, other words are only its subject.
local READING = "list ls get describe show log grep can-i explain view commit"
local MAX_DEPTH = 4

---@param choices string
---@param args string[]
---@param from integer
---@return integer? index Of the first argument that is one of the choices.
local function position(choices, args, from)
  for index = from, #args do
    local arg = args[index]
    for choice in choices:gmatch("[^|]+") do
      local head, tail = choice:match("^(.-)%*(.*)$")
      if arg == choice or (head and arg:sub(1, #head) == head and arg:sub(#arg - #tail + 1) == tail) then
        return index
      elseif head == "" and tail:sub(-1) == "*" and arg:find(tail:sub(1, -2), 1, true) then
        return index
      end
    end
  end
end

---@param form string
---@param args string[]
---@return boolean
local function fits(form, args)
  local from = 1
  for negation, choices in form:gmatch("(!?)(%S+)") do
    local anywhere = negation ~= "" or choices:find("^%-")
    local found = position(choices, args, anywhere and 1 or from)
    if (found ~= nil) == (negation ~= "") then
      return false
    end
    from = (found and not anywhere) and found + 1 or from
  end
  return true
end

---@param row string[]
---@param args string[]
---@return boolean
local function fits_any(row, args)
  for index = 3, #row do
    if fits(row[index], args) then
      return true
    end
  end
  return false
end

---@param command mewkit.Command
---@param line mewkit.Command[]
---@return boolean
local function follows_listing(command, line)
  local is_listed = false
  for _, earlier in ipairs(line) do
    if earlier == command then
      break
    elseif earlier.program == command.program and earlier.flags["-l"] then
      -- A list that is only shown is not what the replacement is made from.
      is_listed = is_listed or earlier.status == "piped" or earlier.writes[1] ~= nil
    end
  end
  return is_listed
end

---@param event mewkit.Event
---@param command mewkit.Command
---@param line mewkit.Command[] The commands that it stands among.
---@param depth integer
---@return string? kind
local function kind_of(event, command, line, depth)
  for _, redirect in ipairs(command.redirects) do
    if redirect.operator:find(">") and position(programs.DISK, { redirect.target }, 1) then
      return "machine"
    end
  end
  local args = {}
  for index, arg in ipairs(command.args) do
    args[index] = arg:lower()
    if among(REHEARSAL, args[index]) or (arg == "help" and (index == 1 or command.program == "aws")) then
      return nil
    end
  end
  for index, arg in ipairs(args) do
    if among(READING, arg) and not (args[index - 1] or ""):find("^%-") then
      args = { table.unpack(args, 1, index) }
      break
    end
  end
  for _, row in ipairs(args[#args] ~= "-h" and programs.of(command.program) or {}) do
    local kind = row[2]
    if kind == "runner" then
      local started = depth < MAX_DEPTH and elsewhere.commands(command) or {}
      for _, inner in ipairs(started) do
        local lost = kind_of(event, inner, started, depth + 1) or (elsewhere.deletes(command, inner) and "service")
        if lost and not (lost == "database" and queries.is_for_tests(event, command)) then
          return lost
        end
      end
    elseif kind == "launcher" then
      local at = command.args[1] == "run" and 2 or 1
      local inner = { program = command.args[at] or "", args = table.move(command.args, at + 1, #command.args, 1, {}) }
      local lost = depth < MAX_DEPTH and kind_of(event, setmetatable(inner, { __index = command }), {}, depth + 1)
      if lost then
        return lost
      end
    elseif kind == "request" then
      return elsewhere.requests_deletion(command) and "service" or nil
    elseif kind == "replacement" then
      return fits_any(row, args) and not follows_listing(command, line) and kind or nil
    elseif kind == "query" and queries.are_run_by(command) or fits_any(row, args) then
      if kind ~= "query" and kind ~= "database" then
        return kind
      elseif not queries.is_for_tests(event, command) then
        return "database"
      end
    end
  end
end

---@param event mewkit.Event
---@param command mewkit.Command
---@return destructive.Loss?
function M.loss(event, command)
  local kind = kind_of(event, command, event.commands, 0)
  if kind and not (command.git and places.is_scratch(event, command.git.cwd)) then
    return { kind = kind, what = command.program .. " " .. table.concat(command.args, " ") }
  end
end

return M
