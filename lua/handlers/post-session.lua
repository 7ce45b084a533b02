-- Keeps the session's row in the cost log, and stores what the session taught. A halted run has no Stop, only an end.
local lessons = require("lib.session.lessons")
local spending = require("lib.session.spend")

---@param event mewkit.Event
---@return mewkit.Verdict?
return function(event)
  local notices = {}
  local failure = spending.log(event)
  if failure then
    table.insert(notices, "mewkit: this session's cost was not logged: " .. failure)
  end
  local about_lessons = lessons.store()
  if about_lessons then
    table.insert(notices, about_lessons)
  end
  if #notices > 0 then
    return { notify = table.concat(notices, "\n") }
  end
end
