-- Fits `cargo check` to a crate: its workspace and its lock file.
local cache_of = require("lib.build.cache")
local crate = require("lib.build.checkers.cargo.crate")
local mewkit = require("mewkit")
local nearest = require("lib.files.nearest")
local output = require("lib.build.output")

---Whether a list of the workspace's table names the crate, or a directory above it.
---@param workspace string The table's text.
---@param key string
---@param member string From the workspace.
---@return boolean
local function lists(workspace, key, member)
  for entry in (workspace:match("\n%s*" .. key .. "%s*=%s*(%b[])") or ""):gmatch("[\"']([^\"']+)[\"']") do
    local prefix = entry:gsub("^%./", ""):gsub("/*$", "", 1) .. "/"
    if (member .. "/"):sub(1, #prefix) == prefix then
      return true
    end
  end
  return false
end

---@param job build.Job
---@return string directory The crate's own, when it is in no workspace.
local function workspace_of(job)
  local named = crate.manifest(job.root):match("\n%s*workspace%s*=%s*[\"']([^\"']+)")
  if named then
    return mewkit.fs.locate(job.root .. "/" .. named).file
  end
  return nearest.search(job.root .. "/", job.checkout, function(directory)
    local manifest, member = crate.manifest(directory), job.root:sub(#directory + 2)
    local workspace = (manifest .. "\n["):match("\n%s*%[workspace%](.-)\n%[") or ""
    local is_excluded = lists(workspace, "exclude", member) and not lists(workspace, "members", member)
    return manifest:find("\n%s*%[workspace[].]") and not is_excluded
  end) or job.root
end

---Has cargo keep its lock file in the cache: the project's is never ours to write. In Rust 1.95 that is an unstable
---feature, and what unlocks it would make the project's own build directory stale.
---@param job build.Job
---@param argv string[]
---@param lock? string The project's text, to start from.
local function use_own_lock(job, argv, lock)
  local own = cache_of(job) .. "/Cargo.lock"
  local setting = "resolver.lockfile-path=" .. mewkit.json.encode(own)
  local more = { "-Zlockfile-path", "--config", setting, "--target-dir", "{cache}/unlocked" }
  job.argv, job.needs = table.move(more, 1, #more, #argv + 1, argv), lock and { [own] = lock } or nil
  job.env = { RUSTC_BOOTSTRAP = "1" }
end

---@param job build.Job
local function prepare(job)
  -- Cargo prints paths from the workspace, and an edit can break any of its members.
  job.base = workspace_of(job)
  job.key, job.config = "cargo:" .. job.base, job.base .. "/Cargo.toml"
  job.leaves_out = function(edit)
    return mewkit.path.extension(edit.path) == "rs" and crate.leaves_out(edit.file, job.root) or nil
  end
  table.move({ "--workspace", "--keep-going" }, 1, 2, #job.argv + 1, job.argv)
  local lock, target, shared = job.base .. "/Cargo.lock", job.base .. "/target", #job.argv
  if not mewkit.fs.exists(lock) then
    return use_own_lock(job, job.argv)
  end
  table.insert(job.argv, "--locked")
  -- The project's own build directory is warm, but must not be the first thing that git sees of it.
  if
    not (mewkit.env.get("CARGO_TARGET_DIR") or mewkit.fs.exists(target) or mewkit.git.is_ignored(target .. "/debug"))
  then
    table.move({ "--target-dir", "{cache}" }, 1, 2, #job.argv + 1, job.argv)
  end
  job.retry = function(finished)
    local is_stale = finished.code ~= 0 and finished.stderr:find("--locked was passed", 1, true) ~= nil
    if is_stale then
      use_own_lock(job, table.move(job.argv, 1, shared, 1, {}), mewkit.fs.read(lock))
    end
    return is_stale
  end
end

---@param finished mewkit.Finished
---@param job build.Job
---@return build.Error[]?
local function parse(finished, job)
  local message, path, line = finished.stderr:match("^(error: [^\n]*)\n%s*%-%-> ([^\n]-Cargo%.toml):(%d+)")
  if message then
    return { { path = job.root .. "/" .. path, line = tonumber(line), message = message } }
  end
  local errors = output.errors(finished)
  if not errors and finished.stderr:find("lockfile-path", 1, true) then
    job.problem = "Cargo.lock is missing or out of date; any cargo build mends it"
  elseif not errors and finished.stderr:find("offline", 1, true) then
    job.problem = "a dependency has not been downloaded; `cargo fetch` does that"
  end
  return errors
end

---@type build.Tool
return {
  root = { "Cargo.toml" },
  argv = { "cargo", "check", "--offline", "--quiet", "--all-targets", "--message-format=short", "--color=never" },
  env = { RUSTUP_AUTO_INSTALL = "0" },
  timeout = 60,
  prepare = prepare,
  parse = parse,
}
