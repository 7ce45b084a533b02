-- Tells a deletion that changes the project from one that removes the session's own scratch files, or nothing at all.
local mewkit = require("mewkit")
local records = require("lib.checks.record")

local M = {}

local KEY = "file-origins"
local MOST_FILES = 200
local IMPORT = [[(?m)\b(import|from|require|require_relative|include|mod|use|source)\b.*\b%s\b]]

---By file: "old" if it was there before the session, or else how many checks had passed when it was made.
---@alias checks.Origins table<string, "old"|integer>

---@param edits mewkit.Edit[]
---@return checks.Origins
local function note(edits)
  local origins, found, count = mewkit.state.get(KEY) or {}, {}, 0
  for _ in pairs(origins) do
    count = count + 1
  end
  for _, edit in ipairs(edits) do
    if count < MOST_FILES and not origins[edit.file] then
      count = count + 1
      if (edit.original or "") ~= "" then
        found[edit.file] = "old"
      elseif edit.kind ~= "delete" then
        found[edit.file] = records.passes()
      end
    end
  end
  if not next(found) then
    return origins
  end
  return mewkit.state.update(KEY, function(latest)
    for file, origin in pairs(latest or {}) do
      found[file] = origin
    end
    return found
  end) or origins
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

---Whether a file that the session edited, and that stays, imports this one.
---@param file string
---@param origins checks.Origins
---@param going table<string, true>
---@return boolean
local function is_imported(file, origins, going)
  local stem = mewkit.path.name(file):match("[^.]+") or file
  for other in pairs(origins) do
    local text = not going[other] and mewkit.fs.read(other)
    if text and text:find(stem, 1, true) and mewkit.regex.test(IMPORT:format(mewkit.regex.escape(stem)), text) then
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
    if origins[file] == "old" or (origins[file] < passes and is_imported(file, origins, covered)) then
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
  local origins, scratch, deletions = note(edits), {}, {}
  for _, edit in ipairs(edits) do
    if edit.kind == "delete" then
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
