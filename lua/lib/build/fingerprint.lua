-- A hash that changes whenever a job's result could.
local among = require("lib.among")
local files = require("lib.files.kind")
local mewkit = require("mewkit")

local MOST_FILES = 1000
local LARGEST_HASHED = 1 << 18

---@param file string
---@return string
local function stamp(file)
  local stat = mewkit.fs.stat(file)
  local hash = stat and stat.size <= LARGEST_HASHED and mewkit.fs.hash(file)
  return file .. " " .. (hash or (stat and stat.size .. " " .. stat.modified) or "gone")
end

---Adds the files below a directory, for a project that git does not know.
---@param checkout string
---@param prefix string
---@param paths string[]
local function walk(checkout, prefix, paths)
  for _, name in ipairs(mewkit.fs.list(checkout .. "/" .. prefix) or {}) do
    if #paths > MOST_FILES then
      return
    elseif not among(".git .meowkit node_modules target .venv", name) then
      paths[#paths + 1] = prefix .. name
      walk(checkout, prefix .. name .. "/", paths)
    end
  end
end

---@param checkout string
---@return string? state nil when there are too many files to tell.
local function state_of(checkout)
  local status, paths = mewkit.git.status({ cwd = checkout, every_file = true }), {}
  for index, change in ipairs(status and status.changes or {}) do
    paths[index] = change.path
  end
  if not status then
    walk(checkout, "", paths)
  end
  if #paths > MOST_FILES then
    return nil
  end
  local parts = { status and status.head or "" }
  for _, path in ipairs(paths) do
    local is_file = (mewkit.fs.stat(checkout .. "/" .. path) or {}).kind ~= "directory"
    -- A changed submodule is only a directory here, and says nothing of what changed in it.
    if status and not is_file and not path:find("^%.claude/") then
      return nil
    end
    if is_file and files.is_code(files.kind_by_name(path)) then
      table.insert(parts, stamp(mewkit.path.join(checkout, path)))
    end
  end
  return table.concat(parts, "\n")
end

---@param job build.Job
---@return string? fingerprint
return function(job)
  local content = job.text or state_of(job.checkout)
  local setup = (job.file or "") .. table.concat(job.argv, " ") .. (job.config and stamp(job.config) or "")
  return content and mewkit.text.hash(setup .. content):sub(1, 16)
end
