-- What each mode (`mode.default` or MEOWKIT_MODE) asks for.
local mewkit = require("mewkit")

---@class mewkit.Mode
---@field gates boolean
---@field gates_stay_on? boolean `##gates off` is refused.
---@field warn_review? "refused"|"needs-ack"|"accepted" Approving a review whose verdict is WARN.
---@field scan "added"|"strict"|"block-only"|"off" What post-write looks at.

---@type table<string, mewkit.Mode>
local MODES = {
  default = { gates = true, warn_review = "needs-ack", scan = "added" },
  balanced = { gates = true, warn_review = "needs-ack", scan = "added" },
  strict = { gates = true, gates_stay_on = true, warn_review = "refused", scan = "strict" },
  fast = { gates = true, warn_review = "accepted", scan = "block-only" },
  ["cost-saver"] = { gates = true, warn_review = "accepted", scan = "block-only" },
  audit = { gates = false, scan = "strict" },
  architect = { gates = false, scan = "off" },
  document = { gates = false, scan = "off" },
}

return {
  ---@return mewkit.Mode
  current = function()
    return MODES[mewkit.config.setting("MEOWKIT_MODE")]
  end,
}
