-- The latest checkpoint: where the work stood. Its fields are MeowKit's, with the lists of files added.
local activity = require("lib.session.activity")
local mewkit = require("mewkit")
local models = require("lib.session.models")
local plans = require("lib.gates.plans")
local spending = require("lib.session.spend")

local M = {}

local FILE = ".meowkit/state/checkpoints/checkpoint-latest.json"
local MEOWKIT_FILE = "session-state/checkpoints/checkpoint-latest.json"
local MOST_CHANGED_FILES = 100

---@param text? string
---@return table?
local function parse(text)
  local checkpoint = text and mewkit.json.decode(text)
  return type(checkpoint) == "table" and math.type(checkpoint.sequence) == "integer" and checkpoint or nil
end

---@param event mewkit.Event
---@return table?
function M.latest(event)
  return parse(mewkit.fs.read(FILE)) or parse(mewkit.fs.read(mewkit.path.join(event.project_root, MEOWKIT_FILE)))
end

---@return table?
local function environment()
  local status = mewkit.git.status()
  if not status then
    return nil
  end
  local changed = {}
  for index = 1, math.min(#status.changes, MOST_CHANGED_FILES) do
    changed[index] = status.changes[index].path
  end
  return {
    git_branch = status.branch,
    last_commit_hash = status.head,
    working_dir_clean = #status.changes == 0,
    uncommitted_changes = #status.changes,
    changed_files = changed,
  }
end

---@param event mewkit.Event
---@param kind "auto"|"stop"
---@return mewkit.Verdict?
function M.write(event, kind)
  local model, plan = models.current(event), plans.active(event)
  local spend = spending.get() or {}
  local checkpoint = {
    version = "1.0.0",
    type = kind,
    session_id = event.session_id,
    created_at = mewkit.time.iso(),
    state = { model_tier = model.tier, density = model.density },
    progress = { plan_path = plan and plan.path, edited_files = activity.edited() },
    environment = environment(),
    snapshot = mewkit.snapshot.latest(),
    budget = {
      estimated_spent_usd = spend.usd,
      estimated_input_tokens = spend.input_tokens,
      estimated_output_tokens = spend.output_tokens,
      turn_count = activity.calls().total,
    },
  }
  local _, problem = mewkit.fs.update(FILE, function(old)
    local previous = parse(old)
    if old and not previous then
      mewkit.fs.write(FILE .. ".unreadable", old)
    end
    checkpoint.sequence = (previous or M.latest(event) or { sequence = 0 }).sequence + 1
    return mewkit.json.encode(checkpoint, { pretty = true }) .. "\n"
  end)
  if problem then
    return { notify = "mewkit: no checkpoint was saved: " .. problem }
  end
end

return M
