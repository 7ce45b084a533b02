-- Copy an example's two files into .claude/hooks/, and its entry into your own manifest.
---@type mewkit.Manifest
return {
  { name = "no-console-log", on = "PreToolUse", paths = { "src/**/*.{js,jsx,ts,tsx}" } },
  { name = "no-force-push", on = "PreToolUse", tools = "Bash" },
  { name = "generated-files", on = "PreToolUse", paths = { "**", "!**/node_modules/**" } },
  { name = "append-only-migrations", on = "PreToolUse", paths = { "**/migrations/**" } },
  { name = "package-manager", on = "PreToolUse", tools = "Bash" },
  { name = "conventional-commits", on = "PreToolUse", tools = "Bash" },
  {
    name = "format-on-save",
    on = "PostToolUse",
    paths = { "**/*.{ts,tsx,css}" },
    permissions = { exec = { "prettier" } },
  },
  { name = "api-needs-docs", on = { "PostToolUse", "Stop" }, options = { api = "src/api/**", docs = "docs/**" } },
  { name = "notify-on-stop", on = "Stop", permissions = { exec = { "notify-send", "osascript" } } },
}
