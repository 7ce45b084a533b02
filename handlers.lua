-- The default manifest. A project's .claude/hooks/handlers.lua lies over it, entry by entry, by name.
local WRITERS = "Edit|Write|Bash"
local NOT_FAST = { "standard", "strict" }
local CHECKPOINTS = { write = { ".meowkit/state/checkpoints/*" } }
local CHECKERS = { exec = true, write = { ".meowkit/cache/checkers/**" } }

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
  {
    name = "jira-env-loader",
    on = "SessionStart",
    if_set = { "MEOW_JIRA_API_TOKEN", "MEOW_JIRA_EMAIL", "MEOW_JIRA_SITE_URL" },
  },
  { name = "wiki-hint", on = "SessionStart", if_exists = "tasks/wikis" },
  { name = "immediate-capture", on = { "SessionStart", "UserPromptSubmit" }, switch = "features.memory" },
  { name = "tdd-flag-detector", on = "UserPromptSubmit", switch = "MEOWKIT_TDD_FLAG_DETECTOR" },

  { name = "verification-tracker", on = { "UserPromptSubmit", "PostToolUse", "Stop" }, tools = WRITERS },
  {
    name = "pre-completion-check",
    on = { "UserPromptSubmit", "PostToolUse", "Stop" },
    tools = "Bash",
    switch = "MEOWKIT_PRECOMPLETION",
    needs = "verification-tracker",
    options = { attempts = 3 },
    permissions = CHECKERS,
  },
  { name = "tdd-red-gate", on = { "SessionStart", "PreToolUse", "PostToolUse" }, tools = WRITERS },
  {
    name = "pre-ship",
    on = "PreToolUse",
    tools = "Bash",
    switch = "MEOWKIT_PRECOMPLETION",
    profiles = NOT_FAST,
    needs = "verification-tracker",
    permissions = CHECKERS,
  },

  -- Its verdict must not depend on the size of the write.
  { name = "post-write", on = "PostToolUse", tools = WRITERS, timeout = 20 },
  {
    name = "build-verify",
    -- A slow checker's result comes with whichever event is next.
    on = { "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop" },
    switch = "MEOWKIT_BUILD_VERIFY",
    options = { wait = 2 },
    permissions = { exec = true, write = { ".meowkit/cache/checkers/**" } },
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
