-- Works out which of a run's errors are new, and remembers them.
local baseline = require("lib.build.baseline")
local blame = require("lib.build.blame")
local inherited = require("lib.build.inherited")
local is_sample = require("lib.build.is-sample")
local mewkit = require("mewkit")
local report = require("lib.build.report")

---@class (exact) build.Result
---@field job build.Job
---@field agent? string
---@field problem? string Why it was not checked.
---@field left_out? { edit: mewkit.Edit, cause: string } A file that the run did not look at.
---@field standing? integer With nothing new, how many reported errors the edited files still have.
---@field found? { caused: build.Error[], doubtful: build.Error[], total: integer, has_baseline: boolean }

---A project can pass without a look at the file that was edited.
---@param job build.Job
---@return { edit: mewkit.Edit, cause: string }?
local function left_out(job)
  for _, edit in ipairs(job.leaves_out and job.edits or {}) do
    local cause = edit.kind ~= "delete" and mewkit.fs.exists(edit.file) and job.leaves_out(edit)
    if cause then
      return { edit = edit, cause = cause }
    end
  end
end

---@param job build.Job
---@param agent? string
---@param errors build.Error[]
---@param fingerprint? string
---@param deadline number
---@return build.Result
return function(job, agent, errors, fingerprint, deadline)
  local before = baseline.get(job, agent)
  local has_baseline = before ~= nil and not before.is_partial
  local new, gone = baseline.compare(job, errors, before)
  local caused, doubtful = report.choose(job, new, has_baseline)
  if not has_baseline then
    blame.mark_unsure(job, caused)
  end
  -- A sample's errors get one note, in case they are a slip, and never hold a stop.
  -- A file that was valid until now is no sample, wherever it lies.
  local noted = errors[1] and is_sample(job) and "noted-sample:" .. mewkit.text.hash(job.key):sub(1, 12)
  local is_noted = noted and mewkit.state.get(noted)
  local old = noted and not is_noted and job.edits[1].original and inherited(job, errors, deadline - mewkit.time.now())
  local may_be_meant = noted and (not old or old[1])
  if noted and may_be_meant then
    mewkit.state.set(noted, true)
  end
  local saved = baseline.save(job, agent, before, {
    fingerprint = fingerprint,
    errors = may_be_meant and {} or errors,
    reported = may_be_meant and {} or caused,
    gone = gone,
    old = not before and caused[1] and (old or inherited(job, caused, deadline - mewkit.time.now())) or nil,
    is_partial = job.stopped_at ~= nil and not has_baseline,
  })
  local result = { job = job, standing = saved.standing }
  if #new > 0 and not is_noted then
    result.found = { caused = caused, doubtful = doubtful, total = #errors, has_baseline = has_baseline }
  end
  if job.stopped_at and not saved.told[1] then
    result.left_out = { edit = job.edits[1], cause = "it stops at an older error, " .. job.stopped_at }
  elseif #caused == 0 then
    result.left_out = left_out(job)
  end
  return result
end
