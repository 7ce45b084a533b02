-- Tells a deletion that changes the project from one that removes the session's own scratch files, or nothing at all.
local among = require("lib.among")
local edited_files = require("lib.session.edited-files")
local files = require("lib.files.kind")
local mewkit = require("mewkit")
local records = require("lib.checks.record")

local M = {}

local KEY = "file-origins"
local MOST_FILES = 200
local IMPORT = [[(?m)\b(import|from|require|require_relative|include|mod|use|source)\b.*\b%s\b]]
-- These are imported by their directory's name.
local DIRECTORY_MODULES = "index __init__ mod init"
local SHARING_A_DIRECTORY = "go java kt scala cs swift"

---By file: "old" if it was there before the session, or else how many checks had passed when it was made.
---@alias checks.Origins table<string, "old"|integer>

---Only the files that the session makes are noted here, so that most edits write nothing.
---@param edits mewkit.Edit[]
local function note_made(edits)
  local made = {}
  for _, edit in ipairs(edits) do
    local is_new = not edit.original and edit.kind ~= "delete"
    made[#made + 1] = is_new and not (edited_files.find(edit.checkout, edit.path) or {}).first and edit.file or nil
  end
  if made[1] then
    mewkit.state.update(KEY, function(origins)
      local count = 0
      origins = origins or {}
      for _ in pairs(origins) do
        count = count + 1
      end
      for _, file in ipairs(made) do
        if count < MOST_FILES and not origins[file] then
          origins[file], count = records.passes(), count + 1
        end
      end
      return origins
    end)
  end
end

---@param file string
---@return boolean was_made By this session.
function M.was_made(file)
  return (mewkit.state.get(KEY) or {})[file] ~= nil
end

---@param edits mewkit.Edit[]
---@return checks.Origins
local function origins_with(edits)
  local origins = mewkit.state.get(KEY) or {}
  for _, file in ipairs(edited_files.all()) do
    local whole = mewkit.path.join(file.checkout, file.path)
    origins[whole] = origins[whole] or file.first and "old"
  end
  for _, edit in ipairs(edits) do
    origins[edit.file] = origins[edit.file] or edit.original and "old"
  end
  return origins
end

---@param edit mewkit.Edit A deletion: of a file, a directory, or a glob that matches nothing any more.
---@param origins checks.Origins
---@return table<string, true>
local function covered_by(edit, origins)
  local covered = {}
  local pattern = "^" .. edit.file:gsub("%p", "%%%0"):gsub("%%%*", "[^/]*"):gsub("%%%?", "[^/]") .. "/"
  for file in pairs(origins) do
    covered[file] = (file .. "/"):find(pattern) and true or nil
  end
  return covered
end

---Whether a file that the session edited, and that stays, may use this one.
---@param file string
---@param origins checks.Origins
---@param going table<string, true>
---@return boolean
local function is_used(file, origins, going)
  local directory, extension = mewkit.path.parent(file) or "", mewkit.path.extension(file)
  local stem = mewkit.path.name(file):match("[^.]+") or file
  local name = among(DIRECTORY_MODULES, stem) and mewkit.path.name(directory) or stem
  local needs_no_import = among(SHARING_A_DIRECTORY, extension) and not files.is_test(mewkit.path.name(file))
  for other in pairs(origins) do
    local text = not going[other] and mewkit.fs.read(other)
    local is_sibling = mewkit.path.parent(other) == directory and mewkit.path.extension(other) == extension
    if text and needs_no_import and is_sibling then
      return true
    elseif text and text:find(name, 1, true) and mewkit.regex.test(IMPORT:format(mewkit.regex.escape(name)), text) then
      return true
    end
  end
  return false
end

---@param edit mewkit.Edit
---@param origins checks.Origins
---@return table<string, true>? files Those that a deletion covers, if the project is the same without them.
local function scratch_files(edit, origins)
  local covered, passes = covered_by(edit, origins), records.passes()
  for file in pairs(covered) do
    -- A check that has passed since may have needed it.
    if origins[file] == "old" or (origins[file] < passes and is_used(file, origins, covered)) then
      return nil
    end
  end
  return covered
end

---@param deletions mewkit.Edit[] In one checkout.
---@return boolean
local function has_tracked(deletions)
  local args, where = { "ls-files", "--with-tree=HEAD", "--" }, { cwd = deletions[1].checkout }
  for _, edit in ipairs(deletions) do
    args[#args + 1] = edit.path:find("[*?]") and "./" .. edit.path or ":(literal)" .. edit.path
  end
  local listed = mewkit.git.read(args, where)
  -- There is no HEAD before the first commit.
  table.remove(args, 2)
  return (listed or mewkit.git.read(args, where) or "") ~= ""
end

---@param edits mewkit.Edit[]
---@return table<mewkit.Edit, table<string, true>> scratch The deletions that are no work, and the files of each.
function M.sort_out(edits)
  note_made(edits)
  local origins, scratch, deletions = nil, {}, {}
  for _, edit in ipairs(edits) do
    if edit.kind == "delete" then
      origins = origins or origins_with(edits)
      scratch[edit] = scratch_files(edit, origins)
      deletions[#deletions + 1] = scratch[edit] and edit
    end
  end
  -- One tracked file among them makes the step work in any case.
  if deletions[1] and has_tracked(deletions) then
    return {}
  end
  return scratch
end

return M
