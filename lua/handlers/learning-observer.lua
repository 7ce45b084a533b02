-- Notes what was hard in this session, from what loop-detection and build-verify saw. post-session stores it.
local mewkit = require("mewkit")

local ESCALATED = "%s took many edits without a passing check; read it and its tests before changing it"
local FIXED = "%s reported an error in %s that was then fixed: %s"
-- One broken import can give hundreds of errors, which would bury the store.
local MOST_ERRORS = 20

---@return mewkit.Verdict|string|nil
return function()
  local texts = {}
  for path in pairs(mewkit.state.get("escalated") or {}) do
    texts[#texts + 1] = ESCALATED:format(path)
  end
  table.sort(texts)
  local errors = mewkit.state.get("fixed-errors")
  if errors and mewkit.config.setting("MEOWKIT_HOOK_PROFILE") == "strict" then
    for index = 1, math.min(#errors, MOST_ERRORS) do
      local fixed = errors[index]
      texts[#texts + 1] = FIXED:format(fixed.checker, fixed.path, fixed.message)
    end
  end
  if #texts > 0 then
    require("lib.lessons").note(texts)
  end
end
