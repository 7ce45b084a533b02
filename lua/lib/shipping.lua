-- Which files a `git commit` or `git push` would send on its way.
local mewkit = require("mewkit")

local M = {}

local BRINGS_COMMITS =
  { merge = true, rebase = true, ["cherry-pick"] = true, checkout = true, switch = true, reset = true }

---@param call mewkit.GitCall
---@return boolean
function M.ships(call)
  local flags = call.flags
  if flags["dry-run"] or flags.help or flags.h then
    return false
  end
  return call.subcommand == "commit" or (call.subcommand == "push" and not (flags.n or flags.delete or flags.d))
end

---Which paths a call names. An operand that cannot be followed, such as a variable, names everything.
---@param repository mewkit.Repository
---@param call mewkit.GitCall
---@return fun(path: string): boolean
local function named_by(repository, call)
  local everything, plain, patterns = call.flags["pathspec-from-file"] ~= nil, {}, {}
  local cwd = mewkit.fs.realpath(call.cwd)
  for _, operand in ipairs(call.operands) do
    local file = mewkit.fs.locate(operand:find("^%a?:?/") and operand or cwd .. "/" .. operand).file .. "/"
    local inside = file:sub(1, #repository.top + 1) == repository.top .. "/" and file:sub(#repository.top + 2)
    if not inside or inside == "" or operand:find("^:") or operand:find("[$`[{]") then
      everything = true
    elseif inside:find("[*?]") then
      patterns[#patterns + 1] = "^" .. inside:gsub("%p", "%%%0"):gsub("%%%*", ".-"):gsub("%%%?", ".")
    else
      plain[inside] = true
    end
  end
  return function(path)
    local is_named = everything
    for stop in (path .. "/"):gmatch("()/") do
      is_named = is_named or plain[path:sub(1, stop - 1) .. "/"] or false
    end
    for _, pattern in ipairs(patterns) do
      is_named = is_named or (path .. "/"):find(pattern) ~= nil
    end
    return is_named
  end
end

---@param repository mewkit.Repository
---@param earlier mewkit.GitCall[]
---@return table<string, true> paths Those that a `git add` among `earlier` would stage.
local function added_by(repository, earlier)
  local added = {}
  for _, call in ipairs(earlier) do
    local is_add = call.subcommand == "add" or call.subcommand == "stage"
    local tracked_only, names = call.flags.u or call.flags.update, named_by(repository, call)
    local everything = #call.operands == 0 and (call.flags.A or call.flags.all or tracked_only or call.flags.p)
    for _, change in ipairs(is_add and repository.status.changes or {}) do
      if (everything or names(change.path)) and not (tracked_only and change.untracked) then
        added[change.path] = true
      end
    end
  end
  return added
end

---@param repository mewkit.Repository
---@param commit mewkit.GitCall
---@param earlier mewkit.GitCall[] The git commands before it in the same line.
---@return string[] paths
---@return mewkit.Version[] versions What would go as it was staged, though it has changed since.
function M.committed(repository, commit, earlier)
  local flags, paths, from_index = commit.flags, {}, {}
  local names, added = named_by(repository, commit), added_by(repository, earlier)
  local only_named = #commit.operands > 0 and not (flags.i or flags.include)
  -- What a merge brings in unchanged is not this commit's own work.
  local merge, unlike_merged = repository:ask({ "diff", "--cached", "--name-only", "-z", "MERGE_HEAD", "--" }), {}
  for path in (merge or ""):gmatch("[^\0]+") do
    unlike_merged[path] = true
  end
  for _, change in ipairs(repository.status.changes) do
    local path, named = change.path, names(change.path)
    local from_disk = named or added[path] or (not change.untracked and (flags.a or flags.all or flags.p))
    local is_own = change.staged and (not merge or unlike_merged[path])
    if (is_own or (from_disk and (change.unstaged or change.untracked))) and (named or not only_named) then
      paths[#paths + 1] = path
      from_index[#from_index + 1] = change.unstaged and not from_disk and path or nil
    end
  end
  return paths, { { commit = "", paths = from_index } }
end

---The revisions that a push sends, with those that the same line first brings into HEAD.
---@param push mewkit.GitCall
---@param earlier mewkit.GitCall[]
---@return string[]
local function sources(push, earlier)
  local revisions = { #push.operands < 2 and "HEAD" or nil }
  revisions[#revisions + 1] = (push.flags.all or push.flags.branches or push.flags.mirror) and "--branches" or nil
  revisions[#revisions + 1] = push.flags.tags and "--tags" or nil
  for index = 2, #push.operands do
    local source = push.operands[index]:match("^%+?([^:]*)")
    revisions[#revisions + 1] = source:find("[$`*]") and "HEAD" or source:match("^[^-].*")
  end
  for _, call in ipairs(earlier) do
    for _, operand in ipairs(BRINGS_COMMITS[call.subcommand] and call.operands or {}) do
      revisions[#revisions + 1] = operand == "-" and "@{-1}" or operand:match("^[^-].*")
    end
  end
  return revisions
end

---@param repository mewkit.Repository
---@param push mewkit.GitCall
---@param earlier mewkit.GitCall[] The git commands before it in the same line.
---@return string[]? paths nil for a repository's first push, which has nothing to be compared with.
---@return mewkit.Version[] versions
function M.pushed(repository, push, earlier)
  local is_first = #repository:lines({ "for-each-ref", "--count=1", "refs/remotes" }, "\n") == 0
  if is_first and (push.flags.u or push.flags["set-upstream"]) then
    return nil, {}
  end
  local paths, versions = {}, {}
  for _, source in ipairs(sources(push, earlier)) do
    -- A branch that the same line creates starts from HEAD.
    local tips = repository:ask({ "rev-list", "--no-walk", source, "--" }) or repository.status.head or ""
    for tip in tips:gmatch("%x+") do
      local log = { "log", "--no-merges", "--no-renames", "--name-only", "--format=", "-z", tip, "--not", "--remotes" }
      local own = repository:lines(log, "\0\n")
      table.move(own, 1, #own, #paths + 1, paths)
      versions[#versions + 1] = { commit = tip, paths = own }
    end
  end
  return paths, versions
end

return M
