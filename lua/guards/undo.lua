-- Carries out `##undo` and `##redo`, and tells the model of any undo that it has not heard of.
local among = require("lib.among")
local commands = require("lib.prompt-commands")
local mewkit = require("mewkit")

local USAGE = "mewkit: nothing was changed. Type `##%s [ID] [--yes] [-- PATH...]`. Words for the agent go after "
  .. "`and`, or on the next line."
local CONFIRM = "mewkit: nothing was changed yet. %s Type `##%s` to put the files back all the same."
local NEWS = "mewkit: the user %s earlier changes, which rewrote or removed these files: %s. Read them again "
  .. "before you edit them, and do not reverse this unless the user asks."
local MOST_NAMES = 20

---@param names string[]
---@return string
local function listed(names)
  local more = #names > MOST_NAMES and (" and %d more"):format(#names - MOST_NAMES) or ""
  return table.concat(names, ", ", 1, math.min(#names, MOST_NAMES)) .. more
end

---A word that is not understood may mean "only this file", so it makes no request at all.
---@param argument string
---@return mewkit.UndoRequest?
local function read(argument)
  local request = {}
  for word in argument:gmatch("%S+") do
    if word == "and" then
      break
    elseif request.paths then
      table.insert(request.paths, word)
    elseif word == "--" then
      request.paths = {}
    elseif word == "--yes" or word == "-y" then
      request.yes = true
    elseif word:find("^%d[%d-]*$") then
      request.id = word
    elseif not word:find("^[.!,;]+$") and not word:find("^please%p?$") then
      return nil
    end
  end
  if not request.paths or #request.paths > 0 then
    return request
  end
end

---@param name string
---@param argument string
---@return string for_the_user
---@return boolean? done
local function carry_out(name, argument)
  local request = read(argument)
  if not request then
    return USAGE:format(name)
  end
  request.redo = name == "redo"
  local result, problem = mewkit.undo.run(request)
  if not result then
    return "mewkit: " .. problem
  elseif result.question then
    return CONFIRM:format(result.question, name .. " --yes" .. (argument == "" and "" or " " .. argument))
  end
  local changed = #result.changed > 0 and listed(result.changed) or "no file changed"
  local lines = { ("mewkit: %s %s: %s."):format(request.redo and "Redid" or "Undid", result.title, changed) }
  if #result.kept > 0 then
    table.insert(lines, ("It kept %s."):format(listed(result.kept)))
  end
  if result.force then
    table.insert(lines, ("`%s` in a terminal overrides that."):format(result.force))
  end
  table.move(result.notes, 1, #result.notes, #lines + 1, lines)
  return table.concat(lines, "\n"), true
end

---@return string?
local function news()
  local lines = {}
  for _, item in ipairs(mewkit.undo.news() or {}) do
    table.insert(lines, NEWS:format(item.redo and "redid" or "undid", listed(item.paths)))
  end
  return lines[1] and table.concat(lines, "\n")
end

---@param event mewkit.Event
---@return mewkit.Verdict?
return function(event)
  local name, argument = commands.given(event)
  if not name or not among("undo redo", name) then
    return { context = news() }
  end
  local text, done = carry_out(name, argument)
  local has_more = (" " .. argument):find("%sand%s") or (event.prompt or ""):find("%S[^\n]*\n%s*%S")
  if done and has_more then
    return { notify = text, context = news() }
  end
  -- A model that is sent a bare `##undo` would try to undo the work once more.
  return { halt = text }
end
