-- `git clean -x` and `git stash --all` remove ignored files without naming them.
local among = require("lib.among")
local mewkit = require("mewkit")

---Whether a path or glob takes in `path`, or a directory above it.
---@param pattern string
---@param path string
---@return boolean
local function covers(pattern, path)
  pattern = pattern:gsub("/$", "")
  local ok, matches = pcall(mewkit.glob.match, { pattern, pattern .. "/**" }, path)
  return path == pattern or path:sub(1, #pattern + 1) == pattern .. "/" or (ok and matches)
end

---Whether an `-e` of `git clean -x` keeps the file. With `-X` it would add to what goes.
---@param command mewkit.Command
---@param path string From the top of the checkout.
---@return boolean
local function is_excluded(command, path)
  for index, arg in ipairs(command.args) do
    local pattern = arg:match("^%-%-exclude=(.+)") or arg:match("^%-e(.+)")
    if arg == "--exclude" or arg:find("^%-[dfqx]*e$") then
      pattern = command.args[index + 1]
    end
    if pattern and (covers(pattern:gsub("^/", ""), path) or covers("**/" .. pattern, path)) then
      return true
    end
  end
  return false
end

---@param directory string
---@param pathspecs string[] With none that selects, all of `directory` is meant.
---@param path string From the top of the checkout.
---@return boolean
local function is_selected(directory, pathspecs, path)
  local function takes_in(spec)
    local place = mewkit.fs.locate(mewkit.path.join(directory, spec))
    return place.path == "." or covers(place.path, path)
  end
  local narrowed, selected = false, false
  for _, spec in ipairs(pathspecs) do
    local left_out = spec:match("^:[!^](.+)") or spec:match("^:%(exclude%)(.+)")
    if left_out and takes_in(left_out) then
      return false
    elseif not left_out then
      narrowed, selected = true, selected or spec == ":/" or takes_in(spec)
    end
  end
  return selected or (not narrowed and takes_in("."))
end

---Whether a git command would sweep away an ignored file or directory.
---@param command mewkit.Command
---@param file string An absolute path.
---@return boolean
return function(command, file)
  local git = assert(command.git)
  local flags, operands, place = git.flags, git.operands, mewkit.fs.locate(file)
  if not place.checkout or place.checkout ~= mewkit.fs.locate(git.cwd).checkout or not mewkit.fs.exists(file) then
    return false
  elseif flags.n or flags["dry-run"] then
    return false
  elseif git.subcommand == "clean" then
    local removes = flags.X ~= nil or (flags.x and not is_excluded(command, place.path))
    return removes == true and is_selected(git.cwd, operands, place.path)
  elseif git.subcommand ~= "stash" or not (flags.a or flags.all) or among("list show", operands[1]) then
    return false
  end
  local pathspecs = table.move(operands, 1, #operands, 1, {})
  if operands[1] == "push" then
    table.remove(pathspecs, 1)
  end
  -- Unlike `clean`, a stash with no path takes the whole checkout.
  return operands[1] == "save" or #pathspecs == 0 or is_selected(git.cwd, pathspecs, place.path)
end
