-- The git repository that a checkout is in. A project may be one directory of it.
local files = require("lib.files.kind")
local mewkit = require("mewkit")

---@class mewkit.Repository
---@field checkout string
---@field owner? string For a submodule, the project's checkout that holds it.
---@field top string
---@field prefix string The checkout's path from `top`: empty, or with a slash at its end.
---@field status mewkit.GitStatus
local Repository = {}
Repository.__index = Repository

---@param directory string
---@return string? top
---@return string prefix
local function top_of(directory)
  local output = mewkit.git.read({ "rev-parse", "--show-toplevel", "--show-prefix" }, { cwd = directory })
  local top, prefix = (output or ""):match("^(.-)\n(.-)\n")
  return top, prefix or ""
end

---@param checkout string
---@param working_in? string Only if git, started there, finds the same repository.
---@return mewkit.Repository? repository nil when there is none.
---@return string? problem
function Repository.open(checkout, working_in)
  local top, prefix = top_of(checkout)
  if not top and mewkit.git.is_top(checkout) then
    return nil, "git cannot read the repository"
  elseif not top or (working_in and top_of(working_in) ~= top) then
    return nil
  end
  local status, problem = mewkit.git.status({ cwd = top, every_file = true })
  local repository = { checkout = checkout, top = top, prefix = prefix, status = status }
  return status and setmetatable(repository, Repository), problem
end

---Whether `directory` is in a submodule of the repository around `checkout`, at any depth.
---@param checkout string
---@param directory string
---@return boolean
local function is_in_submodule(checkout, directory)
  local output = mewkit.git.read({ "rev-parse", "--show-superproject-working-tree" }, { cwd = directory })
  local above = (output or ""):match("[^\n]+")
  return above ~= nil and (above == top_of(checkout) or is_in_submodule(checkout, above))
end

---The project's repository or a submodule of it, if that is what git finds when it starts in `directory`.
---@param event mewkit.Event
---@param directory string
---@return mewkit.Repository? repository
---@return string? problem
function Repository.at(event, directory)
  local checkout = mewkit.fs.locate(mewkit.path.join(directory, ".git")).checkout
  if mewkit.fs.exists(directory) then
    -- Outside the project, git may still be in the project's repository.
    local repository, problem = Repository.open(checkout or event.project_root, directory)
    if checkout and not (repository or problem) and is_in_submodule(checkout, directory) then
      repository, problem = Repository.open(top_of(directory) or directory)
      if repository then
        repository.owner = checkout
      end
    end
    return repository, problem
  elseif checkout then
    -- The command has yet to make the directory.
    return Repository.open(checkout)
  end
end

---@param found? mewkit.Repository[]
---@return mewkit.Repository[] repositories This one, and each submodule below it that is checked out.
function Repository:with_submodules(found)
  found = found or {}
  table.insert(found, self)
  local listed = mewkit.fs.read(mewkit.path.join(self.top, ".gitmodules")) or ""
  for path in listed:gmatch('\n%s*path%s*=%s*"?([^"\r\n]*[^"%s])') do
    local directory = mewkit.fs.realpath(mewkit.path.join(self.top, path))
    local is_below = (mewkit.path.within(mewkit.fs.realpath(self.checkout), directory) or ".") ~= "."
    local submodule = is_below and mewkit.git.is_top(directory) and Repository.open(directory)
    if submodule then
      submodule:with_submodules(found)
    end
  end
  return found
end

---@param args string[]
---@return string? output nil when git fails.
function Repository:ask(args)
  return (mewkit.git.read(args, { cwd = self.top }))
end

---Runs git, and raises if it fails: a gate must not open on missing data.
---@param args string[]
---@param separator string
---@param stdin? string
---@return string[]
function Repository:lines(args, separator, stdin)
  local output, problem = mewkit.git.read(args, { cwd = self.top, stdin = stdin })
  local lines = {}
  for line in (output or error(problem, 0)):gmatch("[^" .. separator .. "]+") do
    lines[#lines + 1] = line
  end
  return lines
end

---@param paths string[] From `top`.
---@return string[] code The project's own code among them: each once, sorted.
function Repository:only_code(paths)
  local code, seen = {}, {}
  for _, path in ipairs(paths) do
    local inside = not seen[path] and path:sub(1, #self.prefix) == self.prefix and path:sub(#self.prefix + 1)
    if inside and files.is_code(files.kind_by_name(inside)) and not files.is_litter(inside) then
      seen[path], code[#code + 1] = true, path
    end
  end
  table.sort(code)
  return code
end

return Repository
