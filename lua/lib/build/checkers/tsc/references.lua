-- Checks TypeScript projects that refer to others. tsc reads those others' built declarations, which may be missing or
-- stale. So each project gets a stand-in config that builds into the cache, and `tsc --build` runs on these.
-- A stand-in lies in the cache too, so it spells out all that tsc would find from the place of a config.
local mewkit = require("mewkit")
local nearest = require("lib.files.nearest")

local M = {}

---@param target any A package's entry: a path, or conditions and lists that hold paths.
---@param found string[]
---@return string[] found Sorted.
local function entry_paths(target, found)
  if type(target) == "string" then
    table.insert(found, target)
  end
  for _, inner in pairs(type(target) == "table" and target or {}) do
    entry_paths(inner, found)
  end
  table.sort(found)
  return found
end

---Adds the sources that a built file, such as `dist/index.d.ts`, may come from.
---@param project build.TsConfig
---@param built string Absolute.
---@param sources string[]
local function add_sources(project, built, sources)
  for _, out in ipairs({ project.declarationDir or false, project.outDir or false }) do
    local below = out and built:sub(1, #out + 1) == out .. "/" and built:sub(#out + 1)
    local stem, flavour = (below or ""):gsub("%.d(%.[cm]?ts)$", "%1"):match("^(.*)%.([cm]?)[jt]s$")
    for _, root in ipairs(below and { project.rootDir or project.directory, project.directory .. "/src" } or {}) do
      for _, ending in ipairs({ "." .. (flavour or "") .. "ts", ".tsx", "/index.ts" }) do
        sources[#sources + 1] = root .. (stem or below) .. ending
      end
    end
  end
end

---Maps a workspace package's name to its sources, where node_modules would lead to its built files.
---@param project build.TsConfig
---@param paths table<string, string[]>
local function map_package(project, paths)
  local package = mewkit.json.decode(mewkit.fs.read(project.directory .. "/package.json") or "")
  if type(package) ~= "table" or type(package.name) ~= "string" then
    return
  end
  local exports = package.exports
  if type(exports) ~= "table" or not tostring(next(exports)):find("^%.") then
    local main = { types = package.types, typings = package.typings, main = package.main }
    local out = not exports and project.outDir and project.outDir:sub(#project.directory + 2)
    exports = { ["."] = exports or main, ["./" .. (out or "") .. "/*"] = out and out .. "/*" or nil }
  end
  for subpath, target in pairs(exports) do
    local name = package.name .. subpath:sub(2)
    local sources = paths[name] or {}
    for _, entry in ipairs(entry_paths(target, {})) do
      add_sources(project, project.directory .. "/" .. entry:gsub("^%./", ""), sources)
    end
    paths[name] = sources[1] and sources or nil
  end
end

---@param project build.TsConfig
---@param projects table<string, build.TsConfig>
---@return table<string, string[]>? paths The project's own, and the packages that it refers to. nil without any such.
local function paths_of(project, projects)
  local paths, queue, seen = {}, { project }, {}
  for _, referrer in ipairs(queue) do
    for _, file in ipairs(referrer.references) do
      if not seen[file] then
        queue[#queue + 1], seen[file] = projects[file], true
        map_package(projects[file], paths)
      end
    end
  end
  for name, targets in pairs(project.paths or {}) do
    paths[name] = paths[name] or {}
    for _, target in ipairs(entry_paths(targets, {})) do
      target = target:gsub("^${configDir}", (project.directory:gsub("%%", "%%%%")))
      table.insert(paths[name], mewkit.path.join(project.baseUrl or project.paths_from, target))
    end
  end
  return next(paths) and paths or nil
end

---From the cache tsc finds the packages at the top of the checkout, but not a workspace member's own.
---@param project build.TsConfig
---@param checkout string
---@return string[]?
local function type_roots(project, checkout)
  local roots, has_own = {}, false
  nearest.search(project.file, "", function(directory)
    local packages = directory .. "/node_modules"
    if mewkit.fs.exists(packages) then
      has_own = has_own or #directory > #checkout
      table.insert(roots, packages .. "/@types")
      -- Without a list of `types`, every package in a root would be taken for one.
      roots[#roots + 1] = project.types and project.types[1] ~= "*" and packages or nil
    end
  end)
  return project.typeRoots or (has_own and roots or nil)
end

---@param projects table<string, build.TsConfig> By file, with all that they refer to.
---@param order string[] Those files. The first is the one to check.
---@param cache string
---@param checkout string
---@return table<string, string> stand_ins Their text by path.
---@return string first
function M.stand_ins(projects, order, cache, checkout)
  local function stand_in(file)
    return ("%s/%s.json"):format(cache, mewkit.text.hash(file):sub(1, 8))
  end
  local is_needed, texts = {}, {}
  for _, project in pairs(projects) do
    for _, file in ipairs(project.is_solution and {} or project.references) do
      is_needed[file] = true
    end
  end
  for index, file in ipairs(order) do
    local project, out = projects[file], ("%s/%d"):format(cache, index)
    local options = { tsBuildInfoFile = out .. ".tsbuildinfo", incremental = true, noEmit = not is_needed[file] }
    local config = { extends = file, compilerOptions = options, references = {}, files = project.files }
    config.include = project.include or (not project.files and { project.directory .. "/**/*" } or nil)
    config.exclude = project.exclude or { project.outDir or project.declarationDir, project.declarationDir }
    options.baseUrl, options.rootDirs, options.typeRoots =
      project.baseUrl, project.rootDirs, type_roots(project, checkout)
    options.rootDir = project.rootDir or ((is_needed[file] or project.composite) and project.directory or checkout)
    for position, reference in ipairs(project.references) do
      config.references[position] = { path = stand_in(reference) }
    end
    options.paths = paths_of(project, projects)
    if is_needed[file] then
      options.outDir, options.declarationDir = out, out
      options.composite, options.declaration, options.emitDeclarationOnly, options.noEmitOnError =
        true, true, true, false
    end
    texts[stand_in(file)] = mewkit.json.encode(config)
  end
  return texts, stand_in(order[1])
end

return M
