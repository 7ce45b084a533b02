-- Tells a deletion that changes the project from one that removes the session's own scratch files, or nothing at all.
local files = require("lib.files")
local mewkit = require("mewkit")

local M = {}

local KEY = "file-origins"
local MOST_FILES = 200
local IMPORT = [[(?m)\b(import|from|require|require_relative|include|mod|use|source)\b.*\b%s\b]]

---By file: "old" if it was there before the session, or else how many checks had passed when it was made.
---@alias proof.Origins table<string, "old"|integer>

---@param edits mewkit.Edit[]
---@param is_new fun(edit: mewkit.Edit, origins: proof.Origins): boolean? nil when that cannot be told.
---@return proof.Origins
local function note(edits, is_new)
  local origins, found, count = mewkit.state.get(KEY) or {}, {}, 0
  for _ in pairs(origins) do
    count = count + 1
  end
  for _, edit in ipairs(edits) do
    if count < MOST_FILES and not origins[edit.file] and files.is_code(files.kind(edit)) then
      local new = is_new(edit, origins)
      found[edit.file] = new and (mewkit.state.get("passed-checks") or 0) or new == false and "old" or nil
      count = count + 1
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
---@param origins proof.Origins
---@return table<string, true>
local function covered_by(edit, origins)
  local covered = {}
  local pattern = "^" .. edit.file:gsub("%p", "%%%0"):gsub("%%%*", "[^/]*"):gsub("%%%?", "[^/]") .. "/"
  for file in pairs(origins) do
    covered[file] = (file .. "/"):find(pattern) and true or nil
  end
  return covered
end

---Only before a command runs can it be seen which of its files exist.
---@param event mewkit.Event
function M.look_ahead(event)
  note(event.edits, function(edit, origins)
    local stat = mewkit.fs.stat(edit.file)
    -- A directory is judged by the files that the session put in it.
    if not (stat and stat.kind == "directory" and next(covered_by(edit, origins))) then
      return not stat
    end
  end)
end

---Whether a file that the session edited, and that stays, imports this one.
---@param file string
---@param checkout string
---@param origins proof.Origins
---@param going table<string, true>
---@return boolean
local function is_imported(file, checkout, origins, going)
  local stem, others = file:match("([^/.]+)[^/]*$") or file, {}
  for other in pairs(origins) do
    others[other] = true
  end
  -- Files that were only changed have no origin; auto-checkpoint lists them.
  for _, path in ipairs(mewkit.state.get("edited") or {}) do
    others[checkout .. "/" .. path] = files.is_code(files.kind_by_name(path)) or nil
  end
  for other in pairs(others) do
    local text = not going[other] and mewkit.fs.read(other)
    if text and text:find(stem, 1, true) and mewkit.regex.test(IMPORT:format(mewkit.regex.escape(stem)), text) then
      return true
    end
  end
  return false
end

---@param command? mewkit.Command
---@return boolean
local function tolerates_absence(command)
  local flags = command and command.program == "rm" and " " .. table.concat(command.args, " ")
  return flags and (flags:find(" %-%a*f") or flags:find(" %-%-force")) ~= nil or false
end

---@param edit mewkit.Edit
---@param origins proof.Origins
---@param command? mewkit.Command
---@return table<string, true>? files Those that a deletion covers, if the project is the same without them.
local function scratch_files(edit, origins, command)
  local covered, passes = covered_by(edit, origins), mewkit.state.get("passed-checks") or 0
  for file in pairs(covered) do
    -- A check that has passed since may have needed it.
    if
      origins[file] == "old" or (origins[file] < passes and is_imported(file, edit.checkout or "", origins, covered))
    then
      return nil
    end
  end
  return (next(covered) or tolerates_absence(command)) and covered or nil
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

---@param event mewkit.Event
---@param step proof.Step
---@return table<mewkit.Edit, table<string, true>> scratch The deletions that are no work, and the files of each.
function M.sort_out(event, step)
  if event.name == "PreToolUse" then
    M.look_ahead(event)
  end
  local origins = note(step.edits, function(edit)
    if edit.kind ~= "delete" then
      return edit.kind == "write" and not edit.removed or (step.command or {}).program == "touch"
    end
    for _, command in ipairs(event.command and mewkit.shell.parse(event.command).commands or {}) do
      local write = command.writes[1]
      if write and write.path == edit.file then
        return write.kind == "write" or command.program == "touch" or nil
      end
    end
  end)
  local scratch, deletions = {}, {}
  for _, edit in ipairs(step.edits) do
    scratch[edit] = edit.kind == "delete" and scratch_files(edit, origins, step.command) or nil
    deletions[#deletions + 1] = scratch[edit] and edit
  end
  -- One tracked file among them makes the step work in any case.
  return deletions[1] and has_tracked(deletions) and {} or scratch
end

return M
