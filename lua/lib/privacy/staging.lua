-- A secret file that `git add` would take without naming it, because nothing ignores it.
local mewkit = require("mewkit")
local protected = require("lib.privacy.protected")

local MOST_FILES = 20000

---The new files that a `git add` takes in, as absolute paths.
---@param git mewkit.GitCall
---@return string[]
local function new_files(git)
  local args = { "ls-files", "-z", "--others" }
  if not (git.flags.f or git.flags.force) then
    table.insert(args, "--exclude-standard")
  end
  table.insert(args, "--")
  table.move(git.operands, 1, #git.operands, #args + 1, args)
  if #git.operands == 0 then
    table.insert(args, ":/")
  end
  local files, listed = {}, mewkit.git.read(args, { cwd = git.cwd })
  for path in (listed or ""):gmatch("[^\0]+") do
    table.insert(files, mewkit.path.absolute(path, git.cwd))
  end
  -- The same line may be about to make the repository.
  for _, name in ipairs(not listed and mewkit.fs.list(git.cwd) or {}) do
    local file = mewkit.path.join(git.cwd, name)
    if not mewkit.git.is_ignored(file) then
      table.insert(files, file)
    end
  end
  return files
end

---`echo .env >> .gitignore && git add -A` mends it first.
---@param event mewkit.Event
---@param file string
---@return boolean
local function is_about_to_be_ignored(event, file)
  for _, edit in ipairs(event.edits) do
    if mewkit.path.name(edit.file) == ".gitignore" then
      local inside = mewkit.path.within(mewkit.path.parent(edit.file) or ".", file)
      for rule in (edit.added or "**"):gmatch("[^\r\n]+") do
        rule = rule:gsub("^/", ""):gsub("/$", "")
        local is_valid, covers = pcall(mewkit.glob.match, { "**/" .. rule, "**/" .. rule .. "/**" }, inside or "")
        if inside and is_valid and covers and not rule:find("^!") then
          return true
        end
      end
    end
  end
  return false
end

---@param git? mewkit.GitCall
---@return boolean
local function takes_new_files(git)
  if not git or (git.subcommand ~= "add" and git.subcommand ~= "stage") then
    return false
  end
  local flags = git.flags
  local is_partial = flags.n or flags["dry-run"] or flags.u or flags.update or flags.p or flags.patch
  return not is_partial and (#git.operands > 0 or flags.A ~= nil or flags.all ~= nil)
end

---@param event mewkit.Event
---@return privacy.Secret?
return function(event)
  for _, command in ipairs(event.commands) do
    if takes_new_files(command.git) and mewkit.fs.locate(command.git.cwd).checkout then
      for index, file in ipairs(new_files(command.git)) do
        local secret = index <= MOST_FILES and protected.by_name(file)
        if secret and not is_about_to_be_ignored(event, file) then
          return secret
        end
      end
    end
  end
end
