-- Fits `cargo check` to a crate: its workspace, its lock file and its modules.
local among = require("lib.among")
local mewkit = require("mewkit")
local nearest = require("lib.nearest")

local M = {}

-- Cargo finds the files in these directories by itself.
local TARGET_DIRECTORIES = "src/bin tests examples benches"
local MOST_SIBLINGS = 200

---@param directory string
---@return string text Without comments, and with a line break before every line.
local function manifest_in(directory)
  return (
    ("\n" .. (mewkit.fs.read(directory .. "/Cargo.toml") or "")):gsub('#[^\n"]*\n', "\n"):gsub("\n%s*#[^\n]*", "")
  )
end

---Whether a list of the workspace's table names the crate, or a directory above it.
---@param workspace string The table's text.
---@param key string
---@param crate string From the workspace.
---@return boolean
local function lists(workspace, key, crate)
  for entry in (workspace:match("\n%s*" .. key .. "%s*=%s*(%b[])") or ""):gmatch("[\"']([^\"']+)[\"']") do
    local prefix = entry:gsub("^%./", ""):gsub("/*$", "", 1) .. "/"
    if (crate .. "/"):sub(1, #prefix) == prefix then
      return true
    end
  end
  return false
end

---@param job build.Job
---@return string directory The crate's own, when it is in no workspace.
local function workspace_of(job)
  local named = manifest_in(job.root):match("\n%s*workspace%s*=%s*[\"']([^\"']+)")
  if named then
    return mewkit.fs.locate(job.root .. "/" .. named).file
  end
  return nearest.search(job.root .. "/", job.checkout, function(directory)
    local manifest, crate = manifest_in(directory), job.root:sub(#directory + 2)
    local workspace = (manifest .. "\n["):match("\n%s*%[workspace%](.-)\n%[") or ""
    local is_excluded = lists(workspace, "exclude", crate) and not lists(workspace, "members", crate)
    return manifest:find("\n%s*%[workspace[].]") and not is_excluded
  end) or job.root
end

---The files that could declare a module of `directory`.
---@param directory string
---@return string[]
local function parents_in(directory)
  local parents = { directory .. ".rs" }
  for _, name in ipairs(mewkit.fs.list(directory) or {}) do
    parents[#parents + 1] = name:find("%.rs$") and directory .. "/" .. name or nil
  end
  return parents
end

---Whether a file is a target, or some source names it. In doubt it is.
---@param file string
---@param crate string
---@return boolean
local function is_in_crate(file, crate)
  local path = file:sub(#crate + 2)
  local directory, name = file:match("^(.*)/(.*)%.rs$")
  local is_target = among("build.rs src/lib.rs src/main.rs", path)
    or among(TARGET_DIRECTORIES, path:match("^(.*)/") or "/")
    or among(TARGET_DIRECTORIES, path:match("^(.*)/[^/]*/main%.rs$"))
  if is_target or manifest_in(crate):find(path, 1, true) then
    return true
  end
  local quoted = name:gsub("%p", "%%%0") .. '%.rs"'
  if name == "mod" then
    directory, name = directory:match("^(.*)/(.*)$")
  end
  local declared, looked = "%f[%w_]mod%s+r?#?" .. name:gsub("%p", "%%%0") .. "%s*;", 0
  local inline = "mod%s+" .. directory:match("[^/]*$"):gsub("%p", "%%%0") .. "%s*{"
  local function names_it(above)
    for _, parent in ipairs(parents_in(above)) do
      local text = parent ~= file and (mewkit.fs.read(parent) or ""):gsub("//[^\n]*", "") or ""
      -- From another directory, only an inline module reaches into this one.
      local declares = (above == directory or text:find(inline)) and text:find(declared)
      looked = looked + 1
      if declares or looked > MOST_SIBLINGS or text:find(quoted) or text:find("automod", 1, true) then
        return true
      end
    end
    return false
  end
  return nearest.search(directory .. "/", crate, names_it) ~= nil or names_it(crate .. "/src")
end

---@param job build.Job
function M.prepare(job)
  -- Cargo prints paths from the workspace, and an edit can break any of its members.
  job.base = workspace_of(job)
  job.key, job.config = "cargo:" .. job.base, job.base .. "/Cargo.toml"
  local lock, target = job.base .. "/Cargo.lock", job.base .. "/target"
  table.move({ "--workspace", "--keep-going" }, 1, 2, #job.argv + 1, job.argv)
  -- The project's own build directory is warm, but must not be the first thing that git sees of it.
  if
    not (mewkit.env.get("CARGO_TARGET_DIR") or mewkit.fs.exists(target) or mewkit.git.is_ignored(target .. "/debug"))
  then
    table.move({ "--target-dir", "{cache}" }, 1, 2, #job.argv + 1, job.argv)
  end
  if mewkit.fs.exists(lock) then
    table.insert(job.argv, "--locked")
    -- What cargo picks for a new dependency while offline is not for us to leave in the lock file.
    job.retry = function(finished)
      local kept = finished.code ~= 0 and finished.stderr:find("--locked was passed", 1, true) and mewkit.fs.read(lock)
      if kept then
        job.restore, job.argv[#job.argv] = { [lock] = kept }, nil
      end
      return job.restore ~= nil
    end
  else
    job.restore = { [lock] = false }
  end
  job.leaves_out = function(edit)
    return edit.path:find("%.rs$")
        and not is_in_crate(edit.file, job.root)
        and "no `mod` line makes it part of the crate"
      or nil
  end
end

---@param finished mewkit.Finished
---@param job build.Job
---@return build.Error[]?
function M.parse(finished, job)
  local message, path, line = finished.stderr:match("^(error: [^\n]*)\n%s*%-%-> ([^\n]-Cargo%.toml):(%d+)")
  if message then
    return { { path = job.root .. "/" .. path, line = tonumber(line), message = message } }
  end
  local errors = require("lib.build.output").errors(finished)
  if not errors and finished.stderr:find("offline", 1, true) then
    job.problem = "a dependency has not been downloaded; `cargo fetch` does that"
  end
  return errors
end

return M
