-- Reads a runner's arguments: where its operands are, and whether an option keeps it from checking.
local among = require("lib.among")

local M = {}

-- These hold even after `--`, where they go to whatever the runner starts.
local NEVER = "-h -help --help --version --dry-run --list --init --watch --watchAll --watch-all --exit-zero "
  .. "--collect-only --listTests --showConfig --show-config"
local NEVER_PREFIXES = "--list- --help- -print-"

---@param runner checks.Runner
---@param arg string
---@return boolean
local function takes_value(runner, arg)
  if runner.switches and arg:find("^%-[^=]+$") then
    return not (among(runner.switches, arg) or arg:find("^%-[dit]+$"))
  end
  return among(runner.valued, arg)
end

---@param runner checks.Runner
---@param args string[]
---@param from integer
---@return integer? position Of the next word that is neither an option nor its value.
function M.next_operand(runner, args, from)
  while args[from] and args[from]:find("^[-+]") do
    from = from + (args[from] ~= "--" and takes_value(runner, args[from]) and 2 or 1)
  end
  return args[from] and from
end

---@param runner checks.Runner
---@param args string[]
---@return integer[] positions Of the operands, up to any `--`.
function M.operands(runner, args)
  local found, at = {}, 1
  while args[at] and args[at] ~= "--" do
    if among(runner.valued, args[at]) or (#found == 0 and among(runner.skip_two, args[at])) then
      at = at + 1
    elseif not (args[at]:find("^[-+]") or args[at]:find("=", 1, true) or args[at]:find("^%d+$")) then
      if #found > 0 or not among(runner.skip, args[at]) then
        table.insert(found, at)
      end
    end
    at = at + 1
  end
  return found
end

---@param args string[]
---@param at integer
---@return string? name Without its value; nil when that switches it off.
local function option_at(args, at)
  local name, value = args[at]:match("^(%-[%w-]+)=(.*)")
  if among("false 0", value) or args[at + 1] == "false" then
    return nil
  end
  return name or args[at]
end

---Whether the words are a plea for help, a list or a dry run, to any program.
---@param args string[]
---@return boolean
function M.only_ask(args)
  for at = 1, #args do
    local option = args[at]:find("^%-") and option_at(args, at)
    if option and (among(NEVER, option) or among(NEVER_PREFIXES, option:match("^%-+%a+%-"))) then
      return true
    end
  end
  return among("help version", args[1])
end

---Whether one of the runner's own words, up to `last`, is in its `unless`.
---@param runner checks.Runner
---@param args string[]
---@param last integer
---@return boolean
function M.turn_off(runner, args, last)
  for at = 1, runner.unless and last or 0 do
    if args[at] == "--" then
      break
    elseif among(runner.unless, args[at]) or among(runner.unless, option_at(args, at)) then
      return true
    end
    for letter in (runner.clusters and args[at]:match("^%-(%a+)") or ""):gmatch(".") do
      if among(runner.unless, "-" .. letter) then
        return true
      elseif among(runner.valued, "-" .. letter) then
        break
      end
    end
  end
  return #args == 1 and runner.is == "check" and among("-v -V -version", args[1])
end

return M
