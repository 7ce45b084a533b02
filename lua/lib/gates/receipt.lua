-- The approval block in a plan's front matter.
--
-- `plan_hash` is MeowKit's: the SHA-256 of everything after the front matter. `content_hash` is ours: it also covers
-- the rest of the front matter. So that progress keeps the approval, it leaves out `status` and takes every box as empty.
local mewkit = require("mewkit")

local M = {}

local BOM = "\239\187\191"
local TICK = "([\r\n][ \t>]*[-*+%d][%d.)]*[ \t]+%[)[xX]%]"
local OPEN_BOX = "[\r\n][ \t>]*[-*+%d][%d.)]*[ \t]+%[ %]"
local MOST_TICKS_TRIED = 100

---@class receipt.Parts
---@field fields string The front matter's other lines.
---@field approval? table<string, string>
---@field body string

---@param text string
---@return receipt.Parts
local function split(text)
  local yaml, body = mewkit.text.split_front_matter(text)
  local fields, approval, inside = {}, nil, false
  for line in (yaml or ""):gmatch("([^\n]*)\n") do
    inside = line:find("^approval:") ~= nil or (inside and line:find("^[ \t]") ~= nil)
    if inside then
      approval = approval or {}
      local key, value = line:match("^%s+([%w_]+):%s*[\"']?([^\"']*)")
      approval[key or ""] = value and value:match("^.*%S")
    else
      fields[#fields + 1] = line .. "\n"
    end
  end
  return { fields = table.concat(fields), approval = approval, body = body }
end

---@param text string
---@return string
local function with_lf(text)
  return (text:gsub("\r\n?", "\n"))
end

---@param body string
---@return string
local function hash(body)
  return mewkit.text.hash((body == "" or body:sub(-1) == "\n") and body or body .. "\n")
end

---@param body string
---@param kept integer How many ticks, from the top, stay.
---@return string
---@return integer ticks
local function unticked(body, kept)
  local seen = 0
  local result = ("\n" .. body):gsub(TICK, function(start)
    seen = seen + 1
    return seen > kept and start .. " ]" or nil
  end)
  return result:sub(2), seen
end

---@param parts receipt.Parts
---@param plan_hash string
---@return string
local function content_hash(parts, plan_hash)
  return hash(plan_hash .. "\n" .. parts.fields .. "---\n" .. unticked(parts.body, 0))
end

---@param parts receipt.Parts
---@return receipt.Parts
local function without_status(parts)
  return { fields = ("\n" .. parts.fields):gsub("\n[Ss]tatus *:[^\n]*", "", 1):sub(2), body = parts.body }
end

-- MeowKit's receipt does not say which boxes were ticked at the time, so try each point of progress.
---@param body string
---@param plan_hash string
---@return boolean
local function matches_meowkit(body, plan_hash)
  if hash(body) == plan_hash or hash((body:gsub("\n", "\r\n"))) == plan_hash then
    return true
  end
  local _, ticks = unticked(body, 0)
  for kept = 0, math.min(ticks - 1, MOST_TICKS_TRIED) do
    if hash((unticked(body, kept))) == plan_hash then
      return true
    end
  end
  return false
end

---Release 0.1 hashed a bare CR as it stood, and saw no checkbox after one.
---@param text string
---@param approval table<string, string>
---@return boolean
local function matches_with_bare_cr(text, approval)
  local parts, plan_hash = split((text:gsub("\r\n", "\n"))), approval.plan_hash:lower()
  local as_seen = unticked((parts.body:gsub("\r", "\0")), 0):gsub("\0", "\r")
  return approval.content_hash == content_hash(parts, plan_hash)
    or approval.content_hash == hash(plan_hash .. "\n" .. parts.fields .. "---\n" .. as_seen)
    or (not approval.content_hash and matches_meowkit(parts.body, plan_hash))
end

---@param text string
---@return "approved"|"changed"|"unapproved" state
---@return table<string, string>? approval
function M.check(text)
  local parts = split(with_lf(text))
  local approval = parts.approval
  if not (approval and approval.plan_hash) then
    return "unapproved"
  end
  local plan_hash, holds = approval.plan_hash:lower(), nil
  if approval.content_hash then
    -- Release 0.1 hashed the status too.
    holds = approval.content_hash == content_hash(without_status(parts), plan_hash)
      or approval.content_hash == content_hash(parts, plan_hash)
  else
    holds = matches_meowkit(parts.body, plan_hash)
  end
  if holds or (text:find("\r", 1, true) and matches_with_bare_cr(text, approval)) then
    return "approved", approval
  end
  return "changed", approval
end

---@param text string
---@return boolean
function M.has_open_box(text)
  return ("\n" .. text):gsub("```.-```", ""):find(OPEN_BOX) ~= nil
end

---The plan with a fresh receipt. Its line ends and BOM stay as they were.
---@param text string
---@param approver string
---@return string
function M.stamp(text, approver)
  local parts = split(with_lf(text))
  local plan_hash = hash(parts.body)
  local stamped = ("---\n%sapproval:\n  approved_by: %s\n  date: %s\n  plan_hash: %s\n  content_hash: %s\n---\n"):format(
    parts.fields,
    approver:find("^%a[%w@._+ -]*$") and approver or mewkit.json.encode(approver),
    os.date("!%Y-%m-%d"),
    plan_hash,
    content_hash(without_status(parts), plan_hash)
  ) .. parts.body
  local newline = text:match("\r\n") or text:match("\n") or text:match("\r") or "\n"
  return (text:match("^" .. BOM) or "") .. stamped:gsub("\n", newline)
end

return M
