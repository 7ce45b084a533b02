-- The files and programs of every host. Paths start at a checkout's root or at the home directory.
local mewkit = require("mewkit")

local M = {}

---@alias hosts.Field "directories"|"settings"|"credentials"|"programs"

---@type table<hosts.Field, string[]>
local gathered = {}
---@type mewkit.Host[]?
local hosts

---@param field hosts.Field
---@return string[] entries In lower case.
function M.all(field)
  if not gathered[field] then
    gathered[field], hosts = {}, hosts or mewkit.hosts.list()
    for _, host in ipairs(hosts) do
      for _, entry in ipairs(host[field]) do
        table.insert(gathered[field], entry:lower())
      end
    end
  end
  return gathered[field]
end

---What is left of a path below the entry that covers it: "" for the entry itself, and nil if there is none.
---@param field hosts.Field
---@param path string
---@return string?
function M.below(field, path)
  local directory = path:lower() .. "/"
  for _, entry in ipairs(M.all(field)) do
    if directory:sub(1, #entry + 1) == entry .. "/" then
      return path:sub(#entry + 2)
    end
  end
end

---Whether a path is a settings file that one person keeps out of git.
---@param path string
---@return boolean
function M.is_local_setting(path)
  return path:find(".local.", 1, true) ~= nil and M.below("settings", path) == ""
end

return M
