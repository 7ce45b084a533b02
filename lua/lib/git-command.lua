-- Reads a git command past its global options, so that `git -C app -c a=b commit` is seen as a commit.

---@class mewkit.GitCommand
---@field subcommand string
---@field args string[] what follows the subcommand
---@field cwd string where git works, after any `-C`

local TAKES_VALUE =
  { ["-C"] = true, ["-c"] = true, ["--git-dir"] = true, ["--work-tree"] = true, ["--namespace"] = true }

---@param base string an absolute path
---@param path string
---@return string
local function join(base, path)
  local whole = (path:find("^/") or path:find("^%a:")) and path or base .. "/" .. path
  local parts = {}
  for part in whole:gmatch("[^/\\]+") do
    if part == ".." then
      table.remove(parts)
    elseif part ~= "." then
      parts[#parts + 1] = part
    end
  end
  return whole:match("^/*") .. table.concat(parts, "/")
end

---@param command mewkit.Command
---@return mewkit.GitCommand? git nil for another program, or for git with no subcommand
return function(command)
  if command.program ~= "git" then
    return nil
  end
  local args, cwd, at = command.args, command.cwd, 1
  while args[at] and args[at]:sub(1, 1) == "-" do
    if args[at] == "-C" and args[at + 1] then
      cwd = join(cwd, args[at + 1])
    end
    at = at + (TAKES_VALUE[args[at]] and 2 or 1)
  end
  return args[at] and { subcommand = args[at], args = table.move(args, at + 1, #args, 1, {}), cwd = cwd }
end
