-- The files that are protected here: the usual secret files, with the config's `deny` and without its `allow`.
local home_directory = require("lib.files.home")
local mewkit = require("mewkit")
local secret_files = require("lib.privacy.secret-files")

local M = {}

local ALLOW, DENY = "guards.privacy.allow", "guards.privacy.deny"

---@alias privacy.Secret { name: string, kind: string }

---Reads a glob as .gitignore does. Outside the project, a bare name is only the file's own: `allow: ["dev"]` must not
---open all of /home/dev.
---@param glob string
---@param place mewkit.Place
---@return boolean
local function covers(glob, place)
  if glob:find("^~/") then
    glob = (home_directory() or "~") .. glob:sub(2)
  end
  local match, stem = mewkit.glob.match, glob:gsub("/%*%*$", "/."):gsub("/$", "")
  local is_bare = not stem:find("/")
  stem = stem:gsub("/%.$", "")
  if match(glob, place.file) or (mewkit.path.is_absolute(stem) and match({ stem, stem .. "/**" }, place.file)) then
    return true
  elseif not place.checkout then
    return match(glob, place.file .. "/") or (is_bare and match(stem, mewkit.path.name(place.file)))
  elseif is_bare then
    stem = "**/" .. stem
  end
  return match({ stem, stem .. "/**" }, place.path)
end

---The last glob that covers the file decides; one that starts with `!` takes it off the list.
---@param key string
---@param file string
---@return boolean
local function is_listed(key, file)
  local listed = false
  for _, entry in ipairs(mewkit.config.setting(key) or {}) do
    local negation, glob = entry:match("^(!?)(.+)$")
    local is_valid, is_covered = pcall(covers, glob, mewkit.fs.locate(file))
    if is_valid and is_covered then
      listed = negation == ""
    end
  end
  return listed
end

---A bad glob in the config costs only itself.
---@return string? problem
function M.problem()
  for _, key in ipairs({ DENY, ALLOW }) do
    for _, glob in ipairs(mewkit.config.setting(key) or {}) do
      if not pcall(mewkit.glob.match, glob, "") then
        return ("mewkit: %s: `%s` is not a valid glob, so it is ignored"):format(key, glob)
      end
    end
  end
end

---@param file string
---@return boolean
function M.is_allowed(file)
  return is_listed(ALLOW, file)
end

---What kind of secret a path holds, without following links.
---@param file string
---@return string? kind
function M.kind(file)
  local kind = secret_files.kind(file)
  -- A virtual environment may be called `.env`.
  if kind and (mewkit.fs.stat(file) or {}).kind == "directory" then
    kind = nil
  end
  if not kind and secret_files.is_store(file) then
    kind = "a directory of credentials"
  elseif not kind and is_listed(DENY, file) then
    kind = "listed in " .. DENY
  end
  if kind and not M.is_allowed(file) then
    return kind
  end
end

---@param file string
---@return privacy.Secret?
function M.by_name(file)
  local kind = M.kind(file)
  return kind and { name = mewkit.fs.locate(file).path, kind = kind }
end

---Judges a file by the name given and by where that leads.
---@param file string
---@return privacy.Secret?
function M.by_name_or_target(file)
  local secret, target = M.by_name(file), mewkit.fs.realpath(file)
  if not secret and target ~= file then
    return M.by_name(target)
  end
  return secret
end

return M
