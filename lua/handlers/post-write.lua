-- Tells the agent about secrets and unsafe code in what it has just written. The write itself stays.
local mewkit = require("mewkit")
local modes = require("lib.modes")
local rules = require("lib.write-rules")

local MOST_SHOWN = 20
-- How many bytes on each side of an edit may belong to its statement.
local AROUND = 500

---@class write.Report
---@field findings write.Finding[]
---@field place string What the line numbers count in.

---@param path string
---@return boolean
local function is_dotenv(path)
  local suffix = ("/" .. path):match("/%.env(%.?[%w.]*)$")
  return suffix ~= nil and not (suffix:find("example") or suffix:find("sample") or suffix:find("template"))
end

---@param edit mewkit.Edit
---@param text string
---@return write.Finding[]
local function inspect(edit, text)
  local language = rules.language(edit.path)
  local suspected, secrets = rules.suspected(language, text), mewkit.secrets(text)
  if #suspected + #secrets == 0 or is_dotenv(edit.path) then
    return {}
  end
  return require("lib.write-findings").find(edit, { text = text, language = language }, suspected, secrets)
end

---The findings in the added text, at their lines in the file.
---@param event mewkit.Event
---@param edit mewkit.Edit
---@return write.Report?
local function check_added(event, edit)
  local findings = inspect(edit, edit.added or "")
  if #findings == 0 or (edit.kind == "write" and not event.command) then
    return { findings = findings, place = edit.path }
  end
  -- Only the file has the line numbers, and shows whether a fragment lies in a comment.
  local lines = require("lib.write-findings")
  local new = lines.not_in(findings, edit.removed or "")
  local content = #new > 0 and mewkit.fs.read(edit.file)
  if content and (lines.first_is_in(new, content) or event.command) then
    return { findings = lines.among(inspect(edit, content), new), place = edit.path }
  elseif event.tool.status ~= "failed" then
    return { findings = new, place = edit.kind == "write" and edit.path or "the text added to " .. edit.path }
  end
end

---The file before an edit that replaced text in it, and the span of `content` where that happened.
---@param edit mewkit.Edit
---@param content string
---@return string? before nil when it cannot be told.
---@return integer first
---@return integer last
local function undone(edit, content)
  local added, removed, original = edit.added or "", edit.removed or "", edit.original
  local first = original and original:find(removed, 1, true)
  if original and first then
    local is_once = #content - #original == #added - #removed and not original:find(removed, first + 1, true)
    return original, first, is_once and first + #added or #content
  elseif original and original:find(removed:match("[^\r\n]*"), 1, true) then
    return original, 1, #content
  elseif not added:find("%S") then
    return nil, 0, 0
  end
  -- The host has not said where, so each place that has the added text is taken for it.
  local pieces, from, at = {}, 1, content:find(added, 1, true)
  first = at
  while at do
    pieces[#pieces + 1], from = content:sub(from, at - 1), at + #added
    at = content:find(added, from, true)
  end
  pieces[#pieces + 1] = content:sub(from)
  return first and table.concat(pieces, removed), first or 0, from
end

---As `check_added`, with the findings that need the text around the edit, as when `string` becomes `any`.
---@param event mewkit.Event
---@param edit mewkit.Edit
---@return write.Report?
local function check_edit(event, edit)
  local report = check_added(event, edit)
  local replaces = edit.kind == "modify" and (edit.removed or "") ~= "" and event.tool.status ~= "failed"
  local content = replaces and report and report.place == edit.path and mewkit.fs.read(edit.file)
  if not (report and content) then
    return report
  end
  local before, first, last = undone(edit, content)
  local near = before and content:sub(math.max(1, first - AROUND), last + AROUND)
  local is_suspect = near and (#rules.suspected(rules.language(edit.path), near) > 0 or #mewkit.secrets(near) > 0)
  local after = is_suspect and inspect(edit, content) or {}
  if before and #after > #report.findings then
    local lines = require("lib.write-findings")
    report.findings = lines.joined(report.findings, lines.gained(after, inspect(edit, before), edit.added or ""))
  end
  return report
end

---@param event mewkit.Event
---@param edit mewkit.Edit
---@return write.Report?
local function check_file(event, edit)
  local files = require("lib.files")
  if not files.is_code(files.kind(edit)) then
    return check_edit(event, edit)
  end
  local content = mewkit.fs.read(edit.file)
  if not content then
    return check_added(event, edit)
  end
  return { findings = content:find("\0", 1, true) and {} or inspect(edit, content), place = edit.path }
end

---@param reports write.Report[]
---@param levels string[] In the order to show them.
---@return mewkit.Verdict?
local function verdict(reports, levels)
  local lines, count = {}, 0
  for _, level in ipairs(levels) do
    for _, report in ipairs(reports) do
      for _, finding in ipairs(report.findings) do
        count = count + (finding.level == level and 1 or 0)
        if finding.level == level and count <= MOST_SHOWN then
          local place = mewkit.text.one_line(report.place, 300)
          lines[count] = ("%s — %s at line %d in %s: %s"):format(
            level,
            finding.what,
            finding.line,
            place,
            finding.fix
          )
        end
      end
    end
  end
  if count == 0 then
    return nil
  elseif count > MOST_SHOWN then
    lines[#lines + 1] = ("... and %d more."):format(count - MOST_SHOWN)
  end
  if lines[1]:find("^BLOCK") then
    lines[#lines + 1] = "The change was saved. Fix each BLOCK now, or tell the user why it is safe."
    return { block = table.concat(lines, "\n") }
  end
  return { context = table.concat(lines, "\n") }
end

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  local scope = #event.edits > 0 and event.tool and modes.current().scan or "off"
  -- A command that failed may still have written its file.
  if scope == "off" or (event.tool.status == "failed" and not event.command) then
    return nil
  end
  local reports, is_read = {}, {}
  for _, edit in ipairs(event.edits) do
    if edit.kind ~= "delete" and not is_read[edit.file] then
      is_read[edit.file] = scope == "file"
      reports[#reports + 1] = (scope == "file" and check_file or check_edit)(event, edit)
    end
  end
  return verdict(reports, scope == "block-only" and { "BLOCK" } or { "BLOCK", "WARN" })
end
