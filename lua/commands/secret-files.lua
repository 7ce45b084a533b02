-- Sorts a project's paths for redaction, which remembers the answers until a directory's names change.
local among = require("lib.among")
local has_any = require("lib.files.has-any")
local mewkit = require("mewkit")
local protected = require("lib.privacy.protected")
local secret_files = require("lib.privacy.secret-files")

local NOT_THE_PROJECTS = ".git .hg .jj .sl .svn node_modules bower_components site-packages __pycache__"
-- Left out only where git ignores them.
local BUILT = "target build dist out obj vendor deps _build coverage Pods .next .nuxt .svelte-kit .turbo .gradle .cache "
  .. ".tox .venv venv .yarn .pnpm-store"
local TEMPLATE_WORDS = "example examples sample template tmpl tpl dist defaults"
-- Settings that an agent must read and edit, with a password among them where git ignores the file.
local SETTINGS = {
  "/database%.ya?ml$",
  "/application[%w_-]*%.ya?ml$",
  "/application[%w_-]*%.properties$",
  "/appsettings[%w.]*%.json$",
  "/settings%.local%.ya?ml$",
  "/local_settings%.py$",
  "/settings[_/]local%.py$",
  "/%.bundle/config$",
}

---@param directory string
---@return boolean
local function is_searched(directory)
  local name = mewkit.path.name(directory)
  if among(NOT_THE_PROJECTS, name) or directory:find("/%.meowkit/[^/]*$") then
    return false
  end
  return not (among(BUILT, name) and mewkit.git.is_ignored(directory .. "/"))
end

---A template is named as a secret file is, with one more word.
---@param name string
---@return boolean
local function is_template(name)
  local rest = name:lower():gsub("[._-]?(%a+)", function(word)
    return among(TEMPLATE_WORDS, word) and "" or nil
  end)
  return #rest < #name and (rest == "env" or secret_files.kind(rest) ~= nil or has_any("/" .. rest, SETTINGS))
end

---@param file string
---@return boolean
local function is_test_data(file)
  return has_any("/" .. mewkit.fs.locate(file).path, { "/_*fixtures_*/", "/test_?data/" })
end

---By extension. Most files are source, which is never secret by its name, and this spares judging each.
---@type table<string, boolean>
local is_source = setmetatable({}, {
  __index = function(known, extension)
    known[extension] = secret_files.kind(".env." .. extension) == nil and not among(TEMPLATE_WORDS, extension)
    return known[extension]
  end,
})

---@param path string
---@param extension string
---@return boolean
local function is_private_settings(path, extension)
  return (extension == "py" or not is_source[extension])
    and has_any(path:sub(-80), SETTINGS)
    and mewkit.git.is_ignored(path)
    and not protected.is_allowed(path)
end

---As in src/scrub/known/files.rs.
---@alias privacy.FileKind "directory"|"secret"|"fixture"|"settings"|"template"|"watched"|"source"|"other"

---@param paths string[] Absolute. A directory's ends in a slash.
---@return privacy.FileKind[] kinds
return function(paths)
  local kinds, has_own_list = {}, #(mewkit.config.setting("guards.privacy.deny") or {}) > 0
  for index, path in ipairs(paths) do
    local name, kind = mewkit.path.name(path), "other"
    local extension = mewkit.path.extension(name) or ""
    if path:sub(-1) == "/" then
      kind = is_searched(path:sub(1, -2)) and "directory" or kind
    elseif (has_own_list or not is_source[extension]) and protected.kind(path) then
      kind = is_test_data(path) and "fixture" or "secret"
    elseif (not is_source[extension] or name:find("settings", 1, true)) and is_template(name) then
      kind = "template"
    elseif is_private_settings(path, extension) then
      kind = "settings"
    elseif name == ".npmrc" or among("pem key", extension) then
      kind = "watched"
    elseif is_source[extension] and not has_own_list then
      kind = "source"
    end
    kinds[index] = kind
  end
  return kinds
end
