-- Which of the files that a call destroys in a checkout are in no commit and no snapshot, and are no tool's output.
local allowed = require("lib.destructive.allowed")
local kinds = require("lib.files.kind")
local mewkit = require("mewkit")
local once = require("lib.destructive.once")
local places = require("lib.destructive.places")
local sweeps = require("lib.git.sweep")

local M = {}

local CHANGED = { "diff", "--name-only", "--relative", "--diff-filter=d", "-z", "HEAD", "--" }
local UNTRACKED = { "ls-files", "-z", "--others", "--exclude-standard" }
local IGNORED =
  { "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--no-empty-directory" }

---@param directory string
---@param args string[] A git command that lists paths, given `-z`.
---@return string[]? paths nil when git fails.
local function listed(directory, args)
  local output, paths = mewkit.git.read(args, { cwd = directory }), {}
  for path in (output or ""):gmatch("[^\0]+") do
    paths[#paths + 1] = path
  end
  return output and paths
end

---Tracked files that differ from the last commit.
---@param directory string
---@param pathspecs string[]
---@return string[] paths From `directory`.
function M.changed(directory, pathspecs)
  return listed(directory, table.move(pathspecs, 1, #pathspecs, #CHANGED + 1, { table.unpack(CHANGED) })) or {}
end

---@param directory string
---@return string[] paths All that is not committed, but for what is ignored.
function M.uncommitted(directory)
  local paths = M.changed(directory, {})
  for _, path in ipairs(listed(directory, UNTRACKED) or {}) do
    paths[#paths + 1] = not places.is_generated(path) and path or nil
  end
  return paths
end

---@param command mewkit.Command A `git clean`.
---@return string[] paths From where git works.
function M.cleaned_by(command)
  local call, paths = assert(command.git), {}
  local flags, args = call.flags, { table.unpack(UNTRACKED) }
  local enters, excluded = flags.d or call.operands[1], flags.e or flags.exclude
  args[#args + 1] = not enters and "--directory" or nil
  args[#args + 1] = type(excluded) == "string" and "--exclude=" .. excluded or nil
  args[#args + 1] = "--"
  table.move(call.operands, 1, #call.operands, #args + 1, args)
  for _, path in ipairs(not flags.X and listed(call.cwd, args) or {}) do
    -- What is still listed as a directory is not entered, or is a repository, which git keeps.
    paths[#paths + 1] = not path:find("/$") and not places.is_generated(path) and path or nil
  end
  for _, path in ipairs((flags.x or flags.X) and listed(call.cwd, IGNORED) or {}) do
    local is_at_risk = (enters or not path:find("/$")) and not places.is_generated(path, true)
    paths[#paths + 1] = is_at_risk and sweeps(command, mewkit.path.absolute(path, call.cwd)) and path or nil
  end
  return paths
end

---@param event mewkit.Event
---@param directory string
---@param paths string[] From `directory`. No commit holds their content.
---@param is_removed? boolean The directory is a worktree that goes, and no undo could be run in it.
---@return destructive.Loss?
function M.among_files(event, directory, paths, is_removed)
  local files = {}
  for _, path in ipairs(paths) do
    local file = mewkit.path.absolute(path, directory)
    -- Of mewkit's own data only the memory is a person's work.
    local own = mewkit.path.within(mewkit.path.join(event.project_root, ".meowkit"), file)
    if own == "." then
      file, own = mewkit.path.join(file, "memory"), "memory"
    end
    local counts = not own or (own:find("^memory") and mewkit.fs.exists(file))
    files[#files + 1] = counts and not allowed.path(event, file) and file or nil
  end
  if not files[1] then
    return nil
  elseif is_removed or not mewkit.fs.locate(files[1]).checkout then
    local what = ("uncommitted work in %s (%s)"):format(directory, kinds.listed(paths, 3))
    return { kind = is_removed and "worktree" or "outside", what = what }
  end
  local why, left = mewkit.snapshot.unsaved(files)
  if not why then
    return nil
  end
  local names = {}
  for index, file in ipairs(left and left[1] and left or files) do
    names[index] = mewkit.fs.locate(file).path
  end
  return { kind = "unsaved", what = ("%s (%s)"):format(kinds.listed(names, 5), why) }
end

---@param target destructive.Target
---@param path string
---@param state "changed"|"untracked"|"ignored"
---@return boolean
local function takes(target, path, state)
  local name = mewkit.path.name(path)
  local is_valid, matches = pcall(mewkit.glob.match, target.names or "*", name)
  return is_valid and matches and (state == "untracked" or not target.untracked)
end

---@class destructive.Listing
---@field below table<string, { path: string, state: "changed"|"untracked"|"ignored" }[]> By each path at or above them.
---@field is_ignored table<string, boolean>
---@field is_saved table<string, true>
---@field has_git boolean

---@type fun(event: mewkit.Event): table<string, destructive.Listing> By checkout.
local listings = once(function()
  return {}
end)

---Asks the snapshot once about all that a line deletes by name. If it lacks any, each command has to ask for itself.
---@param event mewkit.Event
---@param checkout string
---@param below table<string, { path: string, state: string }[]>
---@return table<string, true> paths
local function saved_together(event, checkout, below)
  local files, paths = {}, {}
  for _, edit in ipairs(event.commands[2] and event.edits or {}) do
    local entry = edit.kind == "delete" and edit.checkout == checkout and (below[edit.path] or {})[1]
    if entry and entry.path == edit.path and entry.state ~= "ignored" then
      files[#files + 1], paths[edit.path] = edit.file, true
    end
  end
  return files[2] and not mewkit.snapshot.unsaved(files) and paths or {}
end

---What no commit holds.
---@param event mewkit.Event
---@param checkout string
---@return destructive.Listing
local function listing_of(event, checkout)
  local untracked = listed(checkout, UNTRACKED)
  local below, is_ignored, states = {}, {}, {}
  if untracked then
    local changed = listed(checkout, CHANGED) or listed(checkout, { "ls-files", "-z" })
    states = { changed = changed, untracked = untracked, ignored = listed(checkout, IGNORED) }
  end
  for state, paths in pairs(states) do
    for _, path in ipairs(paths) do
      is_ignored[path] = state == "ignored"
      local entry = { path = path, state = state }
      for stop in ("/" .. path .. "/"):gmatch("()/") do
        local above = stop == 1 and "." or path:sub(1, stop - 2)
        below[above] = below[above] or {}
        table.insert(below[above], entry)
      end
    end
  end
  local is_saved = saved_together(event, checkout, below)
  return { below = below, is_ignored = is_ignored, is_saved = is_saved, has_git = untracked ~= nil }
end

---@param event mewkit.Event
---@param checkout string
---@param targets destructive.Target[] In that checkout.
---@return destructive.Loss?
function M.among_targets(event, checkout, targets)
  local by_path, paths, is_noted = {}, {}, {}
  for _, target in ipairs(targets) do
    by_path[mewkit.fs.locate(target.file).path] = target
  end
  local listing = listings(event)[checkout] or listing_of(event, checkout)
  listings(event)[checkout] = listing
  local function note(path, state)
    local stat = mewkit.fs.stat(mewkit.path.join(checkout, path))
    local is_empty = not stat or (stat.kind == "file" and stat.size == 0)
    -- An ignored file without any extension is a compiled program.
    local is_program = stat and stat.kind == "file" and state == "ignored" and not path:find("[./]")
    if
      not is_empty
      and not is_program
      and (state == "changed" or not places.is_generated(path, state == "ignored"))
    then
      paths[#paths + 1] = path
    end
  end
  for path, target in pairs(by_path) do
    for _, entry in ipairs(listing.below[path] or {}) do
      if not (is_noted[entry] or listing.is_saved[entry.path]) and takes(target, entry.path, entry.state) then
        is_noted[entry] = true
        note(entry.path, entry.state)
      end
    end
    -- Git lists an ignored directory as one entry, and outside a repository it lists nothing.
    local is_inside = false
    for stop in path:gmatch("()/") do
      is_inside = is_inside or listing.is_ignored[path:sub(1, stop)]
    end
    if is_inside or not listing.has_git then
      note(path, is_inside and "ignored" or "untracked")
    end
  end
  table.sort(paths)
  return M.among_files(event, checkout, paths)
end

return M
