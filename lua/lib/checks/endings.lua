-- The exit statuses that a line shows: its own, and those that it prints on the way, as in `lint; echo "exit: $?"`.
local output_of = require("lib.checks.output-of")
local mewkit = require("mewkit")

local M = {}

---@class (exact) checks.Ending
---@field commands mewkit.Command[] The line up to here. Their `status` is about this ending.
---@field is_ok boolean
---@field code? integer

local STATUSES = { "%$%?", "%${PIPESTATUS%[%d%]}" }

---@param text string
---@return string
local function literal(text)
  return (text:gsub("%p", "%%%0"))
end

---What an `echo` prints, as a pattern that captures any status in it.
---@param command mewkit.Command
---@return string pattern
---@return string? status As it is written.
function M.echoed(command)
  local text = table.concat(command.args, " ")
  for _, status in ipairs(STATUSES) do
    local before, written, after = text:match("^(.-)(" .. status .. ")(.*)$")
    if before then
      return literal(before) .. "(%d+)" .. literal(after), written
    end
  end
  return literal(text)
end

---What one `echo` printed, if the output has exactly one line for each that prints the like.
---@param steps checks.Step[]
---@param at integer
---@param output string
---@return string?
local function find_printed(steps, at, output)
  local pattern, found, alike, place = M.echoed(steps[at].command), {}, 0, 0
  for line in output:gmatch("[^\r\n]+") do
    found[#found + 1] = line:match("^" .. pattern .. "$")
  end
  for index, step in ipairs(steps) do
    if step.command.program == "echo" and M.echoed(step.command) == pattern then
      alike = alike + 1
      place = index == at and alike or place
    end
  end
  return #found == alike and found[place] or nil
end

---@param steps checks.Step[]
---@param event mewkit.Event
---@return checks.Ending[] endings In order; the last is the whole line's.
function M.of(steps, event)
  local line, output, endings = event.command or "", output_of(event.tool), {}
  for position, joint in line:gmatch("()([;&\n]+)%s*echo%s") do
    local stop = position --[[@as integer]]
    -- The parser tells what the line would prove if it ended here.
    local before = line:sub(1, stop - 1)
    local commands = mewkit.shell.parse(before).commands
    local echo = (steps[#commands + 1] or {}).command
    local printed = echo and echo.program == "echo" and find_printed(steps, #commands + 1, output)
    local status = echo and printed and select(2, M.echoed(echo))
    if status and joint ~= "&" then
      local code = math.tointeger(tonumber(printed))
      -- It may have been kept in a variable, which the command's words no longer show.
      local variable = line:sub(stop):match("^[;&%s]+echo%s[^$;\n]*(%${?[%a_][%w_]*}?)[^$;\n[]*%f[;\n\0]")
      commands = mewkit.shell.parse(before .. "\nexit " .. (variable or status)).commands
      table.insert(endings, { commands = commands, is_ok = code == 0, code = code })
    elseif printed and joint:find("^&&") then
      table.insert(endings, { commands = commands, is_ok = true })
    end
  end
  local commands = {}
  for at, step in ipairs(steps) do
    commands[at] = step.command
  end
  local code = math.tointeger(tonumber(output:match("^Exit code (%d+)")))
  table.insert(endings, { commands = commands, is_ok = event.tool.status == "ok", code = code })
  return endings
end

return M
