-- Which files a `git commit` or `git push` would send on its way.
local mewkit = require("mewkit")
local snapshot = require("lib.snapshot")

local M = {}

---@param call mewkit.GitCall
---@return boolean
function M.ships(call)
  local flags = call.flags
  if flags["dry-run"] or flags.help or flags.h then
    return false
  end
  return call.subcommand == "commit" or (call.subcommand == "push" and not (flags.n or flags.delete or flags.d))
end

---Whether a call's paths cover `path`. One that cannot be followed, such as a variable, covers everything.
---@param call mewkit.GitCall
---@param path string
---@return boolean
local function names(call, path)
  for _, operand in ipairs(call.operands) do
    local spec = mewkit.fs.locate(operand:find("^%a?:?/") and operand or call.cwd .. "/" .. operand).path
    local pattern = "^" .. spec:gsub("%p", "%%%0"):gsub("%%%*+", ".*"):gsub("%%%?", ".")
    if spec == "." or operand:find("^:") or operand:find("[$`[{]") or (path .. "/"):find(pattern .. "/") then
      return true
    end
  end
  return call.flags["pathspec-from-file"] ~= nil
end

---@param staging mewkit.GitCall[]
---@param change { path: string, untracked: boolean }
---@return boolean
local function is_staged_by(staging, change)
  for _, call in ipairs(staging) do
    local tracked_only = call.flags.u or call.flags.update
    local everything = #call.operands == 0 and (call.flags.A or call.flags.all or tracked_only or call.flags.p)
    if (everything or names(call, change.path)) and not (tracked_only and change.untracked) then
      return true
    end
  end
  return false
end

---@param commit mewkit.GitCall
---@param staging mewkit.GitCall[] Each `git add` before it in the same line.
---@param status mewkit.GitStatus
---@return string[] paths
---@return string[] from_index Those that would go as they were staged, though they have changed since.
function M.committed(commit, staging, status)
  local flags, paths, from_index = commit.flags, {}, {}
  local only_named = #commit.operands > 0 and not (flags.i or flags.include)
  -- What a merge brings in unchanged is not this commit's own work.
  local unlike_merged = mewkit.git.read(
    { "diff", "--cached", "--name-only", "-z", "MERGE_HEAD", "--" },
    { cwd = commit.cwd }
  )
  for _, change in ipairs(status.changes) do
    local named, added = names(commit, change.path), is_staged_by(staging, change)
    local from_disk = named or added or (not change.untracked and (flags.a or flags.all or flags.p))
    local is_merged = unlike_merged and not ("\0" .. unlike_merged):find("\0" .. change.path .. "\0", 1, true)
    local is_new = (change.staged and not is_merged) or (from_disk and (change.unstaged or change.untracked))
    if is_new and (named or not only_named) then
      paths[#paths + 1] = change.path
      from_index[#from_index + 1] = change.unstaged and not from_disk and change.path or nil
    end
  end
  return paths, from_index
end

---@param push mewkit.GitCall
---@param checkout string
---@return string[]? paths nil for a repository's first push, which has nothing to be compared with.
function M.pushed(push, checkout)
  local function lines(...)
    return snapshot.git_lines(checkout, { ... }, "\n")
  end
  local args = { "log", "--no-merges", "--no-renames", "--name-only", "--format=", "-z", "--ignore-missing" }
  args[#args + 1] = (push.flags.all or push.flags.branches or push.flags.mirror) and "--branches" or nil
  args[#args + 1] = push.flags.tags and "--tags" or nil
  for index = 2, #push.operands do
    local source = push.operands[index]:match("^%+?([^:]*)")
    args[#args + 1] = source:find("[$`*]") and "HEAD" or source:match("^[^-].*")
  end
  args[#args + 1] = #push.operands < 2 and "HEAD" or nil
  local is_first = #lines("for-each-ref", "--count=1", "refs/remotes") == 0
  if is_first and (push.flags.u or push.flags["set-upstream"]) then
    return nil
  end
  return snapshot.git_lines(checkout, table.move({ "--not", "--remotes", "--" }, 1, 3, #args + 1, args), "\0\n")
end

return M
