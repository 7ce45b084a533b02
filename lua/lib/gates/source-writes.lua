-- The source files that a call would write.
local among = require("lib.among")
local files = require("lib.files.kind")
local mewkit = require("mewkit")

local M = {}

local BACKUPS = "bak backup orig old"
local MEDIA = "png jpg jpeg gif webp avif bmp ico pdf mp3 mp4 mov wav webm"

---Whether an edit deletes a directory that is not there, as `rm -rf dist` may, or what tools leave behind.
---@param edit mewkit.Edit
---@return boolean
local function is_cleaning(edit)
  local is_absent = not mewkit.path.extension(edit.path) and not mewkit.fs.exists(edit.file)
  return edit.kind == "delete" and (is_absent or files.is_leftover(edit.path))
end

---Whether a place holds what people write a program in. A backup or a picture does not, though deleting one is work.
---@param place mewkit.Place
---@param edit mewkit.Edit
---@return boolean
local function holds_source(place, edit)
  local extension = mewkit.path.extension(place.path:lower())
  local is_aside = among(BACKUPS, extension) or among(MEDIA, extension) or place.path:find("~$") ~= nil
  return not (is_aside and edit.kind ~= "delete") and files.kind(place) == "source" and not is_cleaning(edit)
end

---@param edit mewkit.Edit
---@return boolean
function M.is_source(edit)
  return holds_source(edit, edit)
end

---@param event mewkit.Event
---@return string[]
function M.paths(event)
  local paths = {}
  for _, edit in ipairs(event.edits) do
    local place = edit --[[@as mewkit.Place]]
    if not M.is_source(edit) and edit.kind ~= "delete" then
      -- Writing through a link changes what it leads to.
      place = mewkit.fs.locate(mewkit.fs.realpath(edit.file))
    end
    if holds_source(place, edit) then
      table.insert(paths, place.path)
    end
  end
  return paths
end

return M
