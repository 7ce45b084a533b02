-- A rule that needs no code: refuses new lines with a `text` or `regex`, or a `command`, and says `message`.
local among = require("lib.among")
local mewkit = require("mewkit")

local OPTIONS = { text = true, regex = true, command = true, message = true }
local MOST_SHOWN = 20
-- To git and rm, these are one flag.
local TWINS = { ["-f"] = "--force", ["--force"] = "-f" }
-- The word after one of these is a topic, a package or a script, and no subcommand.
local NAMING = "help view info search why run run-script"

---@param value string|string[]|nil
---@return string[]
local function list(value)
  return type(value) == "table" and value or { value }
end

---@param line string
---@param options table<string, any>
---@return string?
local function forbidden_in(line, options)
  for _, text in ipairs(list(options.text)) do
    if line:find(text, 1, true) then
      return text
    end
  end
  for _, regex in ipairs(list(options.regex)) do
    if mewkit.regex.test(regex, line) then
      return "/" .. regex .. "/"
    end
  end
end

---@param edit mewkit.Edit
---@return { number?: integer, text: string }[]
local function new_lines(edit)
  local lines = {}
  for text in (not edit.added_lines and edit.added or ""):gmatch("[^\r\n]+") do
    table.insert(lines, { text = text })
  end
  return edit.added_lines or lines
end

---A line that is only indented anew is not new.
---@param edit mewkit.Edit
---@param options table<string, any>
---@return table<string, integer> counts Of the forbidden lines that the edit removes, without their indentation.
local function old_offences(edit, options)
  local counts = {}
  for line in (edit.removed or ""):gmatch("[^\r\n]+") do
    local code = forbidden_in(line, options) and line:match("^%s*(.*)")
    if code then
      counts[code] = (counts[code] or 0) + 1
    end
  end
  return counts
end

---@param event mewkit.Event
---@param options table<string, any>
---@return mewkit.Verdict?
local function judge_change(event, options)
  local findings, shown = {}, {}
  for _, edit in ipairs(event.edits) do
    local old = old_offences(edit, options)
    for _, line in ipairs(new_lines(edit)) do
      local found, code = forbidden_in(line.text, options), line.text:match("^%s*(.*)")
      if found and (old[code] or 0) > 0 then
        old[code] = old[code] - 1
      elseif found then
        local text = options.message or found .. " is not allowed here"
        table.insert(findings, { path = edit.path, line = line.number, text = text })
        table.insert(shown, ("%s%s: %s"):format(edit.path, line.number and ":" .. line.number or "", text))
      end
    end
  end
  if #shown > MOST_SHOWN then
    shown[MOST_SHOWN + 1] = ("... and %d more."):format(#shown - MOST_SHOWN)
  end
  return shown[1] and { block = table.concat(shown, "\n", 1, math.min(#shown, MOST_SHOWN + 1)), findings = findings }
end

---@param items string[]
---@param wanted string
---@return integer?
local function position(items, wanted)
  for index, item in ipairs(items) do
    if item == wanted then
      return index
    end
  end
end

---`-rf` is there if `-r` and `-f` are.
---@param command mewkit.Command
---@param word string
---@return boolean
local function has(command, word)
  local first, others = word:match("^%-(%a)(%a%a?)$")
  return command.flags[word] ~= nil
    or position(command.args, word) ~= nil
    or (among("git rm", command.program) and command.flags[TWINS[word]] ~= nil)
    or (first ~= nil and has(command, "-" .. first) and has(command, "-" .. others))
end

---Whether a command is that program, with each of those flags and other words. Git's first is its subcommand.
---@param command mewkit.Command
---@param words string
---@return boolean
local function runs(command, words)
  local program, rest = words:match("^%s*(%S*)(.*)")
  local subcommand = rest:match("^%s*(%a%S*)")
  if command.program ~= mewkit.path.name(program) then
    return position(command.wrappers, words) ~= nil
  elseif subcommand and command.git and subcommand ~= command.git.subcommand then
    return false
  elseif among(NAMING, command.args[1]) and position(command.args, subcommand) == 2 and program ~= "make" then
    return false
  end
  for word in rest:gmatch("%S+") do
    if not has(command, word) then
      return false
    end
  end
  return true
end

---@param event mewkit.Event
---@param options table<string, any>
---@return mewkit.Verdict|string|nil
return function(event, options)
  for key in pairs(options) do
    if not OPTIONS[key] then
      error(("unknown option `%s`; forbid takes text, regex, command and message"):format(key), 0)
    end
  end
  if event.name == "Change" and (options.text or options.regex) then
    -- A faulty pattern raises here, whatever the lines are, so `mewkit doctor` finds it.
    for _, regex in ipairs(list(options.regex)) do
      mewkit.regex.test(regex, "")
    end
    return judge_change(event, options)
  elseif event.name ~= "PreToolUse" or not options.command then
    error('give it `text` or `regex` with on = "Change", or `command` with on = "PreToolUse"', 0)
  end
  for _, command in ipairs(event.commands) do
    for _, words in ipairs(list(options.command)) do
      if runs(command, words) then
        return { block = options.message or ("`%s` is not allowed here"):format(words) }
      end
    end
  end
end
