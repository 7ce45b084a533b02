-- Sprint contracts, in a project that keeps them.
local mewkit = require("mewkit")
local plans = require("lib.plans")

local M = {}

local UNSET = { [""] = true, null = true, pending = true, todo = true, ["false"] = true }

---@param fields table<string, any>
---@return boolean
local function is_signed(fields)
  local status = tostring(fields.status):lower()
  local function signed_by(party)
    return not UNSET[tostring(fields[party .. "_signed"] or ""):lower()]
  end
  return status == "signed" or (status == "amended" and signed_by("generator") and signed_by("evaluator"))
end

---@param plan mewkit.Plan
---@return "not-kept"|"missing"|"unsigned"|"signed" state
---@return string? detail The contract, and what is wrong with it if it does not parse.
function M.check(plan)
  local directory = plan.file:sub(1, -#plan.path - 1) .. "tasks/contracts/"
  local names, unsigned = mewkit.fs.list(directory), nil
  for _, name in ipairs(names or {}) do
    if plans.without_date(name):match("^(.*)%-sprint%-.*%.md$") == plan.slug then
      local fields, problem = mewkit.text.front_matter(mewkit.fs.read(directory .. name) or "")
      if fields and is_signed(fields) then
        return "signed", "tasks/contracts/" .. name
      end
      unsigned = "tasks/contracts/" .. name .. (problem and (" (%s)"):format(problem) or "")
    end
  end
  return not names and "not-kept" or unsigned and "unsigned" or "missing", unsigned
end

return M
