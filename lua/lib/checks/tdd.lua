-- Whether test-first mode is on in this session.
local mewkit = require("mewkit")

local M = {}

local KEY = "tdd"
local COPY = "bridge:tdd-copy"
-- MeowKit's skills write this file, and nothing removes it when their session ends.
M.MODE_FILE = ".claude/session-state/tdd-mode"
-- File times are coarser than the clock.
local CLOCK_SLACK = 2

---@class (exact) tdd.State
---@field since number When the session began, or the flag was last given.
---@field stale? string The mode file's time at that moment.
---@field flag? boolean
---@field red? string A test has failed; the commit that was checked out then, or "".

---@param event mewkit.Event
---@return string? stamp
---@return number? modified
function M.mode_file_time(event)
  local stat = mewkit.fs.stat(mewkit.path.join(event.project_root, M.MODE_FILE))
  return stat and ("%.6f"):format(stat.modified), stat and stat.modified
end

---Notes the flag, if there is one. From now on, only a newer mode file counts.
---@param event mewkit.Event
---@param flag? boolean
---@return tdd.State?
function M.restart(event, flag)
  local stale = M.mode_file_time(event)
  return (
    mewkit.state.update(KEY, function(old)
      return { since = os.time(), stale = stale, flag = flag, red = flag and old and old.red or nil }
    end)
  )
end

---@return tdd.State?
function M.get()
  return mewkit.state.get(KEY)
end

---Notes when the session began, if this is its first event.
---@param event mewkit.Event
---@return tdd.State?
function M.begin(event)
  return M.get() or M.restart(event)
end

---@param stamp? string The mode file's time, now that meowkit-bridge has written it.
function M.note_copy(stamp)
  mewkit.project_state.set(COPY, stamp)
end

---Whether the mode file is meowkit-bridge's copy of one session's flag, which binds no other.
---@param stamp string
---@return boolean
function M.is_copy(stamp)
  return stamp == mewkit.project_state.get(COPY)
end

---The latest of the flag and the mode file decides, and failing both, MEOWKIT_TDD.
---@param event mewkit.Event
---@return boolean
function M.is_on(event)
  local state = M.begin(event)
  -- A failing test that cannot be saved would never open the gate.
  if not state then
    return false
  end
  local stamp, modified = M.mode_file_time(event)
  if stamp and stamp ~= state.stale and modified >= state.since - CLOCK_SLACK and not M.is_copy(stamp) then
    if (mewkit.fs.read(mewkit.path.join(event.project_root, M.MODE_FILE)) or ""):lower():find("^%W*on%s*$") then
      return true
    end
  end
  if state.flag ~= nil then
    return state.flag
  end
  return mewkit.config.setting("MEOWKIT_TDD")
end

---@param event mewkit.Event
---@return string
local function head(event)
  return mewkit.git.read({ "rev-parse", "HEAD" }, { cwd = event.project_root }) or ""
end

---Whether a test has failed since the last commit. HEAD also shows one that the user made, or whose status was hidden.
---@param event mewkit.Event
---@return boolean
function M.is_red(event)
  local red = mewkit.state.get(KEY).red
  return red ~= nil and red == head(event)
end

---@param event mewkit.Event
---@param is_red boolean
function M.set_red(event, is_red)
  local red = is_red and head(event) or nil
  mewkit.state.update(KEY, function(state)
    state.red = red
    return state
  end)
end

return M
