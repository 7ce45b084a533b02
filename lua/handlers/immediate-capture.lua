-- Stores prompts that start with ##decision:, ##pattern: or ##note:, and tells a new session that memory exists.
local mewkit = require("mewkit")

local HOW_TO_SEARCH = "This project keeps past decisions, fixes and notes (%d so far). "
  .. "When they could matter, run `mewkit memory search WORDS`."

---@param event mewkit.Event
---@return mewkit.Verdict
local function introduce(event)
  local summary = mewkit.memory.summary()
  local remarks = summary.problems
  remarks[#remarks + 1] = summary.advice
  local is_new = (event.source or "startup") == "startup"
  return {
    context = summary.total > 0 and HOW_TO_SEARCH:format(summary.total) or nil,
    notify = is_new and #remarks > 0 and "memory: " .. table.concat(remarks, "\nmemory: ") or nil,
  }
end

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  if event.name == "SessionStart" then
    return introduce(event)
  end
  -- Most prompts end here, before the memory bindings are even built.
  if not (event.prompt and event.prompt:find("##", 1, true)) then
    return nil
  end
  local stored, problem = mewkit.memory.capture(event.prompt)
  local outcome = stored and stored.message or problem
  return outcome and { notify = "memory: " .. outcome }
end
