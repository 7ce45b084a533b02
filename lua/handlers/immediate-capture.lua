-- Stores prompts that start with ##decision:, ##pattern: or ##note:, and tells a new session that memory exists.
local commands = require("lib.prompt-commands")
local mewkit = require("mewkit")

local HOW_TO_SEARCH = "This project keeps past decisions, fixes and notes (%d so far). "
  .. "When they could matter, run `mewkit memory search WORDS`."

---@param event mewkit.Event
---@return mewkit.Verdict
local function introduce(event)
  local summary = mewkit.memory.summary()
  local verdict, remarks = {}, summary.problems
  remarks[#remarks + 1] = summary.advice
  if summary.total > 0 then
    verdict.context = HOW_TO_SEARCH:format(summary.total)
  end
  if #remarks > 0 and (event.source or "startup") == "startup" then
    verdict.notify = "memory: " .. table.concat(remarks, "\nmemory: ")
  end
  return verdict
end

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  if event.name == "SessionStart" then
    return introduce(event)
  elseif not commands.given(event) then
    return nil
  end
  local stored, problem = mewkit.memory.capture(event.prompt)
  local outcome = stored and stored.message or problem
  return outcome and { notify = "memory: " .. outcome }
end
