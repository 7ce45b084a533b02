-- What a person means by the words after `##approve`: the review, a plan by its name, or only words for the agent.
local among = require("lib.among")
local mewkit = require("mewkit")
local plans = require("lib.gates.plans")

local M = {}

-- Any other word may be a mistyped name, which must not approve another plan.
local AROUND_A_NAME = "the this that it my your plan please pls now ok okay yes thanks"
local STARTS_A_REMARK = "and then but so & - -- – — go proceed continue carry start begin implement do let's lets "
  .. "looks sounds lgtm thank"

---@class mewkit.ApprovalRequest
---@field review? boolean
---@field acknowledged? boolean
---@field file? string The name of the review's file, if it was typed.
---@field plan? string As it was typed; nil for the session's own.

---@param text string
---@return string
local function bare(text)
  return (text:gsub("[.!,;]+$", ""):gsub("^([\"'`])(.*)%1$", "%2"):gsub("^@", ""))
end

---The words before any remark: `login` in `the login plan, and go on`.
---@param text string
---@return string
local function name_in(text)
  local words = {}
  for word in text:gmatch("%S+") do
    if among(STARTS_A_REMARK, bare(word):lower()) then
      break
    elseif not among(AROUND_A_NAME, bare(word):lower()) then
      table.insert(words, word)
    end
    if word:find("[.!,;]$") then
      break
    end
  end
  return bare(table.concat(words, " "))
end

---Whether text has the form of a plan's name, or is within a slip of a real one or of `review`.
---@param event mewkit.Event
---@param text string
---@return boolean
local function is_like_a_name(event, text)
  if text:find("^%S+%.md$") or text:find("^%d+%-%S+$") then
    return true
  end
  local names = plans.slugs(event)
  table.insert(names, "review")
  return plans.find(event, text) ~= nil or mewkit.text.slip_for((text:gsub(" ", "-")), names) ~= nil
end

---@param event mewkit.Event
---@param argument string
---@return mewkit.ApprovalRequest
function M.read(event, argument)
  -- A dash sets words apart as a comma does.
  local punctuation, text = argument:gsub("^%-+ ", ","):gsub("^–", ","):gsub("^—", ","):match("^([.!,;]*)%s*(.*)")
  local name, is_aside = name_in(text), punctuation ~= ""
  local words = (name:lower() .. " "):gsub("^%-%-ack ", "")
  local file = bare(words:match("^%S*")):match("[^/\\]*verdict%.md$")
  file = not plans.find(event, name) and file or nil
  if file or words:find("^%-*review [%-ack ]*$") or (words:find("^%-*review ") and not is_aside) then
    return { review = true, file = file, acknowledged = (" " .. text:lower() .. " "):find("%s%-%-ack[.,!;]*%s") ~= nil }
  elseif text == "" then
    return {}
  elseif is_like_a_name(event, bare(text)) then
    return { plan = bare(text) }
  end
  -- A name may itself hold such words, as `my login` does.
  local head = bare(text:match("^(.-[.!,;])%s") or text:match("^(.-) and ") or text)
  if plans.find(event, head) then
    return { plan = head }
  elseif name ~= "" and (not is_aside or is_like_a_name(event, name)) then
    return { plan = name }
  end
  -- `start pg` is no remark where a plan is called `start-page`.
  local first = text:lower():match("^%S+%f[%s]")
  for _, slug in ipairs(plans.slugs(event)) do
    if not is_aside and first and slug:match("^(.-)[ -]") == first then
      return { plan = bare(text) }
    end
  end
  return { plan = text:match("%S*plans/%S*[%w/]") }
end

return M
