-- Reads `--tdd` and `--no-tdd` in a prompt.
local among = require("lib.among")

local ON_VALUES = "on true 1 yes"
local OFF_VALUES = "off false 0 no"
local ASKING = "what explain"
local ASKING_WITH_MARK = "why how does is when where should"
local NEGATIONS = "not don't dont never no without"
-- These turn it off only as an order: "skip --tdd", and not "add a button to skip --tdd".
local ORDERS = "skip stop disable drop avoid off"
local FILLERS = "please do use using need want for the with to run enable turn on it this bother"

---Whether the words just before the flag deny it. Two denials cancel out.
---@param before string
---@return boolean
local function is_denied(before)
  local denied, ordered, is_order = false, false, true
  for word in before:match("[^,;:(]*$"):gsub("’", "'"):gmatch("%S+") do
    if among(NEGATIONS, word) then
      denied = not denied
    elseif among(ORDERS, word) and is_order then
      ordered = true
    elseif not among(FILLERS, word) then
      denied, ordered, is_order = false, false, false
    end
  end
  return denied ~= ordered
end

---@param sentence string
---@return boolean
local function is_question(sentence)
  local opening = sentence:match("%a+")
  return among(ASKING, opening) or (among(ASKING_WITH_MARK, opening) and sentence:find("?", 1, true) ~= nil)
end

---@param prompt string
---@return boolean? on nil when the flag is absent, quoted or only asked about. Off wins over on.
return function(prompt)
  if not prompt:lower():find("-tdd", 1, true) then
    return nil
  end
  local on
  local prose = prompt:lower():gsub("```.-```", " "):gsub("`[^`\n]*`", " "):gsub('"[^"\n]*"', " ")
  for sentence in prose:gsub("([.?!])%s", "%1\n"):gmatch("[^\n]+") do
    local words = is_question(sentence) and "" or sentence:gsub("%-%-tdd%s+off%f[^%w-]", "--no-tdd")
    for at, word in words:gmatch("()([^%s,;:()]+)") do
      local name, value = word:match("^%-%-([%a-]+)=?(%w*)[.?!]*$")
      if name == "no-tdd" then
        return false
      elseif name == "tdd" and (among(OFF_VALUES, value) or is_denied(words:sub(math.max(1, at - 200), at - 1))) then
        return false
      elseif name == "tdd" and (value == "" or among(ON_VALUES, value)) then
        on = true
      end
    end
  end
  return on
end
