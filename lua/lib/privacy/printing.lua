-- The commands that plainly print a known secret's value.
local among = require("lib.among")
local has_any = require("lib.files.has-any")
local mewkit = require("mewkit")

local M = {}

local PRINTERS = "echo printf env printenv set export declare"
local SEARCHES = "grep egrep fgrep rg"
-- After a pipe, these pass on the lines that they are given.
local PASS_ON = "cat sort uniq head tail tee less more base64"
-- With these, a search shows no lines or picks its files.
local NARROWING = { "^%-%a*[lLcqo]%a*$", "^%-%-files", "^%-%-count", "^%-%-include", "^%-%-exclude=", "^%-[gt]$" }

---@param command mewkit.Command
---@return string[]
local function operands(command)
  local found = {}
  for _, arg in ipairs(command.args) do
    found[#found + 1] = not arg:find("^%-") and arg or nil
  end
  return found
end

---Whether a search would show the line that sets a name.
---@param command mewkit.Command
---@param name string
---@return boolean
local function finds(command, name)
  for _, arg in ipairs(command.args) do
    if has_any(arg, NARROWING) then
      return false
    end
  end
  local fold = command.flags["-i"] and string.lower or tostring
  for word in fold(operands(command)[1] or ""):gmatch("[^|\\^()]+") do
    if (fold(name) .. "="):find(word, 1, true) then
      return not command.flags["-v"]
    end
  end
  return command.flags["-v"] ~= nil
end

---@param command mewkit.Command
---@param secret mewkit.KnownSecret
---@return boolean
local function searches_file(command, secret)
  local flags, places = command.flags, operands(command)
  local is_deep = flags["-r"] or flags["-R"] or flags["--recursive"]
  if command.program == "rg" then
    is_deep = flags["-uu"] or flags["-uuu"] or (flags["--hidden"] and flags["--no-ignore"])
  end
  if not (secret.file and is_deep and among(SEARCHES, command.program) and finds(command, secret.name)) then
    return false
  end
  for index = 2, math.max(#places, 2) do
    if mewkit.path.within(mewkit.fs.realpath(mewkit.path.join(command.cwd, places[index] or ".")), secret.file) then
      return true
    end
  end
  return false
end

---@param command mewkit.Command
---@param name string Of a variable that is set.
---@return boolean
local function prints_variable(command, name)
  local program, text = command.program, table.concat(command.args, " ")
  if among("echo printf", program) then
    return has_any(
      text .. " ",
      { "%$" .. name:gsub("%p", "%%%0") .. "[^%w_]", "%${" .. name:gsub("%p", "%%%0") .. "}" }
    )
  elseif program == "printenv" and text ~= "" then
    return among(text, name)
  end
  return (among("env printenv set", program) and text == "")
    or (among("export declare", program) and #operands(command) == 0)
end

---Whether what a command prints of a name gets past its redirects and the rest of its pipeline.
---@param commands mewkit.Command[]
---@param index integer
---@param name string
---@return boolean
local function reaches_output(commands, index, name)
  local command, following = commands[index], commands[index + 1]
  for _, redirect in ipairs(command.redirects) do
    if redirect.operator:find("^[1&]?>[>|]?$") then
      return false
    end
  end
  if command.status ~= "piped" or not following then
    return true
  end
  local passes = among(PASS_ON, following.program) or (among(SEARCHES, following.program) and finds(following, name))
  return passes and reaches_output(commands, index + 1, name)
end

---@param event mewkit.Event
---@return string? name
function M.secret(event)
  local commands, sourced, secrets = event.commands, {}, nil
  for index, command in ipairs(commands) do
    if among("source .", command.program) and command.args[1] then
      sourced[mewkit.fs.realpath(mewkit.path.join(command.cwd, command.args[1]))] = true
    end
    local may_print = among(PRINTERS, command.program) or among(SEARCHES, command.program)
    secrets = secrets or (may_print and mewkit.redaction.list())
    for _, secret in ipairs(may_print and secrets or {}) do
      local is_set = not secret.file or sourced[secret.file]
      local prints = (is_set and prints_variable(command, secret.name)) or searches_file(command, secret)
      if prints and reaches_output(commands, index, secret.name) then
        return secret.name
      end
    end
  end
end

return M
