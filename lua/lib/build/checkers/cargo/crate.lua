-- Whether `cargo check` looks at a source file, by the crate's manifest and its `mod` lines.
local among = require("lib.among")
local mewkit = require("mewkit")
local nearest = require("lib.files.nearest")

local M = {}

-- Cargo finds the files in these directories by itself.
local TARGET_DIRECTORIES = "src/bin tests examples benches"
local MOST_SIBLINGS = 200
local DEEPEST_MODULE = 20

---@param directory string
---@return string text Without comments, and with a line break before every line.
function M.manifest(directory)
  return (
    ("\n" .. (mewkit.fs.read(directory .. "/Cargo.toml") or "")):gsub('#[^\n"]*\n', "\n"):gsub("\n%s*#[^\n]*", "")
  )
end

---The files that could declare a module of `directory`.
---@param directory string
---@return string[]
local function parents_in(directory)
  local parents = { directory .. ".rs" }
  for _, name in ipairs(mewkit.fs.list(directory) or {}) do
    if mewkit.path.extension(name) == "rs" then
      table.insert(parents, mewkit.path.join(directory, name))
    end
  end
  return parents
end

---Finds what makes a file part of its crate. In doubt something does.
---@param file string
---@param crate string
---@return boolean is_in_crate
---@return string? parent The file with its `mod` line.
---@return string? attributes What stands before that line, since the item before it.
local function declaration_of(file, crate)
  local path = mewkit.path.within(crate, file) or file
  local directory, name = file:match("^(.*)/(.*)%.rs$")
  local is_target = among("build.rs src/lib.rs src/main.rs", path)
    or among(TARGET_DIRECTORIES, mewkit.path.parent(path))
    or among(TARGET_DIRECTORIES, path:match("^(.*)/[^/]*/main%.rs$"))
  if is_target or M.manifest(crate):find(path, 1, true) then
    return true
  end
  local quoted = name:gsub("%p", "%%%0") .. '%.rs"'
  if name == "mod" then
    directory, name = mewkit.path.parent(directory) or "", mewkit.path.name(directory)
  end
  local declared, looked = "%f[%w_]mod%s+r?#?" .. name:gsub("%p", "%%%0") .. "%s*;", 0
  local inline = "mod%s+" .. mewkit.path.name(directory):gsub("%p", "%%%0") .. "%s*{"
  local declarer, attributes
  local function names_it(above)
    for _, parent in ipairs(parents_in(above)) do
      local text = parent ~= file and (mewkit.fs.read(parent) or ""):gsub("//[^\n]*", "") or ""
      -- From another directory, only an inline module reaches into this one.
      local at = (above == directory or text:find(inline)) and text:find(declared)
      looked = looked + 1
      if at then
        declarer, attributes = parent, text:sub(math.max(1, at - 500), at - 1):match("[^;{}]*$")
      end
      if at or looked > MOST_SIBLINGS or text:find(quoted) or text:find("automod", 1, true) then
        return true
      end
    end
    return false
  end
  local is_named = nearest.search(directory .. "/", crate, names_it) ~= nil or names_it(crate .. "/src")
  return is_named, declarer, attributes
end

---@param crate string
---@return table<string, true>
local function default_features(crate)
  local table_text = (M.manifest(crate) .. "\n["):match("\n%s*%[features%](.-)\n%[") or ""
  local on, queue = {}, { "default" }
  for _, feature in ipairs(queue) do
    local list = table_text:match('\n%s*"?' .. feature:gsub("%p", "%%%0") .. '"?%s*=%s*(%b[])')
    for implied in (list or ""):gmatch("[\"']([%w_+.-]+)[^\"',]*[\"']") do
      queue[#queue + 1], on[implied] = not on[implied] and implied or nil, true
    end
  end
  return on
end

---@param attributes string
---@param crate string
---@return string? feature One that they ask for, and that is off by default.
local function missing_feature(attributes, crate)
  for condition in attributes:gmatch("#!?%[cfg(%b())") do
    local on, missing, is_any_on = default_features(crate), nil, condition:find("%f[%w]test%f[%W]") ~= nil
    for feature in condition:gsub("not%b()", ""):gmatch('feature%s*=%s*"([^"]*)"') do
      missing, is_any_on = missing or (not on[feature] and feature), is_any_on or on[feature]
    end
    if missing and not (is_any_on and condition:find("any(", 1, true)) then
      return missing
    end
  end
end

---@param file string
---@param crate string
---@return string? cause
function M.leaves_out(file, crate)
  for depth = 1, DEEPEST_MODULE do
    local is_in_crate, parent, attributes = declaration_of(file, crate)
    if not is_in_crate then
      return depth == 1 and "no `mod` line makes it part of the crate" or nil
    end
    local own = ("\n" .. (mewkit.fs.read(file) or "")):match("\n(#!%[cfg%b())") or ""
    local feature = missing_feature(own .. (attributes or ""), crate)
    if feature then
      return ("it is behind the feature `%s`, which is off by default"):format(feature)
    elseif not parent then
      return nil
    end
    file = parent
  end
end

return M
