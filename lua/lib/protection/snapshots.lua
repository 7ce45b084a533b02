-- Whether a call reaches into the snapshots, which hold the old text of files from all of the user's projects.
local among = require("lib.among")
local mewkit = require("mewkit")

local M = {}

-- These show no more than names and sizes.
local HARMLESS = "ls du stat echo test ["

---@param event mewkit.Event
---@return string[]
local function files_named(event)
  local files = table.move(event.reads, 1, #event.reads, 1, {})
  for _, edit in ipairs(event.edits) do
    table.insert(files, edit.file)
  end
  -- Of most programs, such as sqlite3, it is not known which words are files.
  for _, command in ipairs(event.commands) do
    for _, word in ipairs(among(HARMLESS, command.program) and {} or command.args) do
      if word:find("store.db", 1, true) or word:find("snapshots", 1, true) then
        table.insert(files, mewkit.path.join(command.cwd, word))
      end
    end
  end
  return files
end

---@param event mewkit.Event
---@return string? file
function M.reached_by(event)
  local files = files_named(event)
  local store = files[1] and mewkit.undo.store()
  if not store then
    return nil
  end
  store = mewkit.fs.realpath(store):lower()
  for _, file in ipairs(files) do
    local real = mewkit.fs.realpath(file):lower()
    if mewkit.path.within(store, real) or real == mewkit.path.parent(store) then
      return file
    end
  end
end

return M
