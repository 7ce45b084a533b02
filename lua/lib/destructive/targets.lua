-- The files that one shell command would destroy, also where the parser could not name each.
local among = require("lib.among")
local home_directory = require("lib.files.home")
local mewkit = require("mewkit")
local nearest = require("lib.files.nearest")
local once = require("lib.destructive.once")

local M = {}

---@class destructive.Target
---@field file string Absolute.
---@field some? boolean Only some of what the directory holds goes.
---@field names? string[] Globs for the names of those.
---@field written? boolean It is written over rather than deleted.
---@field replaced? boolean It is written over with new content, as in any edit.
---@field displaced? boolean That content is another file's, and this one is too large for a snapshot.
---@field untracked? boolean Only files that git neither tracks nor ignores go.
---@field unset? boolean `file` is as written, and starts with a variable that has no value.

-- What these take away from one place is kept in another.
local KEEPERS = "mv move move-item rename-item ren trash trash-put gzip bzip2 xz zstd zip tar git"
local COPIERS = "cp mv copy move copy-item move-item"
local REMOVERS = "rm unlink shred"
local ACTIONS = "-exec -execdir -x -X --exec --exec-batch sudo"
local LISTERS = "ls dir get-childitem gci"
local NARROWING = "-name -iname -path -ipath -regex -iregex -prune -maxdepth -newer -mmin"

---@param command mewkit.Command
---@param wanted string
---@return boolean
local function has_arg(command, wanted)
  for _, arg in ipairs(command.args) do
    if among(wanted, arg:lower()) then
      return true
    end
  end
  return false
end

---@param search mewkit.Command A `find` or `fd`.
---@return boolean
local function removes_matches(search)
  for index, arg in ipairs(search.args) do
    if arg == "-delete" or (among(REMOVERS, arg:match("[^/]*$")) and among(ACTIONS, search.args[index - 1])) then
      return true
    end
  end
  return false
end

---Where a `find`, `fd` or `ls` looks.
---@param command mewkit.Command
---@return destructive.Target[]
local function searched_by(command)
  local program, args = command.program:lower(), command.args
  local roots, names, has_ended = {}, {}, false
  local is_find, is_fd = program == "find", among("fd fdfind", program)
  local finds_no_content = has_arg(command, "-empty l -xtype") or table.concat(args, " "):find("%-size 0c? ")
  if not (is_find or is_fd or among(LISTERS, program)) or (is_find and finds_no_content) then
    return {}
  end
  for index, arg in ipairs(args) do
    local before = (args[index - 1] or ""):lower()
    has_ended = has_ended or (is_find and arg:find("^[-(!]") ~= nil and not among("-L -H -P", arg))
    has_ended = has_ended or (is_fd and among("-x -X --exec --exec-batch", arg))
    if among("-name -iname -filter -include", before) and not among("! -not", args[index - 2]) then
      table.insert(names, arg)
    elseif is_fd and before == "-e" then
      table.insert(names, "*." .. arg)
    elseif not has_ended and not arg:find("^[-$]") and (not is_fd or arg:find("/")) then
      table.insert(roots, arg)
    end
  end
  local found = {}
  for index, root in ipairs(roots[1] and roots or { "." }) do
    local some = not is_find or has_arg(command, NARROWING)
    root = root:gsub("^~", { ["~"] = home_directory() })
    found[index] = { file = mewkit.path.absolute(root, command.cwd), some = some, names = names[1] and names }
  end
  return found
end

---@param event mewkit.Event
---@param command mewkit.Command
---@param written string A path that could not be told, as it was written.
---@return destructive.Target[]
local function guessed(event, command, written)
  local source = written:match("^%$%((.*)%)$")
  if source then
    local first = mewkit.shell.parse(source, command.cwd).commands[1]
    if first and first.git and first.git.subcommand == "ls-files" then
      return first.git.flags["exclude-standard"]
          and not first.git.flags.i
          and not first.git.flags.ignored
          and { { file = first.git.cwd, some = true, untracked = true } }
        or {}
    end
    local found = first and searched_by(first) or {}
    for _, target in ipairs(found) do
      target.some = target.some or source:find("|", 1, true) ~= nil
    end
    return found
  end
  local variable, rest = written:match("^%${?([%a_][%w_]*)}?(.*)")
  if variable then
    local is_assigned = (event.command or ""):find("%f[%w_${]" .. variable .. "%f[^%w_]") ~= nil
    local value = not is_assigned and mewkit.env.get(variable)
    if not value then
      return not is_assigned and among("/ /*", rest) and { { file = written, unset = true } } or {}
    end
    written = value .. rest
  end
  local known = written:match("^([^$`*?]*)/[^/]*[$`*?]")
  if not known then
    return variable and { { file = mewkit.path.absolute(written, command.cwd) } } or {}
  end
  -- Inside the project, one unknown name is too little to go by.
  local file = mewkit.path.absolute(written:sub(1, #known + 1), command.cwd)
  local name = written:sub(#known + 2):gsub("%$%b()", "*"):gsub("%$%b{}", "*"):gsub("%$[%w_]+", "*")
  return mewkit.fs.locate(file).checkout and {} or { { file = file, some = true, names = { mewkit.path.name(name) } } }
end

---What `rsync --delete` takes from a local destination.
---@param command mewkit.Command
---@return destructive.Target[]
local function mirrored(command)
  local found, deletes, some = {}, false, false
  for flag in pairs(command.flags) do
    deletes = deletes or flag:find("^%-%-del") ~= nil
    some = some or flag:find("^%-%-exclude") ~= nil or flag == "--filter"
  end
  local operands = {}
  for index, arg in ipairs(command.args) do
    if not arg:find("^%-") and not among("--exclude --include --filter -e", command.args[index - 1]) then
      table.insert(operands, arg)
    end
  end
  local destination = table.remove(operands) or ""
  if deletes and not (command.flags["-n"] or command.flags["--dry-run"] or destination:find("^[^/][^/]+:")) then
    for index, source in ipairs(destination:find("[$`]") and {} or operands) do
      local target = mewkit.path.join(destination, source:match("[^/:]+$") or ".")
      found[index] = { file = mewkit.path.absolute(target, command.cwd), some = some }
    end
  end
  return found
end

---@param command mewkit.Command
---@return boolean
local function empties(command)
  return among(": true truncate clear-content", command.program:lower())
    or command.program == ""
    or (among("cat cp dd", command.program) and has_arg(command, "/dev/null if=/dev/null if=/dev/zero if=/dev/urandom"))
end

---@param command mewkit.Command A copy or a move.
---@return table<string, boolean> sources
local function taken_by(command)
  local sources = {}
  for _, file in ipairs(command.reads) do
    sources[file] = true
  end
  for _, write in ipairs(command.writes) do
    sources[write.path] = sources[write.path] or write.kind == "delete"
  end
  return sources
end

---Whether a copy or a move puts another file in the place of one that is too large for a snapshot.
---@param event mewkit.Event
---@param index integer The command's place in `event.commands`.
---@param file string What it writes.
---@return boolean
local function displaces(event, index, file)
  local command = event.commands[index]
  local stat = among(COPIERS, command.program:lower()) and mewkit.fs.stat(file)
  local is_large = stat and stat.size > mewkit.config.setting("undo.maxFileMiB") * 2 ^ 20
  if not is_large or command.flags["-b"] or command.flags["--backup"] then
    return false
  end
  for _, redirect in ipairs(command.redirects) do
    if mewkit.path.absolute(redirect.target, command.cwd) == file then
      return false
    end
  end
  local sources = taken_by(command)
  for _, earlier in ipairs(table.move(event.commands, 1, index - 1, 1, {})) do
    local copies = among(COPIERS, earlier.program:lower())
    if copies and taken_by(earlier)[file] then
      return false -- The line has put it aside.
    end
    for _, write in ipairs(copies and {} or earlier.writes) do
      if sources[write.path] then
        return false -- The line makes its output under another name first.
      end
    end
  end
  return true
end

---What the line has moved to or below each place that it deletes, and not taken from there again.
---@type fun(event: mewkit.Event): table<mewkit.ShellWrite, destructive.Target[]>
local moved_to = once(function(event)
  local held, by_deletion = {}, {}
  for _, command in ipairs(event.commands[2] and event.commands or {}) do
    for _, write in ipairs(command.writes) do
      by_deletion[write] = held[write.path]
    end
    for file, is_taken in pairs(taken_by(command)) do
      nearest.search(is_taken and file .. "/" or "", "/", function(above)
        held[above] = nil
      end)
    end
    local moved = {} -- A move lists each source ahead of where it goes.
    for _, write in ipairs(command.program == "mv" and command.writes or {}) do
      if write.kind == "delete" then
        local earlier = by_deletion[write] or {}
        moved = table.move(earlier, 1, #earlier, 1, {})
        -- A place that is not there yet holds only what was moved to it.
        moved[#moved + 1] = (not earlier[1] or mewkit.fs.exists(write.path)) and { file = write.path } or nil
      elseif moved[1] then
        nearest.search(write.path .. "/", "/", function(above)
          held[above] = held[above] or {}
          table.move(moved, 1, #moved, #held[above] + 1, held[above])
        end)
      end
    end
  end
  return by_deletion
end)

---@param event mewkit.Event
---@param command mewkit.Command
---@param index integer Its place in `event.commands`.
---@return destructive.Target[]
function M.of(event, command, index)
  local program, found, is_read = command.program:lower(), {}, {}
  local function add(more)
    table.move(more, 1, #more, #found + 1, found)
  end
  if program == "rsync" then
    return mirrored(command)
  elseif has_arg(command, "-whatif") then
    return {}
  end
  for _, file in ipairs(command.reads) do
    is_read[file] = true
  end
  local removes, is_emptied =
    not among(KEEPERS, program) or command.args[#command.args] == "/dev/null", empties(command)
  for _, write in ipairs(command.writes) do
    -- A script's move shows as a read and a deletion.
    if write.kind == "delete" and removes and not is_read[write.path] then
      add({ { file = write.path } })
      add(moved_to(event)[write] or {})
    elseif write.kind == "write" and not is_read[write.path] and not among("touch ln install", program) then
      local displaced = displaces(event, index, write.path)
      add({ { file = write.path, replaced = not is_emptied, displaced = displaced, written = true } })
    end
  end
  for _, write in ipairs(command.unnamed_writes) do
    add(write.kind == "delete" and removes and guessed(event, command, write.path) or {})
  end
  for _, arg in ipairs(program == "rm" and command.args or {}) do
    -- With a last slash, a link stands for the directory that it leads to.
    local file = arg:find("^[^$]*/$") and mewkit.path.absolute(arg, command.cwd)
    add({ file and mewkit.fs.realpath(file) ~= file and { file = mewkit.fs.realpath(file) } or nil })
  end
  if among("find fd fdfind", program) and removes_matches(command) then
    -- The parser's own search names files, but does not enter `.git`.
    for _, target in ipairs(searched_by(command)) do
      add({ (program ~= "find" or not target.some or not mewkit.fs.exists(target.file)) and target or nil })
    end
  elseif among("remove-item ri del", program) and #found == 0 then
    for earlier = index - 1, math.max(index - 2, 1), -1 do
      add(searched_by(event.commands[earlier]))
    end
  end
  return found
end

return M
