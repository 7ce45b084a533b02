-- Takes jobs from their start to their results. One that outlasts the wait is left pending, for a later event.
local baseline = require("lib.build.baseline")
local fingerprint = require("lib.build.fingerprint")
local jobs = require("lib.build.jobs")
local judge = require("lib.build.judge")
local mewkit = require("mewkit")
local pending = require("lib.build.pending")
local run = require("lib.build.run")

local M = {}

local LARGEST_FILE = 2 << 20
local MOST_RUNS_PER_CHECKER = 40
-- Hosts give a hook 120 s at a stop and 30 s elsewhere, and two handlers may wait in turn.
local STOP_SECONDS, OTHER_SECONDS = 55, 12
-- The rest of the hook call is part of the wait too.
local SPARE_SECONDS = 0.25

---All the checking of one event.
---@class (exact) build.Round
---@field event mewkit.Event
---@field checkers any `options.checkers`.
---@field is_patient boolean It waits for slow checkers too.
---@field wait number Seconds.
---@field deadline number
---@field begun table<string, true> By agent and key.
---@field results build.Result[]

---@class (exact) build.Check
---@field job build.Job
---@field agent? string
---@field fingerprint? string
---@field tag? string
---@field is_slow? boolean
---@field outcome? mewkit.Outcome
---@field result? build.Result

---@param event mewkit.Event
---@param options table<string, any> Those of build-verify.
---@param is_patient boolean
---@return build.Round
function M.round(event, options, is_patient)
  local wait = is_patient and (event.name == "Stop" and STOP_SECONDS or OTHER_SECONDS) or options.wait
  return {
    event = event,
    checkers = options.checkers,
    is_patient = is_patient,
    wait = wait,
    deadline = mewkit.time.now() + wait - SPARE_SECONDS,
    begun = {},
    results = {},
  }
end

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

---Starts a job, unless its result is known or a run of this very content has been started.
---@param round build.Round
---@param job build.Job
---@param agent? string
---@return build.Check
local function begin(round, job, agent)
  local check, problem = { job = job, agent = agent }, prepare(job)
  round.begun[(agent or "") .. job.key] = true
  local before, earlier = baseline.get(job, agent), pending.get(job.key, agent)
  check.fingerprint = not problem and fingerprint(job) or nil
  if earlier and not job.is_repeat then
    table.move(earlier.edits, 1, #earlier.edits, #job.edits + 1, job.edits)
  end
  if problem then
    check.result = { job = job, problem = problem }
  elseif before and check.fingerprint and before.fingerprint == check.fingerprint then
    check.result = { job = job, standing = before.standing }
  elseif earlier and earlier.fingerprint == check.fingerprint and (check.fingerprint or job.is_repeat) then
    check.tag, check.is_slow = earlier.tag, true
  elseif not job.checker.check then
    local stale = earlier and mewkit.process.wait(earlier.queue, job.key, 0)
    if stale then
      run.note_pace(job, stale)
    end
    check.is_slow = job.is_repeat or (earlier and not stale) or (run.pace(job) or 0) > round.wait
    check.tag = check.fingerprint or ("%.6f"):format(mewkit.time.now())
    check.outcome = not earlier and run.at_once(job, round.deadline - mewkit.time.now()) or nil
    problem = not check.outcome and run.start(job, check.tag) or nil
    check.result = problem and { job = job, problem = problem }
  end
  return check
end

---@param round build.Round
---@param check build.Check
---@return mewkit.Outcome? outcome nil while it runs.
local function await(round, check)
  local job, seconds = check.job, round.deadline - mewkit.time.now()
  local outcome = mewkit.process.wait(run.queue(job), job.key, (round.is_patient or not check.is_slow) and seconds or 0)
  if outcome and outcome.tag and outcome.tag ~= check.tag then
    -- Another session's run of other content took its place, so it will be started again.
    check.fingerprint = check.fingerprint and ""
    check.tag = outcome.tag
    return nil
  elseif outcome and outcome.runs[1] and job.retry and job.retry(outcome.runs[1]) then
    job.retry = nil
    local problem = run.start(job, check.tag)
    return problem and { runs = {}, seconds = 0, problem = problem } or await(round, check)
  elseif outcome then
    run.note_pace(job, outcome)
  end
  return outcome
end

---@param round build.Round
---@param check build.Check
---@return string? problem
local function finish(round, check)
  local job, agent, result = check.job, check.agent, check.result
  local outcome = not result and check.tag and (check.outcome or await(round, check)) or nil
  if not result and check.tag and not outcome then
    pending.save({
      agent = agent,
      checker = job.checker.name,
      key = job.key,
      edits = pending.kept(job.edits, true),
      queue = run.queue(job),
      tag = check.tag,
      fingerprint = check.fingerprint,
    })
    return nil
  elseif not result then
    local errors, problem = run.errors(job, outcome)
    result = errors and judge(job, agent, errors, check.fingerprint, round.deadline) or { job = job, problem = problem }
  end
  pending.drop(job.key, agent)
  result.agent = agent
  table.insert(round.results, result)
  return result.problem
end

---Runs jobs side by side.
---@param round build.Round
---@param list build.Job[]
---@param agent? string
function M.check(round, list, agent)
  local checks, runs, covered = {}, {}, {}
  for index, job in ipairs(list) do
    runs[job.checker] = (runs[job.checker] or 0) + 1
    job.problem = job.problem or (runs[job.checker] > MOST_RUNS_PER_CHECKER and "too many files changed at once" or nil)
    checks[index] = not job.checker.unless and begin(round, job, agent)
  end
  for index, job in ipairs(list) do
    -- A syntax check is needless once a linter reads the file.
    local is_needless = jobs.is_replaced(job.checker, function(linter)
      return covered[linter .. ":" .. job.file]
    end)
    if not is_needless then
      covered[job.key] = not finish(round, checks[index] or begin(round, job, agent))
    end
  end
end

---Runs an earlier job again, if its files have changed.
---@param round build.Round
---@param record build.Record
---@return build.Job? job nil when there is nothing left to check.
function M.again(round, record)
  local job = jobs.again(record, round.event, round.checkers)
  if job then
    finish(round, begin(round, job, record.agent))
  end
  if not job or job.key ~= record.key then
    pending.drop(record.key, record.agent)
    return nil
  end
  return job
end

---Takes in the runs that earlier events left. One whose content has since changed is started again instead.
---@param round build.Round
function M.collect(round)
  local agent = round.event.agent_id
  -- What a finished subagent left falls to its parent.
  local takes_all = round.is_patient and not agent and round.event.background_agents == 0
  for id, record in pairs(pending.all()) do
    local is_ours = record.agent == agent or takes_all
    local seconds = round.is_patient and round.deadline - mewkit.time.now() or 0
    if is_ours and not round.begun[id] and mewkit.process.wait(record.queue, record.key, seconds) then
      M.again(round, record)
    end
  end
end

return M
