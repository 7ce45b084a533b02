-- Checks TypeScript projects that refer to others. tsc reads those others' built declarations, which may be missing or
-- stale. So each project gets a stand-in config that builds into the cache, and `tsc --build` runs on these.
-- A stand-in lies beside its config, since tsc finds types and sources from there.
local mewkit = require("mewkit")

local M = {}

---@param target any A package's entry: a path, or conditions and lists that hold paths.
---@param found string[]
---@return string[] found Sorted.
local function entry_paths(target, found)
  found[#found + 1] = type(target) == "string" and target or nil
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
  if not next(paths) then
    return nil
  end
  for name, targets in pairs(project.paths or {}) do
    paths[name] = paths[name] or {}
    for _, target in ipairs(entry_paths(targets, {})) do
      target = target:gsub("^${configDir}", (project.directory:gsub("%%", "%%%%")))
      table.insert(
        paths[name],
        target:find("^/") and target or (project.baseUrl or project.paths_from) .. "/" .. target
      )
    end
  end
  return paths
end

---@param projects table<string, build.TsConfig> By file, with all that they refer to.
---@param order string[] Those files. The first is the one to check.
---@param cache string
---@return table<string, string> stand_ins Their text by path.
---@return string first
function M.stand_ins(projects, order, cache)
  local function stand_in(file)
    return ("%s/.mewkit-tsc-%s.json"):format(projects[file].directory, mewkit.text.hash(cache .. file):sub(1, 8))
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
    local config = { extends = "./" .. file:match("[^/]*$"), compilerOptions = options, references = {} }
    for position, reference in ipairs(project.references) do
      config.references[position] = { path = stand_in(reference) }
    end
    options.paths = paths_of(project, projects)
    if is_needed[file] then
      options.outDir, options.declarationDir = out, out
      options.composite, options.declaration, options.emitDeclarationOnly, options.noEmitOnError =
        true, true, true, false
      -- By default tsc leaves out only the directory that it writes to.
      local built = project.outDir or project.declarationDir
      config.exclude = not project.has_exclude and built and { built, project.declarationDir } or nil
    end
    texts[stand_in(file)] = mewkit.json.encode(config)
  end
  return texts, stand_in(order[1])
end

return M
