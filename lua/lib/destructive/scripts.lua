-- What a shell script that was just written is sure to do. A project's settled scripts are trusted.
local among = require("lib.among")
local mewkit = require("mewkit")
local places = require("lib.destructive.places")
local programs = require("lib.destructive.programs")
local shell_line = require("lib.files.shell-line")

local M = {}

local RECENT_SECONDS, MOST_BYTES = 3600, 1 << 16

---@param event mewkit.Event
---@param file string
---@return string?
local function fresh_text(event, file)
  for _, edit in ipairs(event.edits) do
    if edit.file == file and edit.kind == "write" then
      return edit.content or edit.added
    end
  end
  local stat = mewkit.fs.stat(file)
  local is_fresh = stat and stat.size <= MOST_BYTES and stat.modified > mewkit.time.now() - RECENT_SECONDS
  local place = is_fresh and mewkit.fs.locate(file)
  return place and not (place.checkout and places.is_generated(place.path)) and mewkit.fs.read(file) or nil
end

---Under `set -e`, the commands that every successful run reaches are `proven`.
---@param text string
---@param file string
---@param runner mewkit.Command
---@param at integer The script's place among the runner's arguments, or 0.
---@return mewkit.Command[]
local function parse(text, file, runner, at)
  local line = ("OWN_PATH=%s "):format(shell_line({ file }))
  text = text:gsub("%$0", "${OWN_PATH}"):gsub("%${BASH_SOURCE[^}]*}", "${OWN_PATH}")
  -- To the parser, `~` is always the real home.
  text = text:find("%f[%w_]HOME=") and text:gsub("(%s)~/", "%1$HOME/") or text
  for name, value in pairs(runner.env) do
    line = ("%s%s=%s "):format(line, name, shell_line({ value }))
  end
  -- The environment may set what has a default.
  text = text:gsub("%$(%b{})", function(braced)
    return (braced:gsub("^{([%w_]+):?[-=].*", "{%1}"):gsub("^", "$"))
  end)
  -- On the last line, `test && command` would be proven too.
  line = line .. shell_line({ "sh", "-ec", text .. "\n:", "$0" }) .. " " .. shell_line(runner.args, at + 1)
  return mewkit.shell.parse(line, runner.cwd).commands
end

---@param command mewkit.Command
---@return string
local function words(command)
  return command.program .. " " .. shell_line(command.args)
end

---Whether a command takes down what an earlier one has set up, as a test does with its containers or its namespace.
---@param commands mewkit.Command[]
---@param index integer
---@return boolean
local function is_teardown(commands, index)
  local args = commands[index].args
  local name = among(table.concat(args, " "), "down") and "up" or args[#args]
  for _, earlier in ipairs(table.move(commands, 1, index - 1, 1, {})) do
    local given = earlier.program == commands[index].program and table.concat(earlier.args, " ") or ""
    if among(given, name) and mewkit.regex.test([[(^| )(up|create|apply|install|run)( |$)]], given) then
      return true
    end
  end
  return false
end

---Where the parser cannot follow a `cd`, it stays in place.
---@param command mewkit.Command
---@param following? mewkit.Command
---@return boolean
local function loses_track(command, following)
  return among("cd pushd", command.program)
    and following ~= nil
    and following.cwd == command.cwd
    and mewkit.path.absolute(command.args[#command.args] or "~", command.cwd) ~= command.cwd
end

---@param event mewkit.Event
---@param runner mewkit.Command
---@param is_shell boolean It takes the script as an argument, and is not the script itself.
---@param judge fun(event: mewkit.Event, command: mewkit.Command, index: integer): destructive.Loss?
---@return destructive.Loss?
function M.loss(event, runner, is_shell, judge)
  local at = is_shell and 1 or 0
  while is_shell and (runner.args[at] or ""):find("^[-+]") do
    if runner.args[at]:find("^%-%a*n") then
      return nil
    end
    at = at + (runner.args[at]:find("^.%a*[oO]$") and 2 or 1)
  end
  local name = is_shell and (runner.args[at] or ".") or assert(runner.called_as)
  local file = mewkit.path.absolute(name, runner.cwd)
  local text = fresh_text(event, file)
  if not text or not (is_shell or (text:match("^#![^\n]*") or name):find("[/ .][bdkz]?a?sh%f[%W]")) then
    return nil
  end
  local inner = setmetatable({ command = text, commands = parse(text, file, runner, at) }, { __index = event })
  local is_elsewhere, committed = false, nil
  for index, command in ipairs(inner.commands) do
    is_elsewhere = is_elsewhere or loses_track(command, inner.commands[index + 1])
    local is_known = not words(command):find("[$`]") and not command.unnamed_writes[1]
    local is_placed = not is_elsewhere or not command.git and (command.writes[1] or programs.of(command.program))
    local loss = is_known and is_placed and command.status == "proven" and judge(inner, command, index)
    loss = loss and not is_teardown(inner.commands, index) and loss
    if loss and not committed then
      local old = mewkit.git.read({ "show", "HEAD:./" .. mewkit.path.name(file) }, { cwd = mewkit.path.parent(file) })
      committed = {}
      for _, earlier in ipairs(parse(old or "", file, runner, at)) do
        committed[words(earlier)] = true
      end
    end
    if loss and committed and not committed[words(command)] then
      return { kind = loss.kind, what = loss.what, script = name }
    end
  end
end

return M
