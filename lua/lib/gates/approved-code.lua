-- The content of a repository's code at one moment: a commit, and the blob of each file that differed from it.
-- Commits, pushes and file times change nothing in it.
local files = require("lib.files.kind")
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
    local stat = mewkit.fs.stat(mewkit.path.join(repository.top, path))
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
  local ids = {}
  if commit and #paths > 0 then
    ids = repository:lines(args, "\n", table.concat(names))
  end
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
---@param old? string nil is the time before the first commit.
---@param new string
---@return string[]
local function paths_between(repository, old, new)
  local args = old and { "diff-tree", "-r", "-z", "--name-only", old, new }
    or { "ls-tree", "-r", "-z", "--name-only", new }
  return repository:lines(args, "\0")
end

---@param repository mewkit.Repository
---@return mewkit.Snapshot
function M.take(repository)
  local code = repository:only_code((uncommitted(repository)))
  return { head = repository.status.head, blobs = blobs_on_disk(repository, code) }
end

---The code that waits for a commit. Untracked data does not.
---@param repository mewkit.Repository
---@return string[]
function M.pending(repository)
  local paths = {}
  for _, change in ipairs(repository.status.changes) do
    paths[#paths + 1] = (not change.untracked or files.is_program(change.path)) and change.path or nil
  end
  return repository:only_code(paths)
end

---Whether a commit differs from the snapshot's in no code but the snapshot's own.
---@param repository mewkit.Repository
---@param snapshot mewkit.Snapshot
---@param commit string
---@return boolean
local function holds_only(repository, snapshot, commit)
  local paths = repository:only_code(paths_between(repository, snapshot.head, commit))
  for path, blob in pairs(blobs_in(repository, commit, paths)) do
    if blob ~= snapshot.blobs[path] then
      return false
    end
  end
  return true
end

---Whether commits have taken the snapshot's code, on any branch. Untracked data may stay behind.
---@param repository mewkit.Repository
---@param snapshot mewkit.Snapshot
---@param unrelated string[] Paths that may stay behind too.
---@return boolean
---@return string? commit The latest that took some, if it holds no other code.
function M.is_committed(repository, snapshot, unrelated)
  local awaited = {}
  for path in pairs(snapshot.blobs) do
    awaited[path] = true
  end
  for _, path in ipairs(unrelated) do
    awaited[path] = nil
  end
  local has_work, takers = next(awaited) ~= nil, {}
  local args = { "log", "-100", "--raw", "-c", "--no-abbrev", "--no-renames", "--format=%x01%H", "-z" }
  table.move({ "HEAD", "--branches", snapshot.head and "^" .. snapshot.head }, 1, 3, #args + 1, args)
  for commit, changes in (repository:ask(args) or ""):gmatch("\1(%x+)([^\1]*)") do
    for blob, path in changes:gmatch("(%x+) %u+\0([^\0]+)\0") do
      if snapshot.blobs[path] then
        takers[#takers + 1] = takers[#takers] ~= commit and commit or nil
        awaited[path] = snapshot.blobs[path] ~= blob and awaited[path] or nil
      end
    end
  end
  for _, path in ipairs(M.pending(repository)) do
    if awaited[path] then
      return false
    end
  end
  for _, commit in ipairs(takers) do
    if holds_only(repository, snapshot, commit) then
      return true, commit
    end
  end
  return takers[1] ~= nil or not has_work, not has_work and snapshot.head or nil
end

---Whether code has been committed since a commit, and none waits.
---@param repository mewkit.Repository
---@param since? string nil is the time before the first commit.
---@param unrelated string[] Paths that may stay behind.
---@return boolean
function M.is_settled_since(repository, since, unrelated)
  local head, may_stay = repository.status.head, {}
  for _, path in ipairs(unrelated) do
    may_stay[path] = true
  end
  for _, path in ipairs(M.pending(repository)) do
    if not may_stay[path] then
      return false
    end
  end
  -- It raises when that commit is gone.
  local compared, paths = pcall(paths_between, repository, since, head)
  return head ~= nil and compared and repository:only_code(paths)[1] ~= nil
end

---The commits from elsewhere that have been merged in since `since`, or are being merged now.
---@param repository mewkit.Repository
---@param since? string
---@return string[]
local function merged_in(repository, since)
  local head = repository.status.head
  local own = head and repository:ask({ "rev-list", "--boundary", head, "--not", "--remotes" })
  local merging = repository:ask({ "rev-parse", "-q", "--verify", "MERGE_HEAD" })
  if own == "" then
    own = "-" .. head
  end
  local commits = {}
  -- A dash marks each commit at the boundary.
  for commit in ("-%s\n%s"):format(merging or "", own or ""):gmatch("%-(%x+)") do
    if not (since and repository:ask({ "merge-base", "--is-ancestor", commit, since })) then
      table.insert(commits, commit)
    end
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
    local committed = paths_between(repository, snapshot.head, head)
    table.move(committed, 1, #committed, #paths + 1, paths)
  end
  paths = repository:only_code(paths)
  local in_head, in_snapshot = blobs_in(repository, head, paths), blobs_in(repository, snapshot.head, paths)
  -- Data and build output that git does not track are no part of the code until a commit takes them.
  local is_sent, kept = on_their_way(repository, versions), {}
  for _, path in ipairs(paths) do
    local is_tracked = in_head[path] ~= ABSENT or in_snapshot[path] ~= ABSENT
    if is_tracked or is_sent[path] or files.is_program(path) then
      table.insert(kept, path)
    end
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
      if blob ~= on_disk[path] and (is_dirty[path] or blob ~= in_head[path]) then
        table.insert(unlike, path)
      end
    end
    paths = unlike
  end
  keep_unlike(in_snapshot, snapshot.blobs)
  if #paths == 0 then
    return paths
  end
  for _, commit in ipairs(merged_in(repository, snapshot.head)) do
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
      if theirs[path] ~= snapshot.blobs[path] and theirs[path] ~= committed[path] then
        table.insert(changed, path)
      end
    end
  end
  return repository:only_code(changed)
end

return M
