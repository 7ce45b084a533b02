-- Enters edits and the runs of checks in the session's records.
local advice = require("lib.checks.advice")
local aside = require("lib.checks.aside")
local content = require("lib.checks.content")
local elsewhere = require("lib.checks.elsewhere")
local failures = require("lib.checks.failures")
local mewkit = require("mewkit")
local outcome = require("lib.checks.outcome")
local output_of = require("lib.checks.output-of")
local packages = require("lib.checks.packages")
local records = require("lib.checks.record")
local scratch = require("lib.checks.scratch")
local spread = require("lib.checks.spread")
local stashes = require("lib.checks.stashes")
local symptoms = require("lib.checks.symptoms")

local M = {}

---@param edits mewkit.Edit[]
---@param is_late? boolean They showed only between calls.
function M.edits(edits, is_late)
  if edits[1] then
    content.note_edits(edits, is_late)
    records.note_edits(edits, scratch.sort_out(edits))
  end
end

---A formatter leaves verified what was verified.
---@param edits mewkit.Edit[]
function M.formatting(edits)
  local others, scopes = {}, {}
  for _, edit in ipairs(edits) do
    local pass = content.last_pass(edit)
    others[#others + 1] = not pass and edit or nil
    scopes[pass and pass.directory or ""] = pass
  end
  M.edits(others)
  for _, scope in pairs(scopes) do
    if not (records.get() or failures.has_new(failures.get(), scope)) then
      content.note_pass(scope, true)
    end
  end
end

---Changes that no call showed. A pass that ended after one of them has seen it, or made it.
---@param edits mewkit.Edit[]
function M.late_edits(edits)
  local unchecked = {}
  for _, edit in ipairs(edits) do
    local pass, file = content.last_pass(edit), mewkit.fs.stat(edit.file)
    unchecked[#unchecked + 1] = not (pass and file and file.modified <= pass.time) and edit or nil
  end
  M.edits(unchecked, true)
end

---@param steps checks.Step[]
---@param at integer The position of a check that passed.
---@param event mewkit.Event
---@param edit_count integer
---@param is_current boolean The files are still as it left them.
local function note_pass(steps, at, event, edit_count, is_current)
  local command, line = assert(steps[at].command), assert(event.command)
  local scope = packages.scope_of(command)
  records.note_pass(scope, line, content.edited_after(edit_count))
  if scope and failures.get()[1] and not aside.during(steps, at, event, scope.checkout, edit_count) then
    local clear = failures.clearing(spread.with_choice(command, line, at), scope, edit_count)
    failures.change(clear)
    stashes.note_pass(scope.checkout, clear, edit_count)
  end
  if scope then
    content.note_pass(scope, is_current and not failures.has_new(failures.get(), scope))
  end
end

---@param steps checks.Step[]
---@return boolean
local function mixes_trees(steps)
  local checks, moves = 0, false
  for _, step in ipairs(steps) do
    checks, moves = checks + (step.kind and 1 or 0), moves or step.moves_tree ~= nil
  end
  return moves and checks > 1
end

---@param steps checks.Step[]
---@param at integer The position of a check that failed.
---@param event mewkit.Event
---@param edit_count integer
local function note_failure(steps, at, event, edit_count)
  local command = assert(steps[at].command)
  local scope = packages.scope_of(command)
  local typed, output = advice.as_written(command, event), output_of(event.tool)
  local failure = scope
    and failures.of(spread.with_choice(command, event.command, at), scope, typed, edit_count, output)
  if not failure then
    return
  end
  local shows_all = outcome.shows_all(steps, at, event)
  local is_whole = shows_all and not outcome.lacks_start(steps, at, event)
  -- Runs with and without the edits that share one output would always look alike.
  failure.symptoms = not mixes_trees(steps) and symptoms.of(output, is_whole) or nil
  if aside.during(steps, at, event, failure.checkout, edit_count) then
    failures.note_without_edits(failure)
  elseif not steps[at].is_void then
    failure.excuse = edit_count > 0 and shows_all and elsewhere(failure, output) or nil
    failure.edit = failure.excuse and 0 or failure.edit
    content.note_failure()
    if failures.note(failure) then
      records.send_back_again()
    end
  end
end

---@param steps checks.Step[]
---@param at integer The position of a check.
---@param event mewkit.Event
---@param edit_count integer How many edits came before its start.
function M.run(steps, at, event, edit_count)
  local command, result = assert(steps[at].command), outcome.of(steps, at, event)
  if result == "failed" then
    note_failure(steps, at, event, edit_count)
  end
  if steps[at].is_void then
    return
  elseif result == "passed" then
    local is_current = edit_count == content.edits()
    for later = at + 1, #steps do
      is_current = is_current
        and not steps[later].moves_tree
        and (steps[later].only_formats or not steps[later].edits[1])
    end
    return note_pass(steps, at, event, edit_count, is_current)
  end
  -- The line succeeded, but a pipe or a later command hid the check's own status.
  local is_hidden = result == "unknown" and event.tool.status == "ok" and command.status ~= "proven"
  records.note_unproven(is_hidden and advice.retyped(command, event) or nil)
end

return M
