-- What is known of each file that the session has edited. It is spread over sixteen state keys, so that an edit reads
-- and writes only a few files' records.
local mewkit = require("mewkit")

local M = {}

local KEY = "checked-files:"

---@class (exact) session.File
---@field checkout string
---@field path string
---@field order integer Its place among the session's files, by first edit.
---@field edit integer The number of its latest edit.
---@field first? string A hash of what it held before the session's first, if that is known.
---@field seen? string The same, right after its latest edit.
---@field is_deleted? true
---@field is_unseen? true The disk did not show that edit, as in a replay, so its content says nothing.

---@param checkout string
---@param path string
---@return string key
---@return string name Under that key.
local function place_of(checkout, path)
  local name = mewkit.text.hash(checkout .. "\0" .. path):sub(1, 12)
  return KEY .. name:sub(1, 1), name
end

---@param checkout string
---@param path string
---@return session.File?
function M.find(checkout, path)
  local key, name = place_of(checkout, path)
  return (mewkit.state.get(key) or {})[name]
end

---@param file session.File
function M.put(file)
  local key, name = place_of(file.checkout, file.path)
  mewkit.state.update(key, function(files)
    files = files or {}
    files[name] = file
    return files
  end)
end

---@return session.File[] files In the order of their first edits.
function M.all()
  local all = {}
  for digit = 0, 15 do
    for _, file in pairs(mewkit.state.get(KEY .. ("%x"):format(digit)) or {}) do
      table.insert(all, file)
    end
  end
  table.sort(all, function(one, other)
    return one.order < other.order
  end)
  return all
end

---@param file session.File
---@param hash? string Of some content.
---@return boolean
function M.was_found_as(file, hash)
  return file.first ~= nil and hash ~= nil and hash:sub(1, #file.first) == file.first
end

return M
