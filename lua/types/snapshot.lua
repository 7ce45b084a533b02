---@meta

---The snapshots of the checkout at `event.root`. A replay or a handler's test has none.
---@class mewkit.snapshot
local snapshot = {}

---Saves these files and directories, ignored or not, and says what could not be saved. Without `paths` it takes all in
---the project that this call may destroy. What a tool makes again, such as `node_modules`, counts as saved.
---@param paths? string[]
---@return string? why nil when all is saved; else such as "secret", "too large" or "snapshots are off"
---@return string[]? files absolute
function snapshot.unsaved(paths) end

---Scans the tree, and gives a hash of the names, modes and contents of its files that are not ignored.
---@return string? name nil until the first copy is finished
---@return string? message
function snapshot.tree() end

---The name of the tree as it was last scanned. It scans nothing.
---@return string? name
---@return string? message
function snapshot.latest() end

---The files that differ now from the tree of that name, whoever changed them.
---@param name string
---@return { path: string, kind: "write"|"modify"|"delete" }[]? changes nil when the name is no longer kept
---@return string? message
function snapshot.changed_since(name) end
