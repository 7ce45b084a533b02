-- Runs one job within its time, and gives its errors with their places in the checkout.
local jobs = require("lib.build.jobs")
local mewkit = require("mewkit")
local output = require("lib.build.output")
local pace = require("lib.build.pace")

local DEFAULT_SECONDS = 30
local MOST_UNPLACED_LINES = 20

---@param job build.Job
---@param variant string[]
---@return string[]
local function command(job, variant)
  local edited = "." .. job.edits[1].file:sub(#job.root + 1)
  local values = {
    file = edited,
    directory = edited:match("^(.*)/"),
    cache = jobs.cache(job),
    null = job.root:find("^%a:") and "NUL" or "/dev/null",
  }
  local argv = table.move(variant, 1, #variant, #job.argv + 1, table.move(job.argv, 1, #job.argv, 1, {}))
  for index = 2, #argv do
    argv[index] = tostring(argv[index]):gsub("{(%a+)}", values)
  end
  return argv
end

---@param job build.Job
---@param finished mewkit.Finished
---@return build.Error[]?
local function errors_in(job, finished)
  if job.checker.parse then
    return job.checker.parse(finished, job)
  end
  local errors = finished.code == 0 and {} or output.errors(finished)
  -- Of a project's own checker, a failure is all that we know.
  if not errors and job.checker.is_own and finished.code then
    errors = {}
    for line in output.lines(finished) do
      errors[#errors + 1] = #errors < MOST_UNPLACED_LINES and { path = job.file, message = line } or nil
    end
    errors[1] = errors[1] or { path = job.file, message = output.cause(finished) }
  end
  return errors
end

---@param job build.Job
---@param timeout number
---@return build.Error[]? errors
---@return string? problem
---@return boolean? timed_out
local function run_variants(job, timeout)
  local all, deadline = {}, mewkit.time.now() + timeout
  local function run(variant)
    local left = math.max(0, deadline - mewkit.time.now())
    local options = { cwd = job.root, timeout = left, stdin = job.stdin, env = job.checker.env }
    return mewkit.process.run(command(job, variant), options)
  end
  for file, text in pairs(job.lent or {}) do
    local _, problem = mewkit.fs.write(file, text)
    if problem then
      return nil, problem
    end
  end
  for _, variant in ipairs(job.variants or { {} }) do
    local finished, problem = run(variant)
    if finished and job.retry and job.retry(finished) then
      finished, problem = run(variant)
    end
    if not finished then
      return nil, problem
    elseif finished.timed_out then
      return nil, ("it timed out after %.3g s"):format(timeout), true
    end
    local errors = errors_in(job, finished)
    if not errors then
      return nil, job.problem or output.cause(finished)
    end
    table.move(errors, 1, #errors, #all + 1, all)
  end
  return all
end

---@param job build.Job
local function tidy(job)
  for file in pairs(job.lent or {}) do
    mewkit.fs.remove(file)
  end
  for file, text in pairs(job.restore or {}) do
    if not text then
      mewkit.fs.remove(file)
    elseif mewkit.fs.read(file) ~= text then
      mewkit.fs.write(file, text)
    end
  end
end

---One file can be compiled twice: with and without its tests, or in two projects.
---@param errors build.Error[]
---@return build.Error[]
local function distinct(errors)
  local once, seen = {}, {}
  for _, found in ipairs(errors) do
    local key = table.concat({ found.path or "", found.line or 0, found.column or 0, found.message }, ":")
    once[#once + 1], seen[key] = not seen[key] and found or nil, true
  end
  return once
end

---@param job build.Job
---@param errors build.Error[]
---@return build.Error[]
local function locate(job, errors)
  local paths, lines = {}, {}
  for _, found in ipairs(errors) do
    local printed = found.path
    if printed and not paths[printed] then
      local is_absolute = printed:find("^/") or printed:find("^%a:")
      local place = mewkit.fs.locate(is_absolute and printed or (job.base or job.root) .. "/" .. printed)
      paths[printed], lines[printed] = place.path, {}
      for line in (mewkit.fs.read(place.file) or ""):gmatch("([^\n]*)\n?") do
        table.insert(lines[printed], line)
      end
    end
    found.path, found.source = paths[printed], printed and lines[printed][found.line]
  end
  return errors
end

---@param job build.Job
---@param seconds_left number
---@return build.Error[]? errors
---@return string? problem Why it was not checked.
return function(job, seconds_left)
  if job.checker.check then
    return locate(job, job.checker.check(job) or {})
  end
  local own_limit = mewkit.config.setting("MEOWKIT_BUILD_VERIFY_TIMEOUT")
  local timeout =
    math.min(own_limit and own_limit > 0 and own_limit or job.checker.timeout or DEFAULT_SECONDS, seconds_left)
  local waiting = pace.begin(job, timeout)
  if waiting then
    return nil, waiting
  end
  local started = mewkit.time.now()
  local errors, problem, timed_out = run_variants(job, timeout)
  pace.finish(job, mewkit.time.now() - started, timed_out or false)
  tidy(job)
  return errors and locate(job, distinct(errors)), problem
end
