-- The git repository that a checkout is in. A project may be one directory of it.
local files = require("lib.files")
local mewkit = require("mewkit")

---@class mewkit.Repository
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
  -- The directory may be one that the command has yet to make.
  if not top or (working_in and mewkit.fs.exists(working_in) and top_of(working_in) ~= top) then
    return nil, not top and mewkit.fs.exists(checkout .. "/.git") and "git cannot read the repository" or nil
  end
  local status, problem = mewkit.git.status({ cwd = top, every_file = true })
  return status and setmetatable({ top = top, prefix = prefix, status = status }, Repository), problem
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
