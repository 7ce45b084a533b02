-- The session's record of edits that no passing check has followed.
local files = require("lib.files.kind")
local mewkit = require("mewkit")
local packages = require("lib.checks.packages")

local M = {}

local KEY = "unverified"
local PASSES = "passed-checks"
local SENT_BACK = "sent-back"
local STASHED = "stashed:"
local MOST_PATHS = 200
local LONGEST_COMMAND = 500

---@class (exact) checks.Record
---@field paths table<string, string[]> By checkout. None of the lists is empty.
---@field blocks? integer Stops refused so far.
---@field told? true The user knows, so nothing more is said until the next edit.
---@field earlier? true The agent has had its reminder, or the edits belong to an earlier turn.
---@field hidden? string The last check whose result could not be seen.

---@return checks.Record?
function M.get()
  return mewkit.state.get(KEY)
end

---@return integer count How many checks have passed in this session.
function M.passes()
  return mewkit.state.get(PASSES) or 0
end

---Changes the record, and removes it once it names no file.
---@param apply fun(record: checks.Record)
---@return boolean saved
local function change(apply)
  local _, problem = mewkit.state.update(KEY, function(record)
    record = record or { paths = {} }
    apply(record)
    return next(record.paths) and record
  end)
  return problem == nil
end

---@param record checks.Record
---@param checkout string
---@param path string
local function add(record, checkout, path)
  if record.told then
    record.blocks = nil
  end
  record.told, record.earlier = nil, nil
  local paths = record.paths[checkout] or {}
  for _, known in ipairs(paths) do
    if known == path then
      return
    end
  end
  if #paths < MOST_PATHS then
    table.insert(paths, path)
  end
  record.paths[checkout] = paths
end

---Adds a step's edits, except that the removal of scratch files takes those out.
---@param record checks.Record
---@param edits mewkit.Edit[]
---@param scratch table<mewkit.Edit, table<string, true>> The files that each such removal covers.
function M.take(record, edits, scratch)
  for _, edit in ipairs(edits) do
    if scratch[edit] then
      local kept = {}
      for _, path in ipairs(record.paths[edit.checkout] or {}) do
        if not scratch[edit][edit.checkout .. "/" .. path] then
          table.insert(kept, path)
        end
      end
      record.paths[edit.checkout] = kept[1] and kept
    else
      add(record, edit.checkout, edit.path)
    end
  end
end

---Drops the files that a check speaks for.
---@param record checks.Record
---@param scope checks.Scope
---@param is_later? fun(checkout: string, path: string): boolean Whether one was edited after the check began.
function M.clear(record, scope, is_later)
  local kept = {}
  for _, path in ipairs(record.paths[scope.checkout] or {}) do
    if not packages.covers(scope, scope.checkout, path) or (is_later and is_later(scope.checkout, path)) then
      table.insert(kept, path)
    end
  end
  record.paths[scope.checkout] = kept[1] and kept
end

function M.forget()
  mewkit.state.set(KEY, nil)
end

function M.send_back_again()
  if mewkit.state.get(SENT_BACK) then
    mewkit.state.set(SENT_BACK, nil)
  end
end

---@param edits mewkit.Edit[]
---@param scratch table<mewkit.Edit, table<string, true>>
function M.note_edits(edits, scratch)
  M.send_back_again()
  change(function(record)
    M.take(record, edits, scratch)
  end)
end

---@param scope? checks.Scope
---@param line string It also speaks for any other checkout that this names.
---@param is_later fun(checkout: string, path: string): boolean
function M.note_pass(scope, line, is_later)
  mewkit.state.update(PASSES, function(count)
    return (count or 0) + 1
  end)
  change(function(record)
    record.hidden = nil
    for checkout in pairs(record.paths) do
      local is_named = line:find(checkout, 1, true) and not (scope and scope.checkout:find(checkout, 1, true))
      if is_named or not mewkit.fs.exists(checkout) then
        M.clear(record, { checkout = checkout, directory = checkout }, is_later)
      elseif scope and scope.checkout == checkout then
        M.clear(record, scope, is_later)
      end
    end
  end)
end

---@param retyped? string The check, if it may have passed and is worth running again in the open.
function M.note_unproven(retyped)
  local command = retyped and mewkit.scrub(retyped)
  change(function(record)
    record.hidden = command and #command <= LONGEST_COMMAND and command or nil
  end)
end

---@param blocks? integer
---@return boolean saved
function M.note_reminder(blocks)
  return change(function(record)
    record.blocks, record.earlier = blocks or record.blocks, true
  end)
end

function M.note_told()
  change(function(record)
    record.told = true
  end)
end

function M.note_new_turn()
  local current = M.get()
  if current and (current.blocks or not current.earlier) then
    change(function(record)
      record.earlier, record.blocks = true, nil
    end)
  end
end

---@return boolean is_first No commit or push has been sent back since the last edit.
function M.send_back_once()
  return not mewkit.state.get(SENT_BACK) and mewkit.state.set(SENT_BACK, true) ~= nil
end

---Edits that were unverified when they were stashed are so again when they come back.
---@param directory string
function M.stash(directory)
  local checkout, record = packages.checkout_at(directory), M.get()
  local paths = record and record.paths[checkout]
  if paths then
    local earlier = mewkit.state.get(STASHED .. checkout) or {}
    mewkit.state.set(STASHED .. checkout, table.move(earlier, 1, math.min(#earlier, MOST_PATHS), #paths + 1, paths))
  end
end

---@param directory string
function M.unstash(directory)
  local checkout = packages.checkout_at(directory) or ""
  local paths = mewkit.state.get(STASHED .. checkout)
  if paths then
    mewkit.state.set(STASHED .. checkout, nil)
    change(function(record)
      for _, path in ipairs(paths) do
        add(record, checkout, path)
      end
    end)
  end
end

---@param record checks.Record
---@return string[] checkouts Sorted.
function M.checkouts(record)
  local checkouts = {}
  for checkout in pairs(record.paths) do
    checkouts[#checkouts + 1] = checkout
  end
  table.sort(checkouts)
  return checkouts
end

---The files, named from the project's root.
---@param record checks.Record
---@param event mewkit.Event
---@return string
function M.describe(record, event)
  local names, is_full = {}, false
  for _, checkout in ipairs(M.checkouts(record)) do
    is_full = is_full or #record.paths[checkout] >= MOST_PATHS
    for _, path in ipairs(record.paths[checkout]) do
      names[#names + 1] = checkout == event.project_root and path or checkout .. "/" .. path
    end
  end
  return files.listed(names, 10) .. (is_full and " at least" or "")
end

return M
