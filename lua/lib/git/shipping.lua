-- Which files a `git commit` or `git push` would send on its way.
local among = require("lib.among")
local has_any = require("lib.files.has-any")
local mewkit = require("mewkit")

local M = {}

local BRINGS_COMMITS = "merge rebase cherry-pick checkout switch reset"

---@param repository mewkit.Repository
---@param cwd string
---@param specs string[]
---@param unclear boolean What a pathspec that cannot be followed, such as a variable, says of every path.
---@return fun(path: string): boolean
local function matcher(repository, cwd, specs, unclear)
  local everything, plain, patterns = false, {}, {}
  for _, spec in ipairs(specs) do
    local inside = mewkit.path.within(repository.top, mewkit.fs.locate(mewkit.path.join(cwd, spec)).file)
    if not inside or inside == "." or spec:find("^:") or spec:find("[$`[{]") then
      everything = everything or unclear
    elseif inside:find("[*?]") then
      patterns[#patterns + 1] = "^" .. inside:gsub("%p", "%%%0"):gsub("%%%*", ".-"):gsub("%%%?", ".") .. "/"
    else
      plain[inside] = true
    end
  end
  return function(path)
    for stop in (path .. "/"):gmatch("()/") do
      if plain[path:sub(1, stop - 1)] then
        return true
      end
    end
    return has_any(path .. "/", patterns) or everything
  end
end

---Which paths a call names, less those that it leaves out with `:!PATH`.
---@param repository mewkit.Repository
---@param call mewkit.GitCall
---@return fun(path: string): boolean
local function named_by(repository, call)
  local cwd, taken, left_out = mewkit.fs.realpath(call.cwd), {}, {}
  for _, operand in ipairs(call.operands) do
    local excluded = operand:match("^:[!^](.+)") or operand:match("^:%(exclude%)(.+)")
    table.insert(excluded and left_out or taken, excluded or operand)
  end
  local everything = call.flags["pathspec-from-file"] ~= nil or (#taken == 0 and #left_out > 0)
  local takes, leaves = matcher(repository, cwd, taken, true), matcher(repository, cwd, left_out, false)
  return function(path)
    return (everything or takes(path)) and not leaves(path)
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
    for _, change in ipairs(repository.status.changes) do
      if is_add and (everything or names(change.path)) and not (tracked_only and change.untracked) then
        added[change.path] = true
      end
    end
  end
  return added
end

---@param repository mewkit.Repository
---@param args string[] A git command that lists paths, given `-z`.
---@return table<string, true>? paths nil when git fails.
local function path_set(repository, args)
  local output, set = repository:ask(args), {}
  for path in (output or ""):gmatch("[^\0\n]+") do
    set[path] = true
  end
  return output and set
end

---@param repository mewkit.Repository
---@param revision string
---@return table<string, true>? paths nil when there is no such revision.
local function staged_unlike(repository, revision)
  return path_set(repository, { "diff", "--cached", "--no-renames", "--name-only", "-z", revision, "--" })
end

---Where a commit takes each file from: nowhere, if it names only others.
---@param repository mewkit.Repository
---@param commit mewkit.GitCall
---@param earlier mewkit.GitCall[] The git commands before it in the same line.
---@return fun(path: string, is_untracked?: boolean): "disk"|"index"|nil
function M.source(repository, commit, earlier)
  local flags, names, added = commit.flags, named_by(repository, commit), added_by(repository, earlier)
  local only_named = #commit.operands > 0 and not (flags.i or flags.include)
  return function(path, is_untracked)
    if names(path) then
      return "disk"
    elseif not only_named then
      return (added[path] or (not is_untracked and (flags.a or flags.all or flags.p))) and "disk" or "index"
    end
  end
end

---@param repository mewkit.Repository
---@param commit mewkit.GitCall
---@param earlier mewkit.GitCall[] The git commands before it in the same line.
---@return string[] paths
---@return mewkit.Version[] versions What would go as it was staged, though it has changed since.
function M.committed(repository, commit, earlier)
  local source_of, paths, from_index = M.source(repository, commit, earlier), {}, {}
  -- What a merge brings in unchanged, or git joins by itself, is not this commit's own work.
  local unlike_theirs = staged_unlike(repository, "MERGE_HEAD")
  local unlike_joined = unlike_theirs and staged_unlike(repository, "AUTO_MERGE")
  for _, change in ipairs(repository.status.changes) do
    local path, source = change.path, source_of(change.path, change.untracked)
    local is_merged = (unlike_theirs and not unlike_theirs[path]) or (unlike_joined and not unlike_joined[path])
    local is_own = change.staged and not is_merged
    if source and (is_own or (source == "disk" and (change.unstaged or change.untracked))) then
      paths[#paths + 1] = path
      if change.unstaged and source == "index" then
        table.insert(from_index, path)
      end
    end
  end
  return paths, { { commit = "", paths = from_index }, { paths = paths } }
end

---The revisions that a push sends, with those that the same line first brings into HEAD.
---@param push mewkit.GitCall
---@param earlier mewkit.GitCall[]
---@return string[]
local function sources(push, earlier)
  local revisions, flags = {}, push.flags
  if #push.operands < 2 then
    table.insert(revisions, "HEAD")
  end
  if flags.all or flags.branches or flags.mirror then
    table.insert(revisions, "--branches")
  end
  if flags.tags then
    table.insert(revisions, "--tags")
  end
  for index = 2, #push.operands do
    local source = push.operands[index]:match("^%+?([^:]*)")
    revisions[#revisions + 1] = source:find("[$`*]") and "HEAD" or source:match("^[^-].*")
  end
  for _, call in ipairs(earlier) do
    if among(BRINGS_COMMITS, call.subcommand) then
      for _, operand in ipairs(call.operands) do
        revisions[#revisions + 1] = operand:gsub("^%-$", "@{-1}"):match("^[^-].*")
      end
    end
  end
  return revisions
end

---The files that the unpushed commits up to `tip` change, with what was written by hand into a merge.
---@param repository mewkit.Repository
---@param tip string
---@param settled string[]
---@return string[]
local function own_work(repository, tip, settled)
  local range = { tip, "--not", "--remotes" }
  -- What came before a settled commit is settled only when that commit goes too.
  local unpushed = settled[1] and repository:ask({ "rev-list", table.unpack(range) }) or ""
  for _, commit in ipairs(settled) do
    range[#range + 1] = unpushed:find(commit, 1, true) and commit or nil
  end
  local function log(...)
    local args = { "log", "--no-renames", "--name-only", "--format=", "-z", ... }
    return table.move(range, 1, #range, #args + 1, args)
  end
  local own = repository:lines(log("--no-merges"), "\0\n")
  local unlike_parents = repository:lines(log("--merges", "-c"), "\0\n")
  if #unlike_parents > 0 then
    -- Git before 2.36 cannot redo a merge, and none can redo one of three branches. Every joined file then counts.
    local by_hand = path_set(repository, log("--merges", "--max-parents=2", "--remerge-diff"))
    local of_many = path_set(repository, log("--min-parents=3", "-c"))
    for _, path in ipairs(unlike_parents) do
      if not (by_hand and of_many) or by_hand[path] or of_many[path] then
        table.insert(own, path)
      end
    end
  end
  return own
end

---@param repository mewkit.Repository
---@param push mewkit.GitCall
---@param earlier mewkit.GitCall[] The git commands before it in the same line.
---@param settled string[] Commits that count as pushed already.
---@return string[]? paths nil for a repository's first push, which has nothing to be compared with.
---@return mewkit.Version[] versions
function M.pushed(repository, push, earlier, settled)
  local is_first = #repository:lines({ "for-each-ref", "--count=1", "refs/remotes" }, "\n") == 0
  if is_first and (push.flags.u or push.flags["set-upstream"]) then
    return nil, {}
  end
  local paths, versions = {}, {}
  for _, source in ipairs(sources(push, earlier)) do
    -- A branch that the same line creates starts from HEAD.
    local tips = repository:ask({ "rev-list", "--no-walk", source, "--" }) or repository.status.head or ""
    for tip in tips:gmatch("%x+") do
      local own = own_work(repository, tip, settled)
      table.move(own, 1, #own, #paths + 1, paths)
      versions[#versions + 1] = { commit = tip, paths = own }
    end
  end
  return paths, versions
end

return M
