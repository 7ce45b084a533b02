-- The content of a repository's code at one moment: a commit, and the blob of each file that differed from it.
-- Commits, pushes and file times change nothing in it.
local files = require("lib.files")
local mewkit = require("mewkit")

local M = {}

local ABSENT = "absent"

---@class mewkit.Snapshot
---@field head? string
---@field blobs table<string, string>

---Files as they are in a commit or, with "", in the index. With no commit, they are on disk and about to be committed.
---@alias mewkit.Version { commit?: string, paths: string[] }

---@param repository mewkit.Repository
---@param paths string[]
---@return table<string, string>
local function blobs_on_disk(repository, paths)
  local blobs, present, quoted = {}, {}, {}
  for _, path in ipairs(paths) do
    local stat = mewkit.fs.stat(repository.top .. "/" .. path)
    blobs[path] = stat and stat.kind or ABSENT
    if blobs[path] == "file" then
      present[#present + 1] = path
      quoted[#present] = '"' .. path:gsub('[\\"]', "\\%0"):gsub("\n", "\\n") .. '"\n'
    end
  end
  local ids = #present > 0 and repository:lines({ "hash-object", "--stdin-paths" }, "\n", table.concat(quoted))
  for index, id in ipairs(ids or {}) do
    blobs[present[index]] = id
  end
  return blobs
end

---@param repository mewkit.Repository
---@param commit? string "" is the index, and nil the time before the first commit.
---@param paths string[]
---@return table<string, string>
local function blobs_in(repository, commit, paths)
  local names, blobs = {}, {}
  for index, path in ipairs(paths) do
    names[index] = ("%s:%s\n"):format(commit, (path:gsub("\n", " ")))
  end
  local args = { "cat-file", "--batch-check=%(objectname)" }
  local ids = commit and #paths > 0 and repository:lines(args, "\n", table.concat(names)) or {}
  for index, path in ipairs(paths) do
    blobs[path] = (ids[index] or ""):match("^%x+$") or ABSENT
  end
  return blobs
end

---@param repository mewkit.Repository
---@return string[] paths
---@return table<string, true> set
local function uncommitted(repository)
  local paths, set = {}, {}
  for index, change in ipairs(repository.status.changes) do
    paths[index], set[change.path] = change.path, true
  end
  return paths, set
end

---@param repository mewkit.Repository
---@return mewkit.Snapshot
function M.take(repository)
  local code = repository:only_code((uncommitted(repository)))
  return { head = repository.status.head, blobs = blobs_on_disk(repository, code) }
end

---The commits from elsewhere that have been merged in since `since`, or are being merged now.
---@param repository mewkit.Repository
---@param since? string
---@return string[]
local function merged_in(repository, since)
  local head = repository.status.head
  local own = head and repository:ask({ "rev-list", "--boundary", head, "--not", "--remotes" })
  local merging = repository:ask({ "rev-parse", "-q", "--verify", "MERGE_HEAD" })
  local commits = {}
  for commit in ((merging and "-" .. merging or "") .. (own == "" and "-" .. head or own or "")):gmatch("%-(%x+)") do
    local is_old = since and repository:ask({ "merge-base", "--is-ancestor", commit, since })
    commits[#commits + 1] = not is_old and commit or nil
  end
  return commits
end

---@param repository mewkit.Repository
---@param versions mewkit.Version[]
---@return table<string, true> paths Those that are staged, or in one of `versions`.
local function on_their_way(repository, versions)
  local paths = {}
  for _, change in ipairs(repository.status.changes) do
    paths[change.path] = change.staged or nil
  end
  for _, version in ipairs(versions) do
    for _, path in ipairs(version.paths) do
      paths[path] = true
    end
  end
  return paths
end

---The code in the working tree whose content is neither the snapshot's nor upstream's.
---@param repository mewkit.Repository
---@param snapshot mewkit.Snapshot
---@param versions mewkit.Version[]
---@return string[]
local function edited_since(repository, snapshot, versions)
  local head, paths, is_dirty = repository.status.head, uncommitted(repository)
  for path in pairs(snapshot.blobs) do
    paths[#paths + 1] = path
  end
  if head and head ~= snapshot.head then
    local args = snapshot.head and { "diff-tree", "-r", "-z", "--name-only", snapshot.head, head }
      or { "ls-tree", "-r", "-z", "--name-only", head }
    local committed = repository:lines(args, "\0")
    table.move(committed, 1, #committed, #paths + 1, paths)
  end
  paths = repository:only_code(paths)
  local in_head, in_snapshot = blobs_in(repository, head, paths), blobs_in(repository, snapshot.head, paths)
  -- Data and build output that git does not track are no part of the code until a commit takes them.
  local is_sent, kept = on_their_way(repository, versions), {}
  for _, path in ipairs(paths) do
    local is_tracked = in_head[path] ~= ABSENT or in_snapshot[path] ~= ABSENT
    kept[#kept + 1] = (is_tracked or is_sent[path] or files.is_program(path)) and path or nil
  end
  paths = kept
  local on_disk = blobs_on_disk(repository, paths)

  ---@param blobs table<string, string>
  ---@param over table<string, string>
  local function keep_unlike(blobs, over)
    local unlike = {}
    for _, path in ipairs(paths) do
      local blob = over[path] or blobs[path]
      -- On disk, a link is hashed as its target.
      unlike[#unlike + 1] = blob ~= on_disk[path] and (is_dirty[path] or blob ~= in_head[path]) and path or nil
    end
    paths = unlike
  end
  keep_unlike(in_snapshot, snapshot.blobs)
  for _, commit in ipairs(#paths > 0 and merged_in(repository, snapshot.head) or {}) do
    keep_unlike(blobs_in(repository, commit, paths), {})
  end
  return paths
end

---The code that has changed since the snapshot, in the working tree or in one of `versions`.
---@param repository mewkit.Repository
---@param snapshot mewkit.Snapshot
---@param versions mewkit.Version[]
---@return string[]
function M.changed_since(repository, snapshot, versions)
  local changed = edited_since(repository, snapshot, versions)
  for _, version in ipairs(versions) do
    local paths = repository:only_code(version.commit and version.paths or {})
    local theirs, committed = blobs_in(repository, version.commit, paths), blobs_in(repository, snapshot.head, paths)
    for _, path in ipairs(paths) do
      changed[#changed + 1] = theirs[path] ~= snapshot.blobs[path] and theirs[path] ~= committed[path] and path or nil
    end
  end
  return repository:only_code(changed)
end

return M
