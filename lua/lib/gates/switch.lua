-- Whether the plan gate and the review gate apply, and the ways past them.
local mewkit = require("mewkit")
local modes = require("lib.modes")

local M = {}

local SESSION_SWITCH = "gates-off"

---@return string? reason nil when the gates are on.
function M.off_because()
  local mode = modes.current()
  if not mewkit.config.setting("features.gates") then
    return "features.gates is false"
  elseif not mode.gates then
    return "the mode is " .. mewkit.config.setting("MEOWKIT_MODE")
  elseif not mode.gates_stay_on and mewkit.state.get(SESSION_SWITCH) then
    return "the user typed ##gates off"
  end
end

---@param is_off boolean For this session.
---@return string? problem
function M.set_off(is_off)
  return (select(2, mewkit.state.set(SESSION_SWITCH, is_off or nil)))
end

---@param marker string
---@param text string
---@return mewkit.Verdict
function M.refusal(marker, text)
  local session = modes.current().gates_stay_on and "`##gates off` is refused in strict mode."
    or "For a small fix the user can type `##gates off`, which lasts for this session."
  local project =
    "`mewkit init --no-gates`, or `features.gates: false` in the config, turns the gates off for the project."
  return { block = ("%s\n%s\n%s %s"):format(marker, text, session, project) }
end

return M
