-- Nudges an agent that keeps reworking one file, or running into one failure. A passing check restarts a file's count.
local baseline = require("lib.build.baseline")
local call = require("lib.checks.call")
local loops = require("lib.checks.loops")
local mewkit = require("mewkit")
local repeats = require("lib.checks.repeats")

local WARN = "@@LOOP_DETECT_WARN@@\n%s\n@@END_LOOP_DETECT@@"
local ESCALATE = "@@LOOP_DETECT_ESCALATE@@\n%s\n@@END_LOOP_DETECT@@"
local REREAD = "%s Re-read the file%s, and run a check before the next edit."
local STOP = "%s Stop editing it. Write down what you tried%s, then change approach or ask the user."
local REPEATED = "`%s` has failed %d times in a row with the same output. Find the cause before you run it again."
local MOST_REPEATS = 3

---Whether build-verify has reported an error that still stands since an edit of this file.
---@param edit mewkit.Edit
---@return boolean
local function is_broken(edit)
  for _, job in pairs(baseline.broken()) do
    if job.edits[1].file == edit.file then
      return true
    end
  end
  return false
end

---@param event mewkit.Event
---@param edit mewkit.Edit
---@param options { warn: integer, escalate: integer }
---@return string? advice
local function judge(event, edit, options)
  local seen = loops.count(event, edit, repeats.failures(event), is_broken(edit))
  if not seen then
    return nil
  end
  local facts = ("%s has been edited %d times with no passing check"):format(edit.path, seen.count)
  facts = facts .. (seen.is_partial and ", not counting edits that were new work." or ".")
  if seen.is_redone then
    facts = facts .. " An edit was undone and then redone, so you are going in a circle."
  end
  if options.escalate > 0 and seen.count % options.escalate == 0 then
    if seen.is_seen then
      loops.note_escalated(edit.path, seen.count)
    end
    return ESCALATE:format(STOP:format(facts, seen.has_error and " and why it failed" or ""))
  elseif seen.count == options.warn or seen.is_redone then
    return WARN:format(REREAD:format(facts, seen.has_error and " and the error" or ""))
  end
end

---@param event mewkit.Event
---@param options table<string, any>
---@return string
return function(event, options)
  local steps, advice, counted = call.steps(event), {}, {}
  for _, step in ipairs(steps) do
    -- A step's edits are those to code: never prose, plans or what a tool leaves behind.
    for _, edit in ipairs((step.only_formats or step.moves_tree) and {} or step.edits) do
      if edit.kind ~= "delete" and not counted[edit.file] then
        counted[edit.file] = true
        advice[#advice + 1] = judge(event, edit, options)
      end
    end
  end
  local failures = event.command and repeats.note(steps, event) or 0
  if failures == MOST_REPEATS then
    table.insert(advice, WARN:format(REPEATED:format(mewkit.text.one_line(mewkit.scrub(event.command), 120), failures)))
  end
  return table.concat(advice, "\n")
end
