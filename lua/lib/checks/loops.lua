-- How often each agent has gone back over each file since a check last passed.
local has_any = require("lib.files.has-any")
local mewkit = require("mewkit")
local records = require("lib.checks.record")

local M = {}

local ESCALATED = "escalated"
local REMEMBERED_STEPS = 6
local REMEMBERED_LINES = 300
-- These grow with every function that is added.
local LISTS = { "^import ", "^from %S+ import ", "^use ", "^pub use ", "^export {", "^module%.exports", "^__all__" }

---@class (exact) loops.History
---@field count integer The edits that count.
---@field edits integer All of them.
---@field passes integer How many checks had passed when the counts began.
---@field steps string[] The latest edits, each as "FROM>TO" in short hashes.
---@field lines string The lines that were added, as short hashes that each end in a space.
---@field is_own? boolean The agent made the file, and so every line of it.
---@field failures? integer How many commands had failed at the last edit.
---@field was_broken? boolean The last edit left an error.
---@field is_seen? boolean An edit was seen to be rework or to follow a failure, rather than assumed to.

---@class (exact) loops.Count
---@field count integer
---@field is_partial boolean Other edits did not count.
---@field is_seen boolean
---@field is_redone boolean
---@field has_error boolean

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
  local from = edit.removed and short_hash(edit.removed) or (steps[#steps] or ">?"):match(">(.*)")
  local to = short_hash(edit.added)
  local step, undo, done, undone = from .. ">" .. to, to .. ">" .. from, false, false
  for _, earlier in ipairs(steps) do
    if earlier == step then
      done, undone = true, false
    elseif earlier == undo then
      undone = done
    end
  end
  table.insert(steps, step)
  if #steps > REMEMBERED_STEPS then
    table.remove(steps, 1)
  end
  return undone
end

---The lines that say something, whatever their layout.
---@param text? string
---@return table<string, true> hashes
local function lines_of(text)
  local hashes, count = {}, 0
  for line in (text or ""):gmatch("%S[^\n]*") do
    if line:find("%w") and not has_any(line, LISTS) then
      hashes[short_hash((line:gsub("[%s,;]", ""):gsub("'", '"'))) .. " "], count = true, count + 1
    end
    if count == REMEMBERED_LINES then
      break
    end
  end
  return hashes
end

---Adds an edit's lines to the history. True when it changes one that the agent wrote.
---@param history loops.History
---@param edit mewkit.Edit
---@return boolean
local function is_rework(history, edit)
  local added, found = lines_of(edit.added), false
  for line in pairs(lines_of(edit.removed)) do
    -- A line that is only moved or indented is not changed.
    found = found or (not added[line] and (history.is_own or history.lines:find(line, 1, true) ~= nil))
    added[line] = nil
  end
  for line in pairs(added) do
    history.lines = history.lines .. line
  end
  history.lines = history.lines:sub(-7 * REMEMBERED_LINES)
  return found
end

---Enters an edit.
---@param event mewkit.Event
---@param edit mewkit.Edit
---@param failures integer How many of the agent's commands have failed.
---@param is_broken boolean The file has an error that was reported.
---@return loops.Count? count nil when the edit does not count, or cannot be saved.
function M.count(event, edit, failures, is_broken)
  local passes, result = records.passes(), nil
  local name = edit.checkout == event.project_root and edit.path or edit.file
  ---@param history? loops.History
  local saved = mewkit.state.update(("loop:%s:%s"):format(event.agent_id or "", name), function(history)
    local old = history or { is_own = edit.added_lines and not edit.original }
    if not history or history.passes ~= passes or not history.lines then
      history = { count = 0, edits = 0, passes = passes, steps = {}, lines = old.lines or "", is_own = old.is_own }
    end
    local has_error = history.was_broken or failures > (history.failures or failures)
    local redone = is_redone(history.steps, edit)
    local is_seen = is_rework(history, edit) or has_error or redone
    history.edits, history.failures, history.was_broken = history.edits + 1, failures, is_broken
    history.is_seen = history.is_seen or is_seen
    if is_seen or history.count == 0 or not edit.removed then
      history.count = history.count + 1
      result = {
        count = history.count,
        is_partial = history.edits > history.count,
        is_seen = history.is_seen,
        is_redone = redone,
        has_error = has_error or is_broken,
      }
    end
    return history
  end)
  return saved and result
end

---@return table<string, integer> counts By path, for the files whose edits went too far.
function M.escalated()
  return mewkit.state.get(ESCALATED) or {}
end

---@param path string
---@param count integer
function M.note_escalated(path, count)
  mewkit.state.update(ESCALATED, function(counts)
    counts = counts or {}
    counts[path] = count
    return counts
  end)
end

return M
