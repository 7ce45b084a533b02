-- The exceptions in `guards.destructive.allow`: globs of paths, the first words of commands, and names of tools.
local home_directory = require("lib.files.home")
local mewkit = require("mewkit")

local M = {}

---@return string[]
local function entries()
  return mewkit.config.setting("guards.destructive.allow") or {}
end

---Whether an entry is the start of these words. `*` stands for any text within one word.
---@param words string[]
---@return boolean
function M.words(words)
  for _, entry in ipairs(entries()) do
    local index, matches = 0, true
    for word in entry:gmatch("%S+") do
      index = index + 1
      local pattern = "^" .. word:gsub("%p", "%%%0"):gsub("%%%*", ".*") .. "$"
      matches = matches and words[index] ~= nil and words[index]:find(pattern) ~= nil
    end
    if matches and index > 0 then
      return true
    end
  end
  return false
end

---@param command mewkit.Command
---@return boolean
function M.command(command)
  return M.words({ command.program, table.unpack(command.args) })
end

---@param event mewkit.Event
---@param file string Absolute.
---@return boolean
function M.path(event, file)
  for _, entry in ipairs(entries()) do
    local glob = entry:gsub("/%*%*$", "")
    if glob:find("^~/") then
      glob = (home_directory() or "~") .. glob:sub(2)
    end
    glob = mewkit.path.absolute(glob, event.root)
    local is_valid, matches = pcall(mewkit.glob.match, { glob, glob .. "/**" }, file)
    if entry ~= "" and (mewkit.path.within(glob, file) or (is_valid and matches)) then
      return true
    end
  end
  return false
end

return M
