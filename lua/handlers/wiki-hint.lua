-- Tells the agent, in one line, how to search the wiki and propose to it.
local mewkit = require("mewkit")

local MOST_NAMED = 5
local HINT = "This project has a wiki (%s). Search it with `mewkit wiki search WORDS`. To add lasting knowledge, "
  .. "run `mewkit wiki propose %s --origin agent --title TITLE --content TEXT`; only a person approves it."

---@return mewkit.Verdict|string|nil
return function()
  local slugs = mewkit.wiki.slugs() or {}
  if #slugs == 0 then
    return nil
  end
  local named = table.concat(slugs, ", ", 1, math.min(#slugs, MOST_NAMED)) .. (#slugs > MOST_NAMED and ", ..." or "")
  return HINT:format(named, #slugs == 1 and slugs[1] or "WIKI")
end
