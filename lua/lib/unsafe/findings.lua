-- Turns what post-write suspects in a text into findings.
local among = require("lib.among")
local files = require("lib.files.kind")
local mewkit = require("mewkit")
local rules = require("lib.unsafe.rules")
local source = require("lib.unsafe.source-text")
local sql_strings = require("lib.unsafe.sql-strings")

local M = {}

---@class write.Finding
---@field rule? string Its name. A secret has none.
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
-- How many of the findings that went are compared with each one that came.
local MOST_COMPARED = 50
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
  if rule.words and not rules.has_any(text, rule.words) then
    return {}
  elseif rule.sql then
    text, places = subject.text, sql_strings.find(subject.text, parts.literals, subject.language)
  else
    text = rule.safe and mewkit.regex.replace(rule.safe, text, "${1}") or text
    text = mewkit.regex.replace(assert(rule.code or rule.text), text, MARK .. "${0}")
    for place in text:gmatch(MARK .. "%s?()") do
      places[#places + 1] = place
    end
  end
  local lines, line_of = {}, source.line_counter(text)
  for _, place in ipairs(places) do
    local line = line_of(place)
    if line ~= lines[#lines] then
      table.insert(lines, line)
    end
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

---Whether a line's only secrets say that they are made up, as "test-token-1" and "password123" do.
---@param line string
---@return boolean
local function is_made_up(line)
  local rest = line:gsub("([\"'`])([%w!_-]+)%1(%s*[:=]?)", function(quote, text, after)
    local words = text:lower():gsub("pass[wo]*rd%f[%d]", "test")
    return not after:find("%S") and words:find("%f[%w]test") and quote .. quote .. after or nil
  end)
  return rest ~= line and #mewkit.secrets(rest) == 0
end

---A vendor's credential counts wherever it is. A value that only has a secret's name counts in code alone.
---@param secrets mewkit.Secret[]
---@param subject write.Subject
---@param parts source.Parts
---@return table<integer, string> kinds By line.
local function secret_lines(secrets, subject, parts)
  local kinds = {}
  if #secrets > 0 and subject.language ~= "prose" then
    local lines = source.lines(parts.text)
    for _, secret in ipairs(mewkit.secrets(parts.text)) do
      if not kinds[secret.line] and (UNQUOTED[subject.language] or lines[secret.line]:find("[\"'`]")) then
        kinds[secret.line] = secret.kind
      end
    end
  end
  for _, secret in ipairs(secrets) do
    if secret.kind ~= "SECRET" then
      kinds[secret.line] = secret.kind
    end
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
        { rule = rule.name, level = rule.level, what = rule.what, fix = rule.fix, line = line, source = lines[line] }
    end
  end
  local kinds, is_test = secret_lines(secrets, subject, parts), files.is_test(edit.path)
  for line, kind in pairs(kinds) do
    local level, what = "BLOCK", "hard-coded secret"
    if kind ~= "SECRET" then
      what = ("%s (%s)"):format(what, kind)
    elseif is_test then
      level = "WARN"
    end
    lines = lines or source.lines(subject.text)
    if not (is_local_login(lines[line]) or (level == "WARN" and is_made_up(lines[line]))) then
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

---The findings on lines that a call says it adds, for when there is no diff.
---@param findings write.Finding[]
---@param edit mewkit.Edit
---@return write.Finding[]
function M.claimed(findings, edit)
  local is_added, kept = {}, {}
  for line in edit.added:gmatch("%S[^\r\n]*") do
    is_added[line] = true
  end
  for line in (edit.removed or ""):gmatch("%S[^\r\n]*") do
    is_added[line] = nil
  end
  for _, finding in ipairs(findings) do
    kept[#kept + 1] = is_added[finding.source:match("%S[^\r\n]*")] and finding or nil
  end
  return kept
end

---Whether one line is the other with a small change, which leaves any secret in it alone.
---@param old string
---@param new string
---@return boolean
local function is_retouched(old, new)
  local shorter, head, tail = math.min(#old, #new), 0, 0
  while head < shorter and old:byte(head + 1) == new:byte(head + 1) do
    head = head + 1
  end
  while head + tail < shorter and old:byte(-tail - 1) == new:byte(-tail - 1) do
    tail = tail + 1
  end
  local is_alike = head + tail == shorter or (head + tail) * 2 >= math.max(#old, #new)
  local shown = is_alike and mewkit.scrub(new)
  return shown and shown ~= mewkit.scrub(old) and shown:find(new:sub(head + 1, -tail - 1), 1, true) ~= nil
end

---The same after a formatter has been at the line.
---@param finding write.Finding
---@return string
local function identity(finding)
  return finding.what .. finding.source:gsub("[%s\"',;]", "")
end

---The findings that an edit brought into a file. One whose line only moved, or changed elsewhere, is not new.
---@param after write.Finding[]
---@param before write.Finding[]
---@param edit mewkit.Edit
---@return write.Finding[]
function M.gained(after, before, edit)
  local is_added, unmatched, is_old = {}, {}, {}
  for _, line in ipairs(edit.added_lines) do
    is_added[line.number] = true
  end
  for _, finding in ipairs(before) do
    unmatched[identity(finding)] = (unmatched[identity(finding)] or 0) + 1
  end
  -- Of two lines that read alike, the one that was there takes the match.
  for _, on_added_lines in ipairs({ false, true }) do
    for _, finding in ipairs(after) do
      local id = identity(finding)
      if (is_added[finding.line] or false) == on_added_lines and (unmatched[id] or 0) > 0 then
        unmatched[id], is_old[finding] = unmatched[id] - 1, true
      end
    end
  end
  local gone, new = {}, {}
  for _, finding in ipairs(before) do
    gone[#gone + 1] = #gone < MOST_COMPARED and unmatched[identity(finding)] > 0 and finding or nil
  end
  for _, finding in ipairs(after) do
    for index, old in ipairs(gone) do
      if not is_old[finding] and old.what == finding.what and is_retouched(old.source, finding.source) then
        is_old[finding] = table.remove(gone, index)
      end
    end
    new[#new + 1] = not is_old[finding] and finding or nil
  end
  return new
end

return M
