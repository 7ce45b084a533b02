-- Reads a tsconfig file together with those that it extends.
local mewkit = require("mewkit")
local nearest = require("lib.files.nearest")

local MOST_EXTENDS = 10

---Every path is absolute.
---@class (exact) build.TsConfig
---@field file string
---@field directory string
---@field references string[]
---@field is_solution boolean It only lists other projects, as Vite's does.
---@field files? string[]
---@field include? string[]
---@field exclude? string[]
---@field typeRoots? string[]
---@field rootDirs? string[]
---@field types? string[] As written.
---@field checkJs? boolean
---@field allowJs? boolean
---@field composite? boolean
---@field outDir? string
---@field declarationDir? string
---@field rootDir? string
---@field baseUrl? string
---@field paths? table<string, string[]> As written.
---@field paths_from? string The directory of the file that sets `paths`.

---@param value any
---@return table
local function as_table(value)
  return type(value) == "table" and value or { value }
end

---@param path string
---@param directory string
---@return string
local function absolute(path, directory)
  return mewkit.fs.locate(mewkit.path.join(directory, path)).file
end

---@param path string A config, with or without `.json`, or its directory.
---@return string?
local function config_at(path)
  for _, file in ipairs({ path, path .. ".json", path .. "/tsconfig.json" }) do
    if (mewkit.fs.stat(file) or {}).kind == "file" then
      return file
    end
  end
end

---@param config table<string, any>
---@param file string
---@param depth integer
---@return table json
local function lay_over(config, file, depth)
  local json = as_table((mewkit.json.decode(mewkit.fs.read(file) or "", { comments = true })))
  local directory, options = assert(mewkit.path.parent(file)), as_table(json.compilerOptions)
  for _, name in ipairs(depth < MOST_EXTENDS and as_table(json.extends) or {}) do
    local _, packaged = nearest.search(file, "", function(above)
      return not tostring(name):find("^[./]") and config_at(("%s/node_modules/%s"):format(above, name))
    end)
    local base = packaged or config_at(absolute(tostring(name), directory))
    if base then
      lay_over(config, mewkit.fs.realpath(base), depth + 1)
    end
  end
  local function placed(path)
    local below = tostring(path):match("^${configDir}(.*)")
    return mewkit.path.join(directory, below and config.directory .. below or tostring(path))
  end
  for _, key in ipairs({ "outDir", "declarationDir", "rootDir", "baseUrl" }) do
    if type(options[key]) == "string" then
      config[key] = absolute(placed(options[key]), directory)
    end
  end
  for key, holder in pairs({ files = json, include = json, exclude = json, typeRoots = options, rootDirs = options }) do
    config[key] = holder[key] and {} or config[key]
    for index, path in ipairs(as_table(holder[key])) do
      config[key][index] = placed(path)
    end
  end
  for _, key in ipairs({ "types", "checkJs", "allowJs", "composite" }) do
    if options[key] ~= nil then
      config[key] = options[key]
    end
  end
  if type(options.paths) == "table" then
    config.paths, config.paths_from = options.paths, directory
  end
  return json
end

---@param file string
---@return build.TsConfig
return function(file)
  local config = { file = file, directory = assert(mewkit.path.parent(file)), references = {} }
  local json = lay_over(config, file, 0)
  for _, reference in ipairs(as_table(json.references)) do
    local path = as_table(reference).path
    if type(path) == "string" then
      config.references[#config.references + 1] = config_at(absolute(path, config.directory))
    end
  end
  local lists_nothing = (json.files or json.include) and not as_table(json.files)[1] and not as_table(json.include)[1]
  config.is_solution = config.references[1] ~= nil and lists_nothing == true
  return config
end
