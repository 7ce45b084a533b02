-- Tells whether an edit would add or change the approval block in a plan's front matter.
local mewkit = require("mewkit")

local M = {}

---The lines that make up an approval, without their spacing. Empty when there is none.
---@param text string
---@return string
local function approval_lines(text)
  local lines = {}
  for line in text:gmatch("[^\r\n]+") do
    local bare = line:gsub("[%s\"']", "")
    if bare:find("plan_hash:", 1, true) or bare:find("approved_by:", 1, true) then
      table.insert(lines, bare)
    end
  end
  return table.concat(lines, "\n")
end

---@param plan string
---@return string
local function approval_of(plan)
  -- A block that is left open could be closed by a later edit.
  return approval_lines(mewkit.text.split_front_matter(plan .. "\n---\n") or "")
end

---Whether text speaks of an approval's fields, or holds something like a plan's hash.
---@param text string
---@return boolean
function M.is_mentioned(text)
  return approval_lines(text) ~= "" or text:find("%f[%x]" .. ("%x"):rep(64) .. "%f[%X]") ~= nil
end

---Whether a command could copy an approval in from a file that is not a plan.
---@param script mewkit.Script
---@return boolean
local function copies_approval(script)
  local sources = table.move(script.reads, 1, #script.reads, 1, {})
  for _, write in ipairs(script.writes) do
    if write.kind == "delete" then
      table.insert(sources, write.path)
    end
  end
  for _, source in ipairs(sources) do
    if not source:find("/tasks/plans/", 1, true) and approval_of(mewkit.fs.read(source) or "") ~= "" then
      return true
    end
  end
  return false
end

---Keeping an approval as it is, or removing it, is not forging it.
---@param event mewkit.Event
---@param edit mewkit.Edit An edit to a file under `tasks/plans/`.
---@return boolean
function M.is_forged(event, edit)
  if edit.kind == "delete" then
    return false
  end
  local before = mewkit.fs.read(edit.file) or ""
  if edit.content then
    local approval = approval_of(edit.content)
    return approval ~= "" and approval ~= approval_of(before)
  elseif edit.added then
    local added = approval_lines(edit.added)
    local swaps_hash = M.is_mentioned(edit.added) and M.is_mentioned(edit.removed or "") and added == ""
    return swaps_hash or (added ~= "" and not approval_of(before):find(added, 1, true))
  end
  local line = event.command or ""
  return line:find("plan_hash", 1, true) ~= nil or M.is_mentioned(line) or copies_approval(mewkit.shell.parse(line))
end

return M
