-- A failure goes into a stash with the session's edits, and stands again when they come back, unless it was mended meanwhile.
local among = require("lib.among")
local content = require("lib.checks.content")
local edited_files = require("lib.session.edited-files")
local failures = require("lib.checks.failures")
local mewkit = require("mewkit")
local output_of = require("lib.checks.output-of")
local packages = require("lib.checks.packages")

local M = {}

local KEY = "stashed-failures:"
local MOST_STASHES = 5

---@param checkout string
---@return boolean
local function took_edits(checkout)
  for _, file in ipairs(edited_files.all()) do
    if file.checkout == checkout then
      local hash = mewkit.fs.hash(mewkit.path.join(checkout, file.path))
      if (hash and hash:sub(1, #(file.seen or hash))) ~= file.seen then
        return true
      end
    end
  end
  return false
end

---Keeps a stack beside git's, so that a stash which was given up does not come back with a later one.
---@param step checks.Step A `git stash` of any kind.
---@param event mewkit.Event
function M.follow(step, event)
  local git = assert(step.command.git)
  local checkout = packages.checkout_at(git.cwd)
  local stack = checkout and mewkit.state.get(KEY .. checkout) or {}
  if not (checkout and (stack[1] or failures.get()[1])) then
    return
  end
  local verb, named = git.operands[1], git.operands[#git.operands] or ""
  local at = (tonumber(named:match("^stash@{(%d+)}$") or named:match("^%d+$")) or 0) + 1
  if step.moves_tree == "away" and not output_of(event.tool):find("No local changes to save", 1, true) then
    local taken = {}
    for _, failure in ipairs(took_edits(checkout) and failures.get() or {}) do
      taken[#taken + 1] = failure.checkout == checkout and failure.edit > 0 and failure or nil
    end
    stack =
      table.move(stack, 1, math.min(#stack, MOST_STASHES - 1), 2, { { failures = taken, edits = content.edits() } })
  elseif step.moves_tree == "back" and stack[at] then
    failures.bring_back(stack[at].failures)
  end
  if step.moves_tree ~= "away" and stack[at] and among("pop branch drop", verb) then
    table.remove(stack, at)
  end
  mewkit.state.set(KEY .. checkout, verb ~= "clear" and stack[1] and stack or nil)
end

---A pass after a further edit also counts against the failures that were stashed before that edit.
---@param checkout string
---@param clear fun(failures: checks.Failure[]): checks.Failure[]
---@param edit_count integer
function M.note_pass(checkout, clear, edit_count)
  local stack = mewkit.state.get(KEY .. checkout)
  for _, stash in ipairs(stack or {}) do
    stash.failures = stash.edits < edit_count and clear(stash.failures) or stash.failures
  end
  if stack then
    mewkit.state.set(KEY .. checkout, stack)
  end
end

return M
