-- The plans that a session writes, in tasks/plans/ or in its host's plan mode.
local among = require("lib.among")
local mewkit = require("mewkit")
local plans = require("lib.gates.plans")
local receipt = require("lib.gates.receipt")

local M = {}

local WRITTEN = "plan-written"
local MOST_WORDS = 6

---Remembers a plan that is about to be written. A tick in one that has its receipt is no drafting.
---@param edit mewkit.Edit
function M.note(edit)
  local name = edit.checkout and edit.kind ~= "delete" and edit.path:lower():match("^tasks/plans/(.+)%.md$")
  if name and name ~= "readme" and (not name:find("/") or name:find("^[^/]+/plan$")) then
    if receipt.check(mewkit.fs.read(edit.file) or "") ~= "approved" then
      mewkit.state.set(WRITTEN, edit.path)
    end
  end
end

---The plan that this session wrote, unless the session has moved on from it.
---@param event mewkit.Event
---@param active? mewkit.Plan
---@return string? path
function M.own(event, active)
  local written = mewkit.state.get(WRITTEN)
  local plan = written and plans.find(event, written)
  if not plan then
    return nil
  end
  local is_stamped = receipt.check(mewkit.fs.read(plan.file) or "") == "approved"
  local is_current = active and active.path == plan.path and active.state ~= "done"
  return (not is_stamped or is_current) and plan.path or nil
end

---@param text string
---@return string
local function slug_of(text)
  local title = ("\n" .. text):match("\n#+ +([^\n]+)") or text:match("%S[^\n]*") or ""
  local words = {}
  for word in title:lower():gsub("^plan *:", ""):gmatch("[%w\128-\255]+") do
    words[#words + 1] = #words < MOST_WORDS and #word <= 30 and word or nil
  end
  return words[1] and table.concat(words, "-") or "plan"
end

---Saves a plan under a name that no other has, since a review is found by that name.
---@param event mewkit.Event
---@param text string
---@return string path
---@return string? problem
function M.save(event, text)
  local taken, first = table.concat(plans.slugs(event), " "), ("%s-%s"):format(os.date("%y%m%d"), slug_of(text))
  local name, count = first, 1
  while among(taken, plans.without_date(name)) do
    count = count + 1
    name = ("%s-v%d"):format(first, count)
  end
  local path = ("tasks/plans/%s/plan.md"):format(name)
  mewkit.state.set(WRITTEN, path)
  return path, (select(2, mewkit.fs.write(path, text)))
end

return M
