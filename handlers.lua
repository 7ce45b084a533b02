-- The default manifest. A project's .claude/hooks/handlers.lua lies over it, entry by entry, by name.
local WRITERS = "Edit|Write|Bash"
local NOT_FAST = { "standard", "strict" }
local CHECKPOINTS = { write = { ".meowkit/state/checkpoints/*" } }

---@type mewkit.Manifest
return {
  -- First, because the others act on its result.
  { name = "model-detector", on = { "SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop" } },
  {
    name = "budget-tracker",
    on = { "UserPromptSubmit", "PreToolUse", "Stop", "SessionEnd" },
    switch = "features.costTracking",
  },

  { name = "orientation-ritual", on = "SessionStart" },
  { name = "project-context-loader", on = "SessionStart", options = { tree_entries = 60, keep_days = 30 } },
  { name = "jira-env-loader", on = "SessionStart" },
  { name = "wiki-hint", on = "SessionStart", if_exists = "tasks/wikis" },
  { name = "immediate-capture", on = { "SessionStart", "UserPromptSubmit" }, switch = "features.memory" },
  { name = "tdd-flag-detector", on = "UserPromptSubmit", switch = "MEOWKIT_TDD_FLAG_DETECTOR" },

  -- Before the TDD gate and the tracker, which use its `commands`.
  {
    name = "pre-completion-check",
    on = { "UserPromptSubmit", "PostToolUse", "Stop" },
    tools = "Bash",
    switch = "MEOWKIT_PRECOMPLETION",
    options = { attempts = 3 },
  },
  { name = "tdd-red-gate", on = { "SessionStart", "PreToolUse", "PostToolUse" }, tools = WRITERS },
  { name = "pre-ship", on = "PreToolUse", tools = "Bash", switch = "MEOWKIT_PRECOMPLETION", profiles = NOT_FAST },

  { name = "verification-tracker", on = { "PreToolUse", "PostToolUse" }, tools = WRITERS },
  -- Its verdict must not depend on the size of the write.
  { name = "post-write", on = "PostToolUse", tools = WRITERS, timeout = 20 },
  {
    name = "build-verify",
    on = "PostToolUse",
    tools = WRITERS,
    switch = "MEOWKIT_BUILD_VERIFY",
    -- It undoes what its own `cargo check` did to a lock file, and gives tsc a config for the length of a run.
    permissions = { exec = true, write = { "**/Cargo.lock", "**/.mewkit-tsc-*.json" } },
  },
  {
    name = "loop-detection",
    on = "PostToolUse",
    tools = WRITERS,
    switch = "MEOWKIT_LOOP_DETECT",
    options = { warn = 4, escalate = 8 },
  },
  { name = "learning-observer", on = "PostToolUse", tools = WRITERS, switch = "features.memory", profiles = NOT_FAST },
  { name = "auto-checkpoint", on = "PostToolUse", options = { every = 20 }, permissions = CHECKPOINTS },

  { name = "checkpoint-writer", on = "Stop", permissions = CHECKPOINTS },
  { name = "post-session", on = { "Stop", "SessionEnd" }, profiles = NOT_FAST },
  {
    name = "meowkit-bridge",
    on = { "SessionStart", "UserPromptSubmit", "PostToolUse", "Stop" },
    if_exists = { ".claude/skills/agent-detector", ".claude/hooks/dispatch.cjs", ".claude/hooks/handlers.json" },
    permissions = { write = { "session-state/**", ".claude/session-state/*", "tasks/reviews/*/hook-evidence.jsonl" } },
  },
}
