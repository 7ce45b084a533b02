-- Whether a run's filters let through all the tests that another run chose: `-k "a or b"` does for `-k a`.
local among = require("lib.among")
local mewkit = require("mewkit")

-- Given twice, these run what either value names.
local UNIONS = "-p -pl -e -s -Dtest --filter --project --test --tests --bin --example --tag --group"
-- Their values are searched for in a test's name, and so is that of `--filter` by these programs.
local PATTERNS = "-k -t -g -run -R --test-name-pattern --example"
local FILTER_IS_PATTERN = "phpunit pest paratest artisan swift dotnet"
local CLASS_GLOBS = "-Dtest -Dit.test --tests"
local MOST_WORDS = 10
local MOST_ALTERNATIVES = 50

---@param part checks.Part
---@param option string
---@return string[] values But for exclusions such as `--filter !web`.
local function values_of(part, option)
  local values = {}
  for _, filter in ipairs(part.filters) do
    local own, value = filter:match("^(%S+) ([^!].*)")
    values[#values + 1] = own == option and value or nil
  end
  return values
end

---@param part checks.Part
---@param word string
---@return boolean
local function is_in_every_target(part, word)
  for _, target in ipairs(part.targets) do
    if not (target:match("[^/]*%.py.*") or ""):lower():find(word, 1, true) then
      return false
    end
  end
  return true
end

---Whether a pytest expression holds for every test that a part ran. It tries each way that the words can match.
---@param expression string
---@param option string With `-k` a word matches part of a name; with `-m`, a whole marker.
---@param part checks.Part
---@return boolean
local function follows(expression, option, part)
  local words, bits, own = {}, {}, values_of(part, option)

  ---The operators are Lua's own, and every other word becomes a test of one bit.
  ---@param text string
  ---@return string
  local function as_lua(text)
    return (
      text:gsub("[^%s()]+", function(word)
        if not among("and or not", word) then
          word = option == "-k" and word:lower() or word
          words[#words + 1], bits[word] = not bits[word] and word or nil, bits[word] or (1 << #words)
          return (" (... & %d > 0) "):format(bits[word])
        end
      end)
    )
  end

  local holds = load(("return not (%s) or (%s)"):format(own[1] and as_lua(own[#own]) or "true", as_lua(expression)))
  if not holds or #words > MOST_WORDS then
    return false
  end
  local known, brings = 0, {}
  for _, word in ipairs(option == "-k" and words or {}) do
    known = known | (is_in_every_target(part, word) and bits[word] or 0)
    for _, other in ipairs(words) do
      brings[bits[word]] = (brings[bits[word]] or 0) | (word:find(other, 1, true) and bits[other] or 0)
    end
  end
  for guess = 0, (1 << #words) - 1 do
    local matches = guess | known
    for bit, others in pairs(brings) do
      matches = matches | (matches & bit > 0 and others or 0)
    end
    if select(2, pcall(holds, matches)) ~= true then
      return false
    end
  end
  return true
end

---@param pattern string A regex.
---@return string[] texts It matches what holds one of them, anchors included. The pattern itself if it is not so plain.
---@return boolean is_plain
local function alternatives(pattern)
  local text = pattern:gsub("FullyQualifiedName~", ""):gsub("^%.%*", ""):gsub("%.%*$", ""):gsub("\\%.", ".")
  if text:find("[?*+{[\\=!&~]") then
    return { pattern }, false
  end
  local texts, at = { "(" .. text .. ")" }, 1
  while texts[at] do
    local before, group, after = texts[at]:match("^(.-)%(([^()]*)%)(.*)")
    if not group then
      at = at + 1
    elseif #texts > MOST_ALTERNATIVES then
      return { pattern }, false
    else
      table.remove(texts, at)
      for choice in (group .. "|"):gmatch("(.-)|") do
        table.insert(texts, before .. choice .. after)
      end
    end
  end
  return texts, true
end

---@param outer string
---@param inner string
---@param option string
---@return boolean
local function is_part_of(outer, inner, option)
  -- Go matches each level of `TestCart/empty` by itself.
  local level = option == "-run" and "[^/]+" or ".+"
  local next_level = inner:gmatch(level)
  for wanted in outer:gmatch(level) do
    if not (next_level() or ""):find(wanted, 1, true) then
      return false
    end
  end
  return true
end

---Whether one of an option's values chooses all that another value does.
---@param values string[]
---@param inner string
---@param option string
---@param program string
---@return boolean
local function take_in(values, inner, option, program)
  local is_pattern = among(PATTERNS, option) or option == "--filter" and among(FILTER_IS_PATTERN, program)
  local texts, is_plain = { inner }, false
  if is_pattern then
    texts, is_plain = alternatives(inner)
  end
  for _, text in ipairs(texts) do
    local is_taken = false
    for _, value in ipairs(values) do
      local class = among(CLASS_GLOBS, option) and mewkit.regex.escape(value):gsub("\\%*", ".*")
      is_taken = is_taken or value == inner or class and mewkit.regex.test([[(^|\.)]] .. class .. "($|[.#])", text)
      for _, outer in ipairs(is_plain and alternatives(value) or {}) do
        is_taken = is_taken or is_part_of(outer, text, option)
      end
    end
    if not is_taken then
      return false
    end
  end
  return true
end

---@param place string
---@param part checks.Part
---@return boolean
local function lies_apart(place, part)
  for _, target in ipairs(part.targets) do
    if target:find(place, 1, true) or place:find(target, 1, true) or target:find("*", 1, true) then
      return false
    end
  end
  return true
end

---@param filter string One of the run's.
---@param run checks.Part
---@param part checks.Part
---@return boolean
return function(filter, run, part)
  local program, option, value = run.runner:match("%S+"), filter:match("^(%S+) ([^!].*)")
  local is_union = among(UNIONS, option) or option == "-k" and among("unittest manage.py", program)
  for _, own in ipairs(is_union and {} or part.filters) do
    if own == filter then
      return true
    end
  end
  if not option then
    return false
  elseif option == "-k" and not is_union or option == "-m" and program == "pytest" then
    return follows(value, option, part)
  elseif among("--ignore --deselect", option) and program == "pytest" then
    return lies_apart(value, part)
  end
  local own, values = values_of(part, option), is_union and values_of(run, option) or { value }
  for _, inner in ipairs(own) do
    if not take_in(values, inner, option, program) then
      return false
    end
  end
  return own[1] ~= nil
end
