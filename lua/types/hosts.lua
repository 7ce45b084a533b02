---@meta

---Paths start at a project's root or at the home directory, and cover what is under them.
---@class (exact) mewkit.Host
---@field name string As in `event.host`.
---@field title string The product's name.
---@field directories string[] The host's own.
---@field settings string[] What decides which hooks run.
---@field credentials string[] Where it keeps logins.
---@field programs string[] The names that start it from a shell.

---@class mewkit.hosts
local hosts = {}

---Every host that mewkit knows.
---@return mewkit.Host[]
function hosts.list() end
