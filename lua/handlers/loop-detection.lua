-- Nudges an agent that keeps rewriting one file. A passing check is progress, and restarts the counts.
local files = require("lib.files")
local mewkit = require("mewkit")

local WARN = "@@LOOP_DETECT_WARN@@\n%s\n@@END_LOOP_DETECT@@"
local ESCALATE = "@@LOOP_DETECT_ESCALATE@@\n%s\n@@END_LOOP_DETECT@@"
local REMEMBERED_STEPS = 6

---@class loop.History
---@field count integer
---@field passes integer How many checks had passed when the count began.
---@field steps string[] The latest edits, each as "FROM>TO" in short hashes.

---@param text string
---@return string
local function short_hash(text)
  return mewkit.text.hash(text):sub(1, 6)
end

---Adds an edit to `steps`. True when it repeats an earlier one that has been undone since.
---@param steps string[]
---@param edit mewkit.Edit
---@return boolean
local function is_redone(steps, edit)
  if not edit.added then
    return false
  end
  -- A whole-file write replaces whatever the edit before it left.
  local from = edit.removed and short_hash(edit.removed) or (steps[#steps] or ""):match(">(.*)") or "?"
  local to = short_hash(edit.added)
  local step, undo, done, undone = from .. ">" .. to, to .. ">" .. from, false, false
  for _, earlier in ipairs(steps) do
    undone = (done and earlier == undo) or (undone and earlier ~= step)
    done = done or earlier == step
  end
  steps[#steps + 1] = step
  if #steps > REMEMBERED_STEPS then
    table.remove(steps, 1)
  end
  return undone and from ~= to
end

---@param event mewkit.Event
---@param edit mewkit.Edit
---@param options { warn: integer, escalate: integer }
---@return string? advice
local function judge(event, edit, options)
  local passes, redone = mewkit.state.get("passed-checks") or 0, false
  local name = edit.checkout == event.project_root and edit.path or edit.file
  ---@type loop.History?
  local history = mewkit.state.update(("loop:%s:%s"):format(event.agent_id or "", name), function(old)
    local new = old and old.passes == passes and old or { count = 0, passes = passes, steps = {} }
    new.count, redone = new.count + 1, is_redone(new.steps, edit)
    return new
  end)
  if not history then
    return nil
  end
  local edited = ("%s has been edited %d times with no passing check."):format(edit.path, history.count)
  local circling = redone and " An edit was undone and then redone, so you are going in a circle." or ""
  if options.escalate > 0 and history.count % options.escalate == 0 then
    mewkit.state.update("escalated", function(escalated)
      escalated = escalated or {}
      escalated[edit.path] = history.count
      return escalated
    end)
    local advice =
      " Stop editing it. Write down what you tried and why it failed, then change approach or ask the user."
    return ESCALATE:format(edited .. circling .. advice)
  elseif history.count == options.warn or redone then
    return WARN:format(edited .. circling .. " Re-read the file and the error, and run a check before the next edit.")
  end
end

---@param event mewkit.Event
---@param options table<string, any>
---@return mewkit.Verdict|string|nil
return function(event, options)
  if not event.tool or event.tool.status == "failed" then
    return nil
  end
  local advice, counted = {}, {}
  for _, edit in ipairs(event.edits) do
    -- Commands also write logs and scratch files, over and over, to no harm.
    local is_work = not event.command or files.is_code(files.kind(edit)) or files.kind(edit) == "prose"
    if edit.kind ~= "delete" and is_work and not counted[edit.file] then
      counted[edit.file] = true
      advice[#advice + 1] = judge(event, edit, options)
    end
  end
  return table.concat(advice, "\n")
end
