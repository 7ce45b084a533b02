-- Notes what was hard in this session, from what loop-detection and build-verify saw. post-session stores it.
local baseline = require("lib.build.baseline")
local lessons = require("lib.session.lessons")
local loops = require("lib.checks.loops")
local mewkit = require("mewkit")

local ESCALATED = "%s took many edits without a passing check; read it and its tests before changing it"
local FIXED = "%s reported an error in %s that was then fixed: %s"
-- One broken import can give hundreds of errors, which would bury the store.
local MOST_ERRORS = 20

return function()
  local texts = {}
  for path in pairs(loops.escalated()) do
    texts[#texts + 1] = ESCALATED:format(path)
  end
  table.sort(texts)
  if mewkit.config.setting("MEOWKIT_HOOK_PROFILE") == "strict" then
    for _, fixed in ipairs(table.move(baseline.fixed(), 1, MOST_ERRORS, 1, {})) do
      table.insert(texts, FIXED:format(fixed.checker, fixed.path, fixed.message))
    end
  end
  lessons.note(texts)
end
