-- The content of a checkout's code at one moment: a commit, and the blob of each file that differed from it.
-- Commits, pushes and file times change nothing in it.
local files = require("lib.files")
local mewkit = require("mewkit")

local M = {}

local ABSENT = "absent"

---@class mewkit.Snapshot
---@field head? string
---@field blobs table<string, string>

---Runs git, and raises if it fails: a gate must not open on missing data.
---@param checkout string
---@param args string[]
---@param separator string
---@param stdin? string
---@return string[]
function M.git_lines(checkout, args, separator, stdin)
  local output, problem = mewkit.git.read(args, { cwd = checkout, stdin = stdin })
  local lines = {}
  for line in (output or error(problem, 0)):gmatch("[^" .. separator .. "]+") do
    lines[#lines + 1] = line
  end
  return lines
end

---@param paths string[]
---@return string[] code Each once, sorted.
function M.only_code(paths)
  local code, seen = {}, {}
  for _, path in ipairs(paths) do
    if not seen[path] and files.is_code(files.kind_by_name(path)) then
      seen[path], code[#code + 1] = true, path
    end
  end
  table.sort(code)
  return code
end

---@param checkout string
---@param paths string[]
---@return table<string, string>
local function blobs_on_disk(checkout, paths)
  local blobs, present, quoted = {}, {}, {}
  for _, path in ipairs(paths) do
    local stat = mewkit.fs.stat(checkout .. "/" .. path)
    blobs[path] = stat and stat.kind or ABSENT
    if blobs[path] == "file" then
      present[#present + 1] = path
      quoted[#present] = '"' .. path:gsub('[\\"]', "\\%0"):gsub("\n", "\\n") .. '"\n'
    end
  end
  local ids = #present > 0 and M.git_lines(checkout, { "hash-object", "--stdin-paths" }, "\n", table.concat(quoted))
  for index, id in ipairs(ids or {}) do
    blobs[present[index]] = id
  end
  return blobs
end

---@param checkout string
---@param commit? string "" is the index, and nil the time before the first commit.
---@param paths string[]
---@return table<string, string>
local function blobs_in(checkout, commit, paths)
  local names, blobs = {}, {}
  for index, path in ipairs(paths) do
    names[index] = ("%s:%s\n"):format(commit, (path:gsub("\n", " ")))
  end
  local args = { "cat-file", "--batch-check=%(objectname)" }
  local ids = commit and #paths > 0 and M.git_lines(checkout, args, "\n", table.concat(names)) or {}
  for index, path in ipairs(paths) do
    blobs[path] = (ids[index] or ""):match("^%x+$") or ABSENT
  end
  return blobs
end

---@param status mewkit.GitStatus
---@return string[]
local function changed_paths(status)
  local paths = {}
  for index, change in ipairs(status.changes) do
    paths[index] = change.path
  end
  return paths
end

---@param checkout string
---@param status mewkit.GitStatus
---@return mewkit.Snapshot
function M.take(checkout, status)
  return { head = status.head, blobs = blobs_on_disk(checkout, M.only_code(changed_paths(status))) }
end

---The commits from elsewhere that have been merged in since `since`, or are being merged now.
---@param checkout string
---@param head? string
---@param since? string
---@return string[]
local function merged_in(checkout, head, since)
  local function ask(...)
    return mewkit.git.read({ ... }, { cwd = checkout })
  end
  local own = head and ask("rev-list", "--boundary", head, "--not", "--remotes")
  local candidates = (ask("rev-parse", "-q", "--verify", "MERGE_HEAD") or ""):gsub("^%x", "-%0")
    .. (own == "" and "-" .. head or own or "")
  local commits = {}
  for commit in candidates:gmatch("%-(%x+)") do
    commits[#commits + 1] = not (since and ask("merge-base", "--is-ancestor", commit, since)) and commit or nil
  end
  return commits
end

---The code whose content is neither the snapshot's nor upstream's.
---@param checkout string
---@param status mewkit.GitStatus
---@param snapshot mewkit.Snapshot
---@param from_index string[] Paths whose staged content must match too.
---@return string[]
function M.changed_since(checkout, status, snapshot, from_index)
  local paths = changed_paths(status)
  for path in pairs(snapshot.blobs) do
    paths[#paths + 1] = path
  end
  if status.head and status.head ~= snapshot.head then
    local args = snapshot.head and { "diff-tree", "-r", "-z", "--name-only", snapshot.head, status.head }
      or { "ls-tree", "-r", "-z", "--name-only", status.head }
    local committed = M.git_lines(checkout, args, "\0")
    table.move(committed, 1, #committed, #paths + 1, paths)
  end
  paths = M.only_code(paths)
  local base, now = blobs_in(checkout, snapshot.head, paths), blobs_on_disk(checkout, paths)
  local staged = blobs_in(checkout, "", from_index)
  local changed = {}
  for _, path in ipairs(paths) do
    local approved = snapshot.blobs[path] or base[path]
    if now[path] ~= approved or (staged[path] or approved) ~= approved then
      changed[#changed + 1] = path
    end
  end
  for _, commit in ipairs(#changed > 0 and merged_in(checkout, status.head, snapshot.head) or {}) do
    local theirs, remaining = blobs_in(checkout, commit, changed), {}
    for _, path in ipairs(changed) do
      remaining[#remaining + 1] = (now[path] ~= theirs[path] or staged[path]) and path or nil
    end
    changed = remaining
  end
  return changed
end

return M
