-- Turns test-first mode on and off for the session when a prompt has `--tdd` or `--no-tdd`.

local VALUES = { [""] = true, on = true, ["true"] = true, ["1"] = true, yes = true }
local OFF_VALUES = { off = true, ["false"] = true, ["0"] = true, no = true }
local ASKING = { what = true, explain = true }
local ASKING_WITH_MARK = { why = true, how = true, does = true, is = true, when = true, where = true, should = true }
local NEGATIONS = "not don't dont never no without"
-- These turn it off only as an order: "skip --tdd", and not "add a button to skip --tdd".
local ORDERS = "skip stop disable drop avoid off"
local FILLERS = "please do use using need want for the with to run enable turn on it this bother"

---Whether the words just before the flag deny it. Two denials cancel out.
---@param clause string
---@return boolean
local function is_denied(clause)
  local among, denied, ordered, is_order = require("lib.among"), false, false, true
  for word in clause:gsub("’", "'"):gmatch("%S+") do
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
  return ASKING[opening] or (ASKING_WITH_MARK[opening] and sentence:find("?", 1, true) ~= nil) or false
end

---@param prompt string Lower case.
---@return boolean? on nil when the flag is absent, quoted or only asked about. Off wins over on.
local function flag_in(prompt)
  local on
  local prose = prompt:gsub("```.-```", " "):gsub("`[^`\n]*`", " "):gsub('"[^"\n]*"', " ")
  for sentence in prose:gsub("([.?!])%s", "%1\n"):gmatch("[^\n]+") do
    local words = sentence:find("tdd", 1, true) and not is_question(sentence) and sentence or ""
    words = words:gsub("%-%-tdd%s+off%f[^%w-]", "--no-tdd")
    for at, word in words:gmatch("()([^%s,;:()]+)") do
      local name, value = word:match("^%-%-([%a-]+)=?(%w*)[.?!]*$")
      local clause = name == "tdd" and words:sub(math.max(1, at - 200), at - 1):match("[^,;:(]*$")
      if name == "no-tdd" or (clause and (OFF_VALUES[value] or is_denied(clause))) then
        return false
      end
      on = on or (name == "tdd" and VALUES[value]) or nil
    end
  end
  return on
end

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  local prompt = (event.prompt or ""):lower()
  if not prompt:find("-tdd", 1, true) then
    return nil
  end
  local on = flag_in(prompt)
  if on == nil or not require("lib.tdd").restart(event, on) then
    return nil
  elseif on then
    return {
      context = "TDD mode is on: write a test and run it to see it fail before you edit source files.",
      notify = "mewkit: TDD mode is on for this session. --no-tdd turns it off.",
    }
  end
  return { context = "TDD mode is off.", notify = "mewkit: TDD mode is off for this session." }
end
