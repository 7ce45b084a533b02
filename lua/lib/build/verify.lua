-- Checks a call's edits, and says what is new.
local jobs = require("lib.build.jobs")
local mewkit = require("mewkit")

local SECONDS_PER_CALL = 60
local MOST_RUNS = 40
local LARGEST_FILE = 2 << 20
local ROOM = 5000
local REPORT = "@@BUILD_VERIFY_ERROR@@\nfile: %s\n%s\n@@END_BUILD_VERIFY@@"

---Fills in what a job needs in order to run.
---@param job build.Job
---@return string? problem
local function prepare(job)
  if job.file then
    local size = (mewkit.fs.stat(job.file) or {}).size or 0
    job.text = size <= LARGEST_FILE and mewkit.fs.read(job.file) or nil
    if not job.text then
      return "the file is unreadable, or larger than 2 MiB"
    end
  end
  local problem = job.problem or (job.checker.prepare and job.checker.prepare(job))
  if problem or job.checker.check then
    return problem
  end
  local program = job.find(job.argv[1])
  if not program then
    return job.argv[1] .. " is not installed"
  end
  job.argv[1] = program
end

---@param job build.Job
---@param problem string
---@param edit? mewkit.Edit The job's first by default.
---@return string? note nil when the session has heard it before.
local function not_checked(job, problem, edit)
  local key = "not-checked:" .. mewkit.text.hash(job.checker.name .. problem:gsub("[%d.]+", "")):sub(1, 12)
  if mewkit.state.get(key) or not mewkit.state.set(key, true) then
    return nil
  end
  local cause = mewkit.text.one_line(mewkit.scrub(problem), 200):gsub("%.$", "")
  return ("%s was not checked by %s: %s. This is said once, so silence is not a pass."):format(
    mewkit.text.one_line((edit or job.edits[1]).path, 200),
    job.checker.name,
    cause
  )
end

---A project can pass without a look at the file that was edited.
---@param job build.Job
---@return string? note
local function left_out(job)
  for _, edit in ipairs(job.leaves_out and job.edits or {}) do
    local cause = edit.kind ~= "delete" and mewkit.fs.exists(edit.file) and job.leaves_out(edit)
    if cause then
      return not_checked(job, cause, edit)
    end
  end
end

---After an attempt at a fix, silence would read as success.
---@param job build.Job
---@param known build.Baseline
---@return string?
local function still_standing(job, known)
  local text = "%s: nothing new, but it still finds %d of the errors reported earlier."
  return known.standing > 0 and text:format(job.checker.name, known.standing) or nil
end

---@class (exact) build.Result
---@field errors? string New errors, as a section of the report.
---@field note? string
---@field problem? string Why it was not checked.

---@param job build.Job
---@param event mewkit.Event
---@param seconds_left number
---@param room integer
---@return build.Result
local function check(job, event, seconds_left, room)
  local problem = prepare(job)
  if problem then
    return { problem = problem }
  end
  local baseline = require("lib.build.baseline")
  local before, current = baseline.get(job, event.agent_id), require("lib.build.fingerprint")(job)
  if before and current and before.fingerprint == current then
    return { note = still_standing(job, before) }
  end
  local errors, failure = require("lib.build.run")(job, seconds_left)
  if not errors then
    return { problem = failure or "it gave no result" }
  end
  local new, gone = baseline.compare(errors, before)
  local caused, doubtful = {}, {}
  if new[1] then
    caused, doubtful = require("lib.build.report").choose(job, new, before ~= nil)
  end
  local outcome = { fingerprint = current, errors = errors, reported = caused, gone = gone }
  local after = baseline.save(job, event.agent_id, before, outcome)
  if not new[1] then
    return { note = still_standing(job, after) or left_out(job) }
  end
  local parts = { caused = caused, doubtful = doubtful, total = #errors, has_baseline = before ~= nil }
  return { errors = require("lib.build.report").section(job, event, parts, room) }
end

---@param event mewkit.Event
---@param edits mewkit.Edit[]
---@param options table<string, any>
---@return string
return function(event, edits, options)
  local deadline, room = mewkit.time.now() + SECONDS_PER_CALL, ROOM
  local sections, notes, covered, runs, unshown = {}, {}, {}, {}, 0
  local first_file
  for _, job in ipairs(jobs.plan(edits, options, event.project_root)) do
    local checker, left = job.checker, deadline - mewkit.time.now()
    if not (checker.unless and covered[checker.unless .. ":" .. (job.file or "")]) then
      runs[checker] = (runs[checker] or 0) + 1
      job.problem = job.problem
        or (left < 1 and "this call's time for checkers ran out")
        or (runs[checker] > MOST_RUNS and "too many files changed at once")
        or nil
      local result = check(job, event, left, room)
      covered[job.key] = not result.problem
      notes[#notes + 1] = result.problem and not_checked(job, result.problem) or #notes < 5 and result.note or nil
      if result.errors and room > 0 then
        sections[#sections + 1], room = result.errors, room - #result.errors
        first_file = first_file or job.edits[1].path
      elseif result.errors then
        unshown = unshown + 1
      end
    end
  end
  sections[#sections + 1] = unshown > 0 and ("... and errors from %d more checks"):format(unshown) or nil
  if sections[1] then
    table.insert(notes, 1, REPORT:format(mewkit.text.one_line(first_file, 200), table.concat(sections, "\n\n")))
  end
  return table.concat(notes, "\n")
end
