-- Carries out `##allow`: the call that was refused last may run, once, or the change that was blocked last stays.
local commands = require("lib.prompt-commands")
local mewkit = require("mewkit")

local ANSWERS = {
  allowed = "the user allowed the refused call (%s), once. Make exactly that call again.",
  firm = "nothing is allowed. The latest call (%s) was refused by %s, which `##allow` never lifts.",
  kept = "the user allowed the change that %s blocked. Leave it as it is.",
  none = "nothing is allowed, as no refused call or blocked change is waiting in this session.",
  strict = "`##allow` is refused in strict mode. The mode is `mode.default` or MEOWKIT_MODE.",
}

---@param event mewkit.Event
---@return mewkit.Verdict?
return function(event)
  if commands.given(event) ~= "allow" then
    return nil
  end
  local outcome, problem = mewkit.refusal.allow()
  local answer = outcome and ANSWERS[outcome.result]:format(outcome.call or outcome.by, outcome.by)
    or ("nothing is allowed: %s"):format(problem)
  print(answer)
  return { notify = "mewkit: " .. answer, context = "mewkit: " .. answer }
end
