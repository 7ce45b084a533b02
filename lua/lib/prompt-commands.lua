-- The `##` commands that a person can type. A new command is one row here, and a handler that asks `given`.
local mewkit = require("mewkit")

local M = {}

---@class mewkit.PromptCommand
---@field name string
---@field usage string
---@field does string
---@field colon? boolean It counts only with a colon after its name.
---@field switch? string The setting that turns it off.

local GATES, COST, MEMORY, UNDO = "features.gates", "features.costTracking", "features.memory", "features.undo"

---@type mewkit.PromptCommand[]
M.ALL = {
  { name = "approve", usage = "##approve [PLAN]", does = "Approves a plan, by default this session's" },
  { name = "approve", usage = "##approve review [--ack]", does = "Approves the review; a WARN needs --ack" },
  { name = "gates", usage = "##gates off|on", does = "Switches the gates for this session", switch = GATES },
  { name = "budget", usage = "##budget DOLLARS", does = "Sets this session's cap", switch = COST },
  { name = "undo", usage = "##undo [-- PATH...]", does = "Takes back this session's last turn", switch = UNDO },
  { name = "redo", usage = "##redo", does = "Takes back the last undo", switch = UNDO },
  { name = "allow", usage = "##allow", does = "Lets the call that was refused last through, once" },
  { name = "decision", colon = true, usage = "##decision: TEXT", does = "Stores a decision", switch = MEMORY },
  { name = "pattern", colon = true, usage = "##pattern: TEXT", does = "Stores a pattern", switch = MEMORY },
  { name = "note", colon = true, usage = "##note: TEXT", does = "Stores a note", switch = MEMORY },
  { name = "help", usage = "##help", does = "Lists these commands" },
}

---@param name? string
---@return mewkit.PromptCommand?
local function named(name)
  for _, command in ipairs(M.ALL) do
    if name and command.name == name:lower() then
      return command
    end
  end
end

---@param text string
---@return string? name
---@return string argument
local function at_start(text)
  local word, rest = text:match("^%s*##(%a+)([^\r\n]*)")
  local command = named(word)
  if not command or rest:find("^[^%s:.!,;$]") or (command.colon and not rest:find("^:")) then
    return nil, ""
  end
  return command.name, rest:gsub("^[%s:]+", ""):match("^.*%S") or ""
end

---The command that a person gave. It counts only at the start of a prompt, so that pasted text opens no gate.
---@param event mewkit.Event
---@return string? name In lower case, without `##`.
---@return string argument The rest of its line, trimmed, without a colon in front.
function M.given(event)
  return at_start(mewkit.text.cut(event.prompt or "", 4096))
end

---The first command on a later line of a prompt, where it does nothing.
---@param prompt string
---@return string? name
function M.on_later_line(prompt)
  for line in mewkit.text.cut(prompt, 4096):gsub("^%s+", ""):gsub("```.-```", " "):gmatch("[\r\n]([^\r\n]+)") do
    local name = at_start(line)
    if name then
      return name
    end
  end
end

---Whether `##` and a word start a Markdown heading, as in `## Approve flow`, `##Notes` or `## notes` above a list.
---@param gap string
---@param word string
---@param rest string
---@return boolean
local function is_heading(gap, word, rest)
  local is_title, has_body = word:find("^%u%l") ~= nil, rest:find("[\r\n]%s*%S") ~= nil
  if gap ~= "" then
    return is_title or has_body or not named(word)
  end
  return is_title and not rest:find("^:") and (has_body or named(word:match("^(.*)s$")) ~= nil)
end

---The command that a prompt which gives none was probably meant to give.
---@param prompt string
---@return string? typed
---@return mewkit.PromptCommand? meant
function M.mistyped(prompt)
  local start, gap, word, rest = mewkit.text.cut(prompt, 4096):match("^%s*(##( ?)(%a+))(.*)")
  if word and not is_heading(gap, word, rest) then
    local names = {}
    for index, command in ipairs(M.ALL) do
      names[index] = command.name
    end
    return start, named(word) or named(mewkit.text.slip_for(word, names))
  elseif prompt:find("^%s*<") then
    return nil
  end
  -- Further on, only what a person waits for is worth a word: the rest is more often pasted than meant.
  local prose = (" " .. prompt:lower() .. " "):gsub("```.-```", " ")
  local name = prose:match("[%s(]##(approve)[^%w_-]") or prose:match("[%s(]##(gates) o[nf]f?%W")
  return name and "##" .. name, named(name)
end

return M
