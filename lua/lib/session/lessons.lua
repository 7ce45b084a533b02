-- What a session has learned. learning-observer notes lessons in session state, and post-session stores them.
local mewkit = require("mewkit")

local M = {}

local KEY = "lessons"

---A lesson's text is its identity, here and in the store, so it holds no count or time.
---@class mewkit.Lesson
---@field text string
---@field handled? boolean It has been offered to the store.

---@param noted mewkit.Lesson[]
---@param texts string[]
---@return boolean grew
local function extend(noted, texts)
  local known, count = {}, #noted
  for _, lesson in ipairs(noted) do
    known[lesson.text] = true
  end
  for _, text in ipairs(texts) do
    if not known[text] then
      known[text], noted[#noted + 1] = true, { text = text }
    end
  end
  return #noted > count
end

---Notes the lessons that this session has not noted yet.
---@param texts string[]
function M.note(texts)
  if extend(mewkit.state.get(KEY) or {}, texts) then
    mewkit.state.update(KEY, function(noted)
      noted = noted or {}
      extend(noted, texts)
      return noted
    end)
  end
end

---Takes the lessons that are waiting, under the lock, so that two stops at once do not both store one.
---@return string[] texts
local function take()
  local texts = {}
  local saved = mewkit.state.update(KEY, function(noted)
    for _, lesson in ipairs(noted) do
      if not lesson.handled then
        table.insert(texts, lesson.text)
      end
      lesson.handled = true
    end
    return noted
  end)
  return saved and texts or {}
end

---Stores what was noted, once each.
---@return string? message For the user.
function M.store()
  local noted = mewkit.state.get(KEY)
  if not noted or noted[#noted].handled or not mewkit.config.setting("features.memory") then
    return nil
  end
  local count, file, failure = 0, nil, nil
  for _, text in ipairs(take()) do
    local stored, problem = mewkit.memory.add("fixes", { text = text, source = "learning-observer" })
    if stored then
      count, file = count + 1, stored.file
    end
    failure = failure or problem
  end
  local lines = {}
  if file then
    table.insert(lines, ("memory: stored %d lesson%s in %s"):format(count, count == 1 and "" or "s", file))
  end
  if failure then
    table.insert(lines, "memory: a lesson was " .. failure)
  end
  return lines[1] and table.concat(lines, "\n")
end

return M
