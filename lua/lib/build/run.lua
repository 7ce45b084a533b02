-- Starts a job's programs and waits for them, and reads their errors, with places in the checkout.
local cache_of = require("lib.build.cache")
local mewkit = require("mewkit")
local output = require("lib.build.output")

local M = {}

local DEFAULT_SECONDS = 30
local INSTANT_SECONDS = 0.5
local MOST_UNPLACED_LINES = 20

---@param job build.Job
---@return string[][]
local function commands(job)
  local edited = job.copy or ("." .. job.edits[1].file:sub(#job.root + 1))
  local values =
    { file = edited, directory = edited:match("^(.*)/"), null = job.root:find("^%a:") and "NUL" or "/dev/null" }
  local function value(name)
    return name == "cache" and cache_of(job) or values[name]
  end
  local all = {}
  for index, variant in ipairs(job.variants or { {} }) do
    all[index] = table.move(variant, 1, #variant, #job.argv + 1, table.move(job.argv, 1, #job.argv, 1, {}))
  end
  all[#all + 1] = job.question
  for _, argv in ipairs(all) do
    for index = 2, #argv do
      argv[index] = tostring(argv[index]):gsub("{(%a+)}", value)
    end
  end
  return all
end

---@param job build.Job
---@return number seconds
local function timeout_of(job)
  local limit = mewkit.config.setting("MEOWKIT_BUILD_VERIFY_TIMEOUT")
  return limit and limit > 0 and limit or job.checker.timeout or DEFAULT_SECONDS
end

---@param job build.Job
---@return table<string, string>?
local function env_of(job)
  for name, value in pairs(job.env and job.checker.env or {}) do
    job.env[name] = value
  end
  return job.env or job.checker.env
end

---One checker never runs twice at once in one place, even for two sessions.
---@param job build.Job
---@return string
function M.queue(job)
  return job.checker.name .. " " .. (job.base or job.root)
end

---@param job build.Job
---@return string
local function pace_key(job)
  return ("checker-seconds:%s:%s"):format(job.checker.name, (job.base or job.root):sub(#job.checkout + 2))
end

---@param job build.Job
---@return integer? seconds How long it took last time, rounded up; 0 for an instant.
function M.pace(job)
  return mewkit.project_state.get(pace_key(job))
end

---@param job build.Job
---@param outcome mewkit.Outcome
function M.note_pace(job, outcome)
  local seconds = outcome.seconds < INSTANT_SECONDS and 0 or math.ceil(outcome.seconds)
  if outcome.runs[1] and seconds ~= M.pace(job) then
    mewkit.project_state.set(pace_key(job), seconds)
  end
end

---@param job build.Job
---@param seconds number The most that it may take.
---@return mewkit.Outcome? outcome nil when it takes longer.
function M.now(job, seconds)
  local options = { cwd = job.root, timeout = math.min(seconds, timeout_of(job)), stdin = job.stdin, env = env_of(job) }
  local finished, problem = mewkit.process.run(commands(job)[1], options)
  if not (finished and finished.timed_out) then
    return { runs = { finished }, problem = problem, seconds = 0 }
  end
end

---A parser that has proved instant is not worth a process of ours.
---@param job build.Job
---@param seconds number The most that it may take.
---@return mewkit.Outcome? outcome nil when it has to be started after all.
function M.at_once(job, seconds)
  return job.checker.quick and seconds >= INSTANT_SECONDS and M.pace(job) == 0 and M.now(job, seconds) or nil
end

---@param job build.Job
---@param tag string
---@return string? problem
function M.start(job, tag)
  for file, text in pairs(job.needs or {}) do
    if mewkit.fs.read(file) ~= text then
      local _, problem = mewkit.fs.write(file, text)
      if problem then
        return problem
      end
    end
  end
  local options = { cwd = job.root, timeout = timeout_of(job), stdin = job.stdin, env = env_of(job), tag = tag }
  return select(2, mewkit.process.start(M.queue(job), job.key, commands(job), options))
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
      if #errors < MOST_UNPLACED_LINES then
        table.insert(errors, { path = job.file, message = line })
      end
    end
    errors[1] = errors[1] or { path = job.file, message = output.cause(finished) }
  end
  return errors
end

---One file can be compiled twice: with and without its tests, or in two projects.
---@param errors build.Error[]
---@return build.Error[]
local function distinct(errors)
  local once, seen = {}, {}
  for _, found in ipairs(errors) do
    local key = table.concat({ found.path or "", found.line or 0, found.column or 0, found.message }, ":")
    if not seen[key] then
      seen[key] = true
      table.insert(once, found)
    end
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
      local place = mewkit.fs.locate(mewkit.path.join(job.base or job.root, printed))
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
---@param outcome? mewkit.Outcome nil for a checker that needs no program.
---@return build.Error[]? errors
---@return string? problem Why it was not checked.
function M.errors(job, outcome)
  if not outcome then
    return locate(job, job.checker.check(job) or {})
  elseif outcome.problem then
    return nil, outcome.problem
  end
  local all = {}
  for index, finished in ipairs(outcome.runs) do
    if finished.timed_out then
      return nil, ("it timed out after %.3g s"):format(timeout_of(job))
    elseif index > #(job.variants or { {} }) then
      job.answer = finished.stdout
      break
    end
    local errors = errors_in(job, finished)
    if not errors then
      return nil, job.problem or output.cause(finished)
    end
    table.move(errors, 1, #errors, #all + 1, all)
  end
  return locate(job, distinct(all))
end

return M
