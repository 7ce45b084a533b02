-- Source that changed while the plan gate was closed, by a script or anything else that it could not refuse.
local mewkit = require("mewkit")

local M = {}

local KEY, REFUSED = "unplanned", "refused-command"
local MOST_FILES = 200

---@param text? string
---@return string
local function stamp(text)
  return mewkit.text.hash(text or ""):sub(1, 12)
end

---@param edits mewkit.Edit[]
---@return string[] paths Without those that the edits put back as they were.
function M.note(edits)
  local paths = {}
  mewkit.state.update(KEY, function(known)
    known, paths = known or {}, {}
    for index, edit in ipairs(edits) do
      if known[edit.file] and known[edit.file] == stamp(edit.content) then
        known[edit.file] = nil
      else
        known[edit.file] = known[edit.file] or (index <= MOST_FILES and stamp(edit.original) or nil)
        table.insert(paths, edit.path)
      end
    end
    return next(known) and known
  end)
  return paths
end

---@param event mewkit.Event A call that the gate refuses.
function M.note_refused(event)
  if event.command then
    local files = {}
    for index = 1, math.min(#event.edits, MOST_FILES) do
      files[event.edits[index].file] = true
    end
    mewkit.state.set(REFUSED, { command = stamp(event.command), files = files })
  end
end

---A refused command that has run all the same was let through by a person, for the files that it named.
---@param event mewkit.Event After a command.
---@return table<string, boolean> files
function M.let_through(event)
  local refused = mewkit.state.get(REFUSED)
  return refused and refused.command == stamp(event.command) and refused.files or {}
end

---Forgets the files, and gives those that are still changed.
---@return string[] paths
function M.take()
  local known, paths = mewkit.state.get(KEY), {}
  -- What cannot be forgotten would hold every stop.
  if not known or select(2, mewkit.state.set(KEY, nil)) then
    return paths
  end
  for file, before in pairs(known) do
    paths[#paths + 1] = stamp((mewkit.fs.read(file))) ~= before and mewkit.fs.locate(file).path or nil
  end
  table.sort(paths)
  return paths
end

return M
