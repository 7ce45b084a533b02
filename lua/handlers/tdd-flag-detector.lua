-- Turns test-first mode on and off for the session when a prompt has `--tdd` or `--no-tdd`.

local VALUES = { [""] = true, on = true, ["true"] = true, ["1"] = true, yes = true }
local OFF_VALUES = { off = true, ["false"] = true, ["0"] = true, no = true }
local ASKING = { what = true, explain = true }
local ASKING_WITH_MARK = { why = true, how = true, does = true, is = true, when = true, where = true, should = true }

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
    for word in words:gsub("%-%-tdd%s+off%f[^%w-]", "--no-tdd"):gmatch("[^%s,;:()]+") do
      local name, value = word:match("^%-%-([%a-]+)=?(%w*)[.?!]*$")
      if name == "no-tdd" or (name == "tdd" and OFF_VALUES[value]) then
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
