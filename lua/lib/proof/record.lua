-- The session's record of edits that no passing check has followed.
local files = require("lib.files")
local mewkit = require("mewkit")

local M = {}

local KEY = "unverified"
local MOST_PATHS = 200

---@class (exact) proof.Record
---@field paths table<string, string[]> By checkout. None of the lists is empty.
---@field blocks? integer Stops refused so far.
---@field told? true The user knows, so nothing more is said until the next edit.
---@field earlier? true The edits belong to an earlier turn.
---@field hidden? string The last check whose result could not be seen.

---@return proof.Record?
function M.get()
  return mewkit.state.get(KEY)
end

---Changes the record, and removes it once it names no file.
---@param change fun(record: proof.Record)
---@return boolean saved
function M.change(change)
  local _, problem = mewkit.state.update(KEY, function(record)
    record = record or { paths = {} }
    change(record)
    return next(record.paths) and record or nil
  end)
  return problem == nil
end

---@param record proof.Record
---@param edit mewkit.Edit
---@return integer? position
local function find(record, edit)
  for position, path in ipairs(record.paths[edit.checkout] or {}) do
    if path == edit.path then
      return position
    end
  end
end

---@param record proof.Record
---@param edit mewkit.Edit
function M.add(record, edit)
  local paths = record.paths[edit.checkout] or {}
  if #paths < MOST_PATHS and not find(record, edit) then
    paths[#paths + 1] = edit.path
  end
  record.paths[edit.checkout] = paths
  record.blocks = not record.told and record.blocks or nil
  record.told, record.earlier = nil, nil
end

---Adds a step's edits, except that the removal of scratch files takes those out.
---@param record proof.Record
---@param edits mewkit.Edit[]
---@param scratch table<mewkit.Edit, table<string, true>> The files that each such removal covers.
function M.take(record, edits, scratch)
  for _, edit in ipairs(edits) do
    if scratch[edit] then
      local kept = {}
      for _, path in ipairs(record.paths[edit.checkout] or {}) do
        kept[#kept + 1] = not scratch[edit][edit.checkout .. "/" .. path] and path or nil
      end
      record.paths[edit.checkout] = kept[1] and kept or nil
    else
      M.add(record, edit)
    end
  end
end

---@param directory string
---@return string? checkout A worktree's own directory counts as inside it.
function M.checkout_at(directory)
  return mewkit.fs.locate(directory .. "/.git").checkout
end

---Drops the checkouts that a check covers: the one it ran in, and any that the line names.
---@param record proof.Record
---@param command mewkit.Command
---@param line string
function M.clear(record, command, line)
  local ran_in = M.checkout_at(command.cwd)
  for checkout in pairs(record.paths) do
    local is_named = line:find(checkout, 1, true) and not (ran_in and ran_in:find(checkout, 1, true))
    if checkout == ran_in or is_named or not mewkit.fs.exists(checkout) then
      record.paths[checkout] = nil
    end
  end
end

---@param record proof.Record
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
---@param record proof.Record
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
