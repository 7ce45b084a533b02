-- The guard lane's manifest. No project can change it: guards are tuned only by data in the config file.
local WRITERS = "Edit|Write|Bash"
-- Generous, since a guard that overruns on a busy machine refuses the call.
local TIMEOUT = 10

---@type mewkit.Manifest
return {
  { name = "privacy-block", on = "PreToolUse", timeout = TIMEOUT },
  { name = "self-protection", on = "PreToolUse", tools = WRITERS, timeout = TIMEOUT },
  {
    name = "gate-control",
    on = { "SessionStart", "UserPromptSubmit" },
    timeout = TIMEOUT,
    permissions = { write = { "tasks/plans/**", ".meowkit/state/*.json", "session-state/active-plan.json" } },
  },
  { name = "gate-enforcement", on = "PreToolUse", tools = WRITERS, switch = "features.gates", timeout = TIMEOUT },
  { name = "review-gate", on = "PreToolUse", tools = "Bash", switch = "features.gates", timeout = TIMEOUT },
}
