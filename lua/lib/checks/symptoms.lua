-- What a failed run says is wrong, so that two runs can be compared. That both failed does not make the faults the same.
local mewkit = require("mewkit")
local summaries = require("lib.checks.summaries")

local M = {}

local MOST_FAULTS = 100
local COUNT = [[(?i)\b[1-9]\d* (tests? )?(errors?|fail(ed|ing|ures?)?|problems?|offenses?)\b]]
  .. [[|\b(fail(ed|ures)?|errors)(:? +|=)[1-9]\d*]]
-- A count for one file, or in a test's name or source, is no total, and a shorter tail would not show it.
local DETAIL = [[(?m)^ *(\xE2\x9D\xAF|\xE2\x86\x92|\xE2\x9C\x93|\xC3\x97|(> *)?\d+ ?\|).*]]
-- Cargo's totals, in any order. The codes tell a compile error from as many lints, which it would hide.
local BUILD = [[could not compile .* due to \d+ previous errors?|rustc --explain E\d+]]
-- A line that names a place in a file, or a test that failed.
local FAULT = [[(?m)^(.*(\.\w+(:\d+)+: |\(\d+,\d+\): |\.\.\. FAILED$)| +\d+:\d+ +error| *--> |error\[]]
  .. [[| *(--- FAIL:|FAILED|FAIL:?|ERROR:?|not ok|\xE2\x9C\x96|\xE2\x97\x8F|rspec)[ \t]+[^\s(]).*]]
-- Line numbers and times differ from run to run.
local NOISE = [[[:(,]\d+\b(\.\d+m?s)?|\b[\d.]+ ?m?s\b|^\s*not ok \d+]]

---@class (exact) checks.Symptoms
---@field counts string A hash of its totals, such as "2 failed". Empty if it shows none.
---@field builds string The same of cargo's, which vary with the jobs that had begun, so they only stand in for others.
---@field faults string[] A hash for each.
---@field is_whole boolean None is missing.

---@param text string
---@return string
local function hashed(text)
  return text ~= "" and mewkit.text.hash(text):sub(1, 8) or ""
end

---@param pattern string
---@param text string
---@return string[]
local function matches(pattern, text)
  local all = {}
  for index, found in ipairs(mewkit.regex.find_all(pattern, text)) do
    all[index] = text:sub(found.first, found.last)
  end
  return all
end

---@param output string
---@param is_whole boolean It is all that the run printed.
---@return checks.Symptoms
function M.of(output, is_whole)
  output = summaries.plain(output)
  local counts, builds, faults = matches(COUNT, mewkit.regex.replace(DETAIL, output, "")), matches(BUILD, output), {}
  table.sort(builds)
  for index, found in ipairs(matches(FAULT, output)) do
    if index > MOST_FAULTS then
      is_whole = false
      break
    end
    faults[index] = hashed(mewkit.regex.replace(NOISE, found, ""))
  end
  return {
    counts = hashed(table.concat(counts, ",")),
    builds = hashed(table.concat(builds, ",")),
    faults = faults,
    is_whole = is_whole,
  }
end

---@param faults string[]
---@param others string[]
---@return boolean are_all There, and as often.
local function all_in(faults, others)
  local left = {}
  for _, fault in ipairs(others) do
    left[fault] = (left[fault] or 0) + 1
  end
  for _, fault in ipairs(faults) do
    left[fault] = (left[fault] or 0) - 1
    if left[fault] < 0 then
      return false
    end
  end
  return true
end

---Whether a run shows nothing wrong that an earlier one did not.
---@param now checks.Symptoms
---@param was checks.Symptoms
---@param is_same_run boolean Both took in the same, so their totals speak for what a pipe has cut off.
---@return boolean
function M.add_nothing(now, was, is_same_run)
  local has_same_counts = now.counts == was.counts
    and (now.counts ~= "" or now.builds ~= "" and now.builds == was.builds)
  if now.faults[1] and all_in(now.faults, was.faults) then
    return has_same_counts or now.is_whole and (now.counts == "" or #now.faults < #was.faults)
  end
  return is_same_run and has_same_counts and (not now.faults[1] or not was.is_whole and all_in(was.faults, now.faults))
end

return M
