-- The guard lane's manifest. No project can change it: guards are tuned only by data in the config file.
local WRITERS = "Edit|Write|Bash"
local APPROVALS = ".meowkit/state/approvals/*"
-- Generous, since a guard that overruns on a busy machine refuses the call.
local TIMEOUT = 10

---@type mewkit.Manifest
return {
  { name = "privacy-block", on = { "UserPromptSubmit", "PreToolUse" }, timeout = TIMEOUT },
  { name = "secret-values", on = "PreToolUse", tools = WRITERS, timeout = TIMEOUT },
  { name = "self-protection", on = "PreToolUse", timeout = TIMEOUT },
  { name = "destructive", on = "PreToolUse", timeout = TIMEOUT },
  { name = "undo", on = "UserPromptSubmit", timeout = TIMEOUT },
  { name = "allow", on = "UserPromptSubmit", timeout = TIMEOUT },
  { name = "prompt-help", on = "UserPromptSubmit", timeout = TIMEOUT },
  {
    name = "gate-control",
    on = { "SessionStart", "UserPromptSubmit", "PostToolUse" },
    tools = "ExitPlanMode|exit_plan_mode",
    timeout = TIMEOUT,
    permissions = { write = { "tasks/plans/**", APPROVALS, "session-state/active-plan.json" } },
  },
  {
    name = "gate-enforcement",
    on = { "PreToolUse", "PostToolUse", "Stop" },
    tools = WRITERS,
    switch = "features.gates",
    timeout = TIMEOUT,
    permissions = { write = { APPROVALS } },
  },
  {
    name = "review-gate",
    on = "PreToolUse",
    tools = "Bash",
    switch = "features.gates",
    timeout = TIMEOUT,
    permissions = { write = { APPROVALS } },
  },
}
