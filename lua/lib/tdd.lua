-- Whether test-first mode is on in this session.
local mewkit = require("mewkit")

local M = {}

-- MeowKit's skills write this file, and nothing removes it when their session ends.
local MODE_FILE = "/.claude/session-state/tdd-mode"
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
local function mode_file_time(event)
  local stat = mewkit.fs.stat(event.project_root .. MODE_FILE)
  return stat and ("%.6f"):format(stat.modified), stat and stat.modified
end

---Notes the flag, if there is one. From now on, only a newer mode file counts.
---@param event mewkit.Event
---@param flag? boolean
---@return tdd.State?
function M.restart(event, flag)
  local stale = mode_file_time(event)
  return (
    mewkit.state.update("tdd", function(old)
      return { since = os.time(), stale = stale, flag = flag, red = flag and old and old.red or nil }
    end)
  )
end

---@param event mewkit.Event
---@return tdd.State? state nil when it cannot be saved.
function M.state(event)
  return mewkit.state.get("tdd") or M.restart(event)
end

---The latest of the flag and the mode file decides, and failing both, MEOWKIT_TDD.
---@param event mewkit.Event
---@param state tdd.State
---@return boolean
function M.is_on(event, state)
  local stamp, modified = mode_file_time(event)
  if stamp and stamp ~= state.stale and modified >= state.since - CLOCK_SLACK then
    -- meowkit-bridge's copy of one session's flag binds no other.
    local is_copy = stamp == mewkit.project_state.get("bridge:tdd-copy")
    if not is_copy and (mewkit.fs.read(event.project_root .. MODE_FILE) or ""):lower():find("^%W*on%s*$") then
      return true
    end
  end
  if state.flag ~= nil then
    return state.flag
  end
  return mewkit.config.setting("MEOWKIT_TDD")
end

---@param head? string nil closes the gate again.
function M.set_red(head)
  mewkit.state.update("tdd", function(state)
    state.red = head
    return state
  end)
end

return M
