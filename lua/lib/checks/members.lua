-- The packages of a Cargo or JavaScript workspace, as its project files list them.
local mewkit = require("mewkit")
local nearest = require("lib.files.nearest")

local M = {}

local DEEPEST_GLOB = 3

---@class (exact) checks.Member
---@field name string
---@field directory string
---@field is_default? boolean Cargo runs it when no package is named.
---@field scripts? table<string, any>
---@field needs? table<string, true> Its dependencies, by name.

---@param directory string
---@param glob string What is left of it.
---@param found string[]
---@param depth integer How many levels a `**` has taken.
local function expand(directory, glob, found, depth)
  local step, rest = glob:match("^([^/]+)/*(.*)")
  if not step then
    table.insert(found, directory)
  elseif not step:find("[*?{[]") then
    expand(mewkit.path.absolute(step, directory), rest, found, depth)
  else
    if step == "**" then
      expand(directory, rest, found, depth)
    end
    for _, name in ipairs(depth < DEEPEST_GLOB and mewkit.fs.list(directory) or {}) do
      if
        name ~= "node_modules"
        and not name:find("^%.")
        and select(2, pcall(mewkit.glob.match, step, name)) == true
      then
        expand(directory .. "/" .. name, step == "**" and glob or rest, found, depth + (step == "**" and 1 or 0))
      end
    end
  end
end

---@param root string
---@param globs any[] One that starts with `!` excludes.
---@return table<string, true> places
local function matching(root, globs)
  local places, excluded = {}, {}
  for _, glob in ipairs(globs) do
    local found, negated = {}, tostring(glob):match("^!(.*)")
    expand(root, negated or tostring(glob), negated and excluded or found, 0)
    for _, place in ipairs(found) do
      places[place] = true
    end
  end
  for _, place in ipairs(excluded) do
    places[place] = nil
  end
  return places
end

---@param members checks.Member[]
---@return checks.Member[]
local function sorted(members)
  table.sort(members, function(a, b)
    return a.directory < b.directory
  end)
  return members
end

---@param directory string
---@return string text Of its Cargo.toml, without comments.
local function cargo_manifest(directory)
  return "\n" .. (mewkit.fs.read(directory .. "/Cargo.toml") or ""):gsub("#[^\n]*", "") .. "\n["
end

---@param manifest string
---@param key string A pattern, for a list in `[workspace]`.
---@return string[]
local function workspace_list(manifest, key)
  local items, section = {}, manifest:match("\n%[workspace%](.-)\n%[") or ""
  for item in (section:match("\n%s*" .. key .. "%s*=%s*(%b[])") or ""):gmatch("[\"']([^\"']+)[\"']") do
    table.insert(items, item)
  end
  return items
end

---@param directory string Where cargo runs.
---@param checkout string
---@return checks.Member[]
function M.of_cargo(directory, checkout)
  local here = nearest.marked(directory .. "/", checkout, { "Cargo.toml" })
  local root = here and nearest.marked(here .. "/", checkout, { "Cargo.toml#[workspace" }) or here
  if not (here and root) then
    return {}
  end
  local manifest, members, seen = cargo_manifest(root), {}, {}
  local defaults = matching(root, here == root and workspace_list(manifest, "default%-members") or {})
  local excluded = matching(root, workspace_list(manifest, "exclude"))
  local runs_all = here == root and not next(defaults) and not manifest:find("\n%[package%]")
  defaults = next(defaults) and defaults or { [here] = true }

  ---@param place string
  local function add(place)
    if seen[place] or excluded[place] or not mewkit.path.within(root, place) then
      return
    end
    local text = cargo_manifest(place)
    local name = (text:match("\n%[package%](.-)\n%[") or ""):match("\n%s*name%s*=%s*[\"']([^\"']+)")
    members[#members + 1] = name and { name = name, directory = place, is_default = runs_all or defaults[place] }
    seen[place] = true
    -- A dependency by path is a member without being listed.
    for path in text:gmatch("%f[%w]path%s*=%s*[\"']([^\"']+)") do
      add(mewkit.path.absolute(path, place))
    end
  end

  add(root)
  for place in pairs(matching(root, workspace_list(manifest, "members"))) do
    add(place)
  end
  -- A crate that the workspace above it leaves out stands alone.
  if not seen[here] then
    root, members, excluded = here, {}, {}
    add(here)
  end
  return sorted(members)
end

---@param value any
---@return table
local function as_table(value)
  return type(value) == "table" and value or {}
end

---@param directory string
---@return table
local function package_json(directory)
  return as_table(mewkit.json.decode(mewkit.fs.read(directory .. "/package.json") or ""))
end

---@param directory string
---@return any[]? globs nil unless a workspace has its root here.
local function workspace_globs(directory)
  local globs, key = {}, nil
  for line in (mewkit.fs.read(directory .. "/pnpm-workspace.yaml") or ""):gmatch("[^\r\n]+") do
    key = line:match("^(%w+):") or key
    for glob in (key == "packages" and line:gsub("#.*", ""):gsub("^%w+:", "") or ""):gmatch("[^%s\"',%[%]]+") do
      globs[#globs + 1] = glob ~= "-" and glob or nil
    end
  end
  local listed = globs[1] and globs or as_table(package_json(directory).workspaces)
  listed = as_table(listed.packages or listed)
  return listed[1] and listed
end

---@param directory string Where a package manager runs.
---@param checkout string
---@return checks.Member[] members Without the root's own package.
---@return string? root
function M.of_node(directory, checkout)
  local members, root, globs = {}, nearest.search(directory .. "/", checkout, workspace_globs)
  for place in pairs(root and matching(root, globs) or {}) do
    local manifest, needs = place ~= root and package_json(place) or {}, {}
    for _, kind in ipairs({ "dependencies", "devDependencies" }) do
      for name in pairs(as_table(manifest[kind])) do
        needs[name] = true
      end
    end
    if next(manifest) then
      local name = tostring(manifest.name or mewkit.path.name(place))
      table.insert(members, { name = name, directory = place, scripts = as_table(manifest.scripts), needs = needs })
    end
  end
  return sorted(members), root
end

return M
