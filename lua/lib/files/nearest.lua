-- Finds the project file that governs a path, as in a monorepo.
local mewkit = require("mewkit")

---@param path string Absolute. The search starts in the directory that holds it.
---@param top string The last directory to look in.
---@param wanted fun(directory: string): any
---@return string? directory The nearest one for which `wanted` gives a value.
---@return any value
local function search(path, top, wanted)
  local directory = path:match("^(.*)/")
  while directory and #directory >= #top do
    local value = wanted(directory)
    if value then
      return directory, value
    end
    directory = directory:match("^(.*)/")
  end
end

---@param directory string
---@param markers string[] File names. "pyproject.toml#[tool.ruff" also asks for that text in the file.
---@return string? name The first that the directory has.
local function marker_in(directory, markers)
  for _, marker in ipairs(markers) do
    local name, text = marker:match("^([^#]*)#?(.*)")
    local file = directory .. "/" .. name
    if mewkit.fs.exists(file) and (text == "" or (mewkit.fs.read(file) or ""):find(text, 1, true)) then
      return name
    end
  end
end

return {
  search = search,
  marker_in = marker_in,

  ---@param path string
  ---@param top string
  ---@param markers string[]
  ---@return string? directory
  ---@return string? name
  marked = function(path, top, markers)
    return search(path, top, function(directory)
      return marker_in(directory, markers)
    end)
  end,
}
