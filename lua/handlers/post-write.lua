-- Tells the agent about secrets and unsafe code in what it has just written. The write itself stays.
-- What counts as unsafe is the table in lib/unsafe/rules.lua, which `options.rules` changes.
local choose = require("lib.unsafe.choice")
local mewkit = require("mewkit")
local modes = require("lib.modes")
local written = require("lib.unsafe.written")

local MOST_SHOWN = 20
local LINE = "%s — %s at line %d in %s: %s"

---@param lines string[]
---@param reports write.Report[]
---@param level "BLOCK"|"WARN"
local function add_lines(lines, reports, level)
  for _, report in ipairs(reports) do
    local place = mewkit.text.one_line(report.place, 300)
    for _, finding in ipairs(report.findings) do
      if finding.level == level then
        local name = finding.rule and (" [%s]"):format(finding.rule) or ""
        table.insert(lines, LINE:format(level, finding.what, finding.line, place, finding.fix) .. name)
      end
    end
  end
end

---For `mewkit check`, which shows each at its line.
---@param reports write.Report[]
---@param warns boolean
---@return mewkit.Verdict?
local function as_findings(reports, warns)
  local list, blocks = {}, false
  for _, report in ipairs(reports) do
    for _, finding in ipairs(report.findings) do
      local text, warning = finding.what .. ": " .. finding.fix, finding.level == "WARN"
      blocks = blocks or not warning
      if warns or not warning then
        table.insert(list, { path = report.place, line = finding.line, text = text, warning = warning })
      end
    end
  end
  return list[1] and { [blocks and "block" or "context"] = list[1].text, findings = list }
end

---@param event mewkit.Event
---@param options table<string, any>
---@return mewkit.Verdict?
return function(event, options)
  if #event.edits == 0 then
    return nil
  end
  local scope, reports = modes.current().scan, {}
  local rules, problems = choose(options.rules, scope == "strict")
  for _, edit in ipairs(scope ~= "off" and event.edits or {}) do
    reports[#reports + 1] = edit.kind ~= "delete" and written.in_edit(event, edit, rules) or nil
  end
  if event.stage == "check" then
    return as_findings(reports, scope ~= "block-only")
  end

  local lines = {}
  add_lines(lines, reports, "BLOCK")
  local blocks = #lines > 0
  if scope ~= "block-only" then
    add_lines(lines, reports, "WARN")
  end
  local text = table.concat(lines, "\n", 1, math.min(#lines, MOST_SHOWN))
  if #lines > MOST_SHOWN then
    text = ("%s\n... and %d more."):format(text, #lines - MOST_SHOWN)
  end
  if blocks then
    return {
      block = text .. "\nThe change was saved. Fix each BLOCK now, or tell the user why it is safe.",
      notify = problems,
    }
  end
  return { context = lines[1] and text, notify = problems }
end
