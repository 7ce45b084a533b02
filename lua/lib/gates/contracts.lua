-- Sprint contracts, in a project that keeps them.
local mewkit = require("mewkit")
local plans = require("lib.gates.plans")

local M = {}

local UNSET = { [""] = true, null = true, pending = true, todo = true, ["false"] = true }

---@param front_matter table<string, any>
---@return boolean
local function is_signed(front_matter)
  local fields = {}
  for key, value in pairs(front_matter) do
    fields[key:lower()] = tostring(value):lower()
  end
  local by_both = not UNSET[fields.generator_signed or ""] and not UNSET[fields.evaluator_signed or ""]
  return fields.status == "signed" or (fields.status == "amended" and by_both)
end

---@param plan mewkit.Plan
---@param checkout string Where the work is done.
---@return "not-kept"|"missing"|"unsigned"|"signed" state
---@return string? detail The contract, and what is wrong with it if it does not parse.
function M.check(plan, checkout)
  local names, files = plans.papers(plan, checkout, "tasks/contracts")
  if not names then
    return "not-kept"
  end
  local state, detail = "missing", nil
  for _, name in ipairs(names) do
    if ("-" .. (plans.after_slug(plan, name) or "")):match("^(.*)%-sprint%-.*%.md$") == "" then
      local path = "tasks/contracts/" .. name
      local text = mewkit.fs.read(files[name]) or ""
      local fields, problem = mewkit.text.front_matter(text)
      if fields and is_signed(fields) then
        return "signed", path
      elseif text:find("\0", 1, true) then
        problem = "it is not UTF-8 text"
      end
      state, detail = "unsigned", problem and ("%s (%s)"):format(path, problem) or path
    end
  end
  return state, detail
end

return M
