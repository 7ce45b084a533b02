-- The parts of `mewkit statusline`. The lanes share no state, so each is asked for its own.
local baseline = require("lib.build.baseline")
local cost = require("lib.session.cost")
local gates = require("lib.gates.switch")
local mewkit = require("mewkit")
local spending = require("lib.session.spend")
local work = require("lib.checks.state")

local M = {}

---@return string?
function M.cost()
  local spend = mewkit.config.setting("features.costTracking") and (spending.get() or spending.count())
  return spend and ("%s of %s"):format(cost.show(spend.usd), cost.show(spend.cap)) or nil
end

---@return string
function M.gates()
  return gates.off_because() and "gates off" or "gates on"
end

---No checker is run, so errors stand as they were last found.
---@return string
function M.work()
  local name = next(baseline.broken()) and "broken" or work.get().name
  return name == "unedited" and "no edits" or name
end

---@param request { part: "cost"|"gates"|"work" }
---@return string?
return function(request)
  return M[request.part]()
end
