-- A file that is moved keeps its errors: the old ones stay old, and the session's own stay its own.
local edited_files = require("lib.session.edited-files")
local mewkit = require("mewkit")

local M = {}

local KEY = "moved-files"
local MOST_PATHS = 400

---@class (exact) build.Edit: mewkit.Edit
---@field is_move? true It is either end of a move, of a file that the session had not changed.

---@param checkout string
---@param path string
---@return string path The one under which that file's errors are known: where it lay before any move.
function M.first_path(checkout, path)
  return ((mewkit.state.get(KEY) or {})[checkout] or {})[path] or path
end

---@param text string
---@param other string
---@return string lines Those that the other text lacks.
local function only_in(text, other)
  local known, lines = {}, {}
  for line in other:gmatch("[^\r\n]+") do
    known[line] = true
  end
  for line in text:gmatch("[^\r\n]+") do
    lines[#lines + 1] = not known[line] and line .. "\n" or nil
  end
  return table.concat(lines)
end

---@param source mewkit.Edit
---@return boolean
local function is_as_found(source)
  local own = edited_files.find(source.checkout, source.path)
  return not own or own.first ~= nil and mewkit.text.hash(source.original):find(own.first, 1, true) == 1
end

---@param checkout string
---@param moves [string, string][]
local function note(checkout, moves)
  mewkit.state.update(KEY, function(all)
    all = all or {}
    local paths, count = all[checkout] or {}, 0
    for _ in pairs(paths) do
      count = count + 1
    end
    for index = 1, math.min(#moves, (MOST_PATHS - count) // 2) do
      local from, to = moves[index][1], moves[index][2]
      -- They swap, so that a new file in the old place inherits nothing.
      paths[to], paths[from] = paths[from] or from, paths[to] or to
    end
    all[checkout] = paths
    return all
  end)
end

---Notes a call's moves. In a moved file, only the lines that were also changed are new.
---@param event mewkit.Event
---@param edits mewkit.Edit[]
---@return build.Edit[]
function M.follow(event, edits)
  local gone, moves, changed, followed = {}, {}, {}, {}
  for _, edit in ipairs(edits) do
    gone[edit.file] = edit.kind == "delete" and edit or nil
  end
  for _, edit in ipairs(next(gone) and edits or {}) do
    local source = edit.kind == "write" and gone[event.moves[edit.file]]
    -- Under another extension, other checkers read it.
    local is_alike = source and mewkit.path.extension(source.path) == mewkit.path.extension(edit.path)
    if source and is_alike and source.checkout == event.root and edit.checkout == event.root then
      moves[#moves + 1], gone[source.file] = { source.path, edit.path }, nil
      if is_as_found(source) then
        local old, new = assert(source.original), assert(edit.content)
        changed[source] = { is_move = true, removed = "" }
        changed[edit] = { is_move = true, original = old, added = only_in(new, old), removed = only_in(old, new) }
      end
    end
  end
  if moves[1] then
    note(event.root, moves)
  end
  for index, edit in ipairs(edits) do
    followed[index] = changed[edit] and setmetatable(changed[edit], { __index = edit }) or edit
  end
  return followed
end

return M
