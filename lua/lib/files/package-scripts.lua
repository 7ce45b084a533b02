-- The scripts of the package.json in a directory, by name. Empty when it has none, or cannot be read.
local mewkit = require("mewkit")

---@param directory string
---@return table<string, any>
return function(directory)
  local manifest = mewkit.json.decode(mewkit.fs.read(mewkit.path.join(directory, "package.json")) or "")
  return type(manifest) == "table" and type(manifest.scripts) == "table" and manifest.scripts or {}
end
