-- Turns what post-write suspects in a text into findings. Loaded only once a keyword or a secret has been seen.
local among = require("lib.among")
local files = require("lib.files")
local mewkit = require("mewkit")
local rules = require("lib.write-rules")
local source = require("lib.source-text")

local M = {}

---@class write.Finding
---@field level "BLOCK"|"WARN"
---@field what string
---@field fix string
---@field line integer
---@field source string The line itself, which may hold a secret and is never shown.

---@alias write.Subject { text: string, language: string }

-- Put before each match by one replacement, which costs far less memory than a list of the matches.
local MARK = "\0\1\0"
-- In these, a value needs no quotes.
local UNQUOTED = { config = true, shell = true, markup = true }
-- How much of a line is searched for in another text.
local COMPARED = 200
local STOCK_PASSWORDS =
  "postgres mysql root admin guest redis mongo rabbitmq minioadmin password secret test dev example"

---@param a write.Finding
---@param b write.Finding
---@return boolean
local function by_line(a, b)
  return a.line < b.line or (a.line == b.line and a.what < b.what)
end

---@param rule write.Rule
---@param subject write.Subject
---@param parts source.Parts
---@return integer[] lines
local function lines_matching(rule, subject, parts)
  local text, places = rule.code and parts.code or parts.text, {}
  if not rules.has_any(text, rule.words) then
    return {}
  elseif rule.sql then
    text, places = subject.text, require("lib.sql-strings").find(subject.text, parts.literals, subject.language)
  else
    text = mewkit.regex.replace(assert(rule.code or rule.text), text, MARK .. "${0}")
    for place in text:gmatch(MARK .. "%s?()") do
      places[#places + 1] = place
    end
  end
  local lines, line_of = {}, source.line_counter(text)
  for _, place in ipairs(places) do
    local line = line_of(place)
    lines[#lines + 1] = line ~= lines[#lines] and line or nil
  end
  return lines
end

---Whether a line's only secret is a stock login to a local service, as in `postgres://postgres:postgres@localhost`.
---@param line string
---@return boolean
local function is_local_login(line)
  local rest, count = line:gsub("://([%w_.-]*):([%w_.-]+)@([%w_.-]+)", function(user, password, host)
    -- A name with no dot is a container's.
    local is_local = not host:find(".", 1, true) or among("127.0.0.1 0.0.0.0 host.docker.internal", host)
    return is_local and (password == user or among(STOCK_PASSWORDS, password)) and "://" .. host or nil
  end)
  return count > 0 and rest ~= line and #mewkit.secrets(rest) == 0
end

---A vendor's credential counts wherever it is. A value that only has a secret's name counts in code alone.
---@param secrets mewkit.Secret[]
---@param subject write.Subject
---@param parts source.Parts
---@return table<integer, string> kinds By line.
local function secret_lines(secrets, subject, parts)
  local kinds, lines = {}, nil
  if #secrets > 0 and subject.language ~= "prose" then
    for _, secret in ipairs(parts.text == subject.text and secrets or mewkit.secrets(parts.text)) do
      lines = lines or source.lines(parts.text)
      if not kinds[secret.line] and (UNQUOTED[subject.language] or lines[secret.line]:find("[\"'`]")) then
        kinds[secret.line] = secret.kind
      end
    end
  end
  for _, secret in ipairs(secrets) do
    kinds[secret.line] = secret.kind ~= "SECRET" and secret.kind or kinds[secret.line]
  end
  return kinds
end

---@param edit mewkit.Edit
---@param subject write.Subject
---@param suspected write.Rule[]
---@param secrets mewkit.Secret[]
---@return write.Finding[] findings In order of line.
function M.find(edit, subject, suspected, secrets)
  local parts, findings, lines = source.split(subject.text, subject.language), {}, nil
  local function add(rule, line)
    lines = lines or source.lines(subject.text)
    if not rules.has_any(lines[line], rule.unless or {}) then
      findings[#findings + 1] =
        { level = rule.level, what = rule.what, fix = rule.fix, line = line, source = lines[line] }
    end
  end
  local kinds, is_test = secret_lines(secrets, subject, parts), files.is_test(edit.path)
  for line, kind in pairs(kinds) do
    local what = kind == "SECRET" and "hard-coded secret" or ("hard-coded secret (%s)"):format(kind)
    local level = kind == "SECRET" and is_test and "WARN" or "BLOCK"
    lines = lines or source.lines(subject.text)
    if not is_local_login(lines[line]) then
      add({ level = level, what = what, fix = "read it from the environment or a secret store" }, line)
    end
  end
  for _, rule in ipairs(suspected) do
    for _, line in ipairs(lines_matching(rule, subject, parts)) do
      add(rule, line)
    end
  end
  if #findings == 0 or files.kind(edit) == "ignored" or files.kind(edit) == "data" then
    return {}
  end
  table.sort(findings, by_line)
  return findings
end

---The findings on lines that `removed` does not have: an edit repeats the lines around what it changes.
---@param findings write.Finding[]
---@param removed string
---@return write.Finding[]
function M.not_in(findings, removed)
  local left, new = {}, {}
  for _, line in ipairs(source.lines(removed)) do
    left[line] = (left[line] or 0) + 1
  end
  for _, finding in ipairs(findings) do
    left[finding.source] = (left[finding.source] or 0) - 1
    new[#new + 1] = left[finding.source] < 0 and finding or nil
  end
  return new
end

---Whether `content` still has the first finding's line. A formatter may have changed it.
---@param findings write.Finding[]
---@param content string
---@return boolean
function M.first_is_in(findings, content)
  return content:find(findings[1].source:sub(1, COMPARED), 1, true) ~= nil
end

---The findings of a whole file that are on added lines, of which the first and the last may be fragments.
---@param in_file write.Finding[]
---@param added write.Finding[]
---@return write.Finding[]
function M.among(in_file, added)
  local is_added, kept = {}, {}
  for _, finding in ipairs(added) do
    is_added[finding.source] = true
  end
  local fragments = { added[1].source:sub(1, COMPARED), added[#added].source:sub(1, COMPARED) }
  for _, finding in ipairs(in_file) do
    kept[#kept + 1] = (is_added[finding.source] or rules.has_any(finding.source, fragments)) and finding or nil
  end
  return kept
end

---@param findings write.Finding[]
---@param others write.Finding[]
---@param key fun(finding: write.Finding): string
---@return write.Finding[] findings Those that are left once each of `others` has taken one with its key.
local function without(findings, others, key)
  local counts, left = {}, {}
  for _, other in ipairs(others) do
    counts[key(other)] = (counts[key(other)] or 0) + 1
  end
  for _, finding in ipairs(findings) do
    counts[key(finding)] = (counts[key(finding)] or 0) - 1
    left[#left + 1] = counts[key(finding)] < 0 and finding or nil
  end
  return left
end

---The findings that an edit brought into a file. One that was on its line before the line changed is not new.
---@param after write.Finding[]
---@param before write.Finding[]
---@param added string
---@return write.Finding[]
function M.gained(after, before, added)
  local function exact(finding)
    return finding.what .. "\n" .. finding.source
  end
  local changed, fragment = without(after, before, exact), added:match("%S[^\r\n]*%S") or ""
  return without(changed, without(before, after, exact), function(finding)
    -- One secret in the place of another is new.
    local is_written = finding.source:find(fragment, 1, true)
      and not mewkit.scrub(finding.source):find(fragment, 1, true)
    return is_written and exact(finding) or finding.what
  end)
end

---@param findings write.Finding[]
---@param more write.Finding[]
---@return write.Finding[] all Each once, in order of line.
function M.joined(findings, more)
  local all = without(more, findings, function(finding)
    return finding.line .. finding.what
  end)
  table.move(findings, 1, #findings, #all + 1, all)
  table.sort(all, by_line)
  return all
end

return M
