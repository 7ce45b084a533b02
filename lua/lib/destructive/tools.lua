-- Judges an MCP tool that works on something other than files, by its name.
local allowed = require("lib.destructive.allowed")
local among = require("lib.among")

local M = {}

local VERBS = "delete drop destroy truncate purge terminate wipe remove flush"
local THINGS = {
  database = "database db table schema collection keyspace dataset",
  service = "repo repository project bucket cluster namespace stack instance volume droplet server zone site app",
}

---@param tool mewkit.Tool
---@return destructive.Loss?
function M.loss(tool)
  local name = (tool.name:match(".*__(.+)") or tool.name):gsub("(%l)(%u)", "%1_%2"):lower()
  local destroys, thing, kind = false, "", nil
  for word in name:gmatch("%a+") do
    if among(VERBS, word) then
      destroys = true
    else
      -- The last noun is what goes: `delete_project_item` leaves the project.
      thing = word:gsub("s$", "")
    end
  end
  for loss, things in pairs(THINGS) do
    kind = destroys and among(things, thing) and loss or kind
  end
  return kind and not allowed.words({ tool.name }) and { kind = kind, what = tool.name } or nil
end

return M
