-- Turns test-first mode on and off for the session when a prompt has `--tdd` or `--no-tdd`.
local flag_in = require("lib.checks.tdd-flag")
local tdd = require("lib.checks.tdd")

---@param event mewkit.Event
---@return mewkit.Verdict?
return function(event)
  local on = flag_in(event.prompt or "")
  if on == nil or not tdd.restart(event, on) then
    return nil
  elseif on then
    return {
      context = "TDD mode is on: write a test and run it to see it fail before you edit source files.",
      notify = "mewkit: TDD mode is on for this session. --no-tdd turns it off.",
    }
  end
  return { context = "TDD mode is off.", notify = "mewkit: TDD mode is off for this session." }
end
