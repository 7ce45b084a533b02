---@meta

---Arithmetic on paths, which never consults the disk. Results use forward slashes.
---@class mewkit.path
local path = {}

---With `.` and `..` folded away.
---@param name string
---@param base? string `event.root` by default.
---@return string
function path.absolute(name, base) end

---@param name string
---@return boolean
function path.is_absolute(name) end

---An absolute part starts afresh.
---@param ... string
---@return string
function path.join(...) end

---@param name string
---@return string? directory "." for a bare name; nil at the top.
function path.parent(name) end

---@param name string
---@return string last_part
function path.name(name) end

---@param name string
---@return string? extension Without its dot. A dotfile such as `.env` has none.
function path.extension(name) end

---@param directory string
---@param name string
---@return string? inside `name` from `directory`; nil when it is outside.
function path.within(directory, name) end
