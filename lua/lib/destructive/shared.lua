-- The branches that other people build on.
local among = require("lib.among")
local mewkit = require("mewkit")

local M = {}

local NAMES = "main master trunk develop development dev staging production prod stable release"

---@param branch string
---@return boolean
local function by_name(branch)
  return among(NAMES, branch) or branch:find("^releases?/") ~= nil or branch:find("^release%-v?%d") ~= nil
end

---By its name, or because it is a remote's default.
---@param branch string
---@param directory string
---@return boolean
function M.in_repository(branch, directory)
  if by_name(branch) then
    return true
  end
  local defaults = mewkit.git.read({ "for-each-ref", "--format=%(symref)", "refs/remotes/*/HEAD" }, { cwd = directory })
  for default in (defaults or ""):gmatch("refs/remotes/[^/]+/(%S+)") do
    if default == branch then
      return true
    end
  end
  return false
end

return M
