-- Which of self-protection's rules covers a path. Paths are compared in lower case, as many file systems ignore case.
local among = require("lib.among")
local home_directory = require("lib.files.home")
local hosts = require("lib.files.hosts")
local mewkit = require("mewkit")

local M = {}

---@alias protection.Zone "state"|"trust"|"cache"|"pages"|"dotenv"|"settings"

local OWN_SETTINGS = ".claude/hooks .claude/meowkit.config.json .meowkit/config.json"
-- How many paths with one start are judged in a text that could not be followed.
local MOST_NAMES = 10000

---@param base string The root or the home directory.
---@param path string From there.
---@param deletes boolean
---@return boolean
local function holds_host_settings(base, path, deletes)
  if hosts.below("settings", path) or hosts.below("directories", path) == "" then
    return true
  end
  for _, setting in ipairs(hosts.all("settings")) do
    if deletes and setting:find(path .. "/", 1, true) == 1 and mewkit.fs.exists(mewkit.path.join(base, setting)) then
      return true
    end
  end
  return false
end

---@param path string From a checkout's root.
---@param deletes boolean
---@return protection.Zone?
local function in_project(path, deletes)
  local top = path:match("^[^/]*/?[^/]*")
  if top == ".meowkit/state" or path == ".meowkit" or (path == "." and deletes) then
    return "state"
  elseif top == ".meowkit/cache" and not deletes then
    return "cache"
  elseif top == "tasks/wikis" then
    local inside = path:match("^tasks/wikis/[^/]+/([^/]+)")
    if inside == "pages" or not (inside or mewkit.path.extension(path)) then
      return "pages"
    end
  elseif path == "tasks" and deletes and mewkit.fs.exists("tasks/wikis") then
    return "pages"
  elseif path == ".meowkit/.env" or path == ".claude/.env" then
    return "dotenv"
  elseif among(OWN_SETTINGS, top) or holds_host_settings(".", path, deletes) then
    return "settings"
  elseif mewkit.path.name(path) == ".meowkit.config.json" then
    -- Also in a subdirectory, which it makes a project of its own.
    return "settings"
  end
end

---`git rm` takes only what is tracked, which mewkit's state is not.
---@param event mewkit.Event
---@param file string
---@return boolean
local function is_left_to_git_rm(event, file)
  for _, command in ipairs(event.commands) do
    for _, write in ipairs(command.writes) do
      if write.path == file and not (command.git and command.git.subcommand == "rm") then
        return false
      end
    end
  end
  return #event.commands > 0
end

---Whether a file is in the folder of the person's own manifest and config, which may be a link into their dotfiles.
---@param home string
---@param file string In lower case.
---@param deletes boolean
---@return boolean
local function is_personal(home, file, deletes)
  for _, configs in ipairs({ mewkit.path.join(home, ".config"), mewkit.env.get("XDG_CONFIG_HOME") }) do
    local folder = mewkit.path.join(configs, "mewkit")
    local exists = mewkit.fs.exists(folder)
    for _, name in ipairs({ folder:lower(), exists and mewkit.fs.realpath(folder):lower() or nil }) do
      if mewkit.path.within(name, file) or (deletes and exists and mewkit.path.within(file, name)) then
        return true
      end
    end
  end
  return false
end

---The trust store lies beside the snapshots, and also holds the state of the projects that are not trusted.
---@param file string
---@return boolean
local function is_in_trust_store(file)
  local snapshots = file:lower():find("trust", 1, true) and mewkit.undo.store()
  if not snapshots then
    return false
  end
  local store = mewkit.fs.realpath(mewkit.path.join(snapshots, "../trust"))
  return mewkit.path.within(store:lower(), file:lower()) ~= nil
end

---@param event mewkit.Event
---@param place mewkit.Place
---@param deletes boolean
---@return protection.Zone?
function M.of(event, place, deletes)
  if is_in_trust_store(place.file) then
    return "trust"
  elseif place.path == "." and is_left_to_git_rm(event, place.file) then
    return nil
  end
  local file, root = place.file:lower(), event.project_root:lower()
  local home = home_directory() or "~"
  local personal = is_personal(home, file, deletes) and "settings" or nil
  if place.checkout then
    return in_project(place.path:lower(), deletes) or personal
  end
  local from_root, from_home = mewkit.path.within(root, file), mewkit.path.within(home:lower(), file)
  if from_root then
    return in_project(from_root, deletes) or personal
  elseif deletes and mewkit.path.within(file, root) then
    return "state"
  elseif from_home and holds_host_settings(home, from_home, deletes) then
    return "settings"
  end
  return personal
end

---The place that an edit names and, behind a link, the one that it changes.
---@param edit mewkit.Edit
---@return mewkit.Place[]
function M.places(edit)
  local real, directory = mewkit.fs.realpath(edit.file), mewkit.path.parent(edit.file)
  -- Deleting a link leaves its target alone, but the directories on the way to it still count.
  if edit.kind == "delete" and directory then
    real = mewkit.path.join(mewkit.fs.realpath(directory), mewkit.path.name(edit.file))
  end
  if real == edit.file then
    return { edit }
  end
  return { edit, mewkit.fs.locate(real) }
end

---@param text string
---@return { zone: protection.Zone, path: string }[] named The protected paths in it.
function M.named_in(text)
  local named, starts = {}, { ".meowkit", "tasks/wikis/", table.unpack(hosts.all("settings")) }
  for _, directory in ipairs(hosts.all("directories")) do
    table.insert(starts, directory .. "/")
  end
  for _, start in ipairs(starts) do
    local at, count = text:find(start, 1, true), 0
    while at and count < MOST_NAMES do
      local path = text:sub(at, at + 300):match("^[%w_./${}*-]*")
      local zone = in_project(path:gsub("/$", ""), false)
      if zone then
        table.insert(named, { zone = zone, path = path })
      end
      at, count = text:find(start, at + #path + 1, true), count + 1
    end
  end
  return named
end

return M
