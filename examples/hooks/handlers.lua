-- `mewkit handlers add NAME` copies an example's two files and its entry into a project.
---@type mewkit.Manifest
return {
  { name = "no-console-log", on = "Change", paths = { "src/**/*.{js,jsx,ts,tsx}" } },
  { name = "no-force-push", on = "PreToolUse", tools = "Bash" },
  { name = "generated-files", on = "Change", paths = { "**", "!**/node_modules/**" } },
  { name = "append-only-migrations", on = "Change", paths = { "**/migrations/**" } },
  { name = "package-manager", on = "PreToolUse", tools = "Bash" },
  { name = "conventional-commits", on = "PreToolUse", tools = "Bash" },
  {
    name = "format-on-save",
    on = "PostToolUse",
    paths = { "**/*.{ts,tsx,css}" },
    permissions = { exec = { "prettier" } },
  },
  { name = "api-needs-docs", on = { "PostToolUse", "Stop" }, options = { api = "src/api/**", docs = "docs/**" } },
  { name = "quiet-installs", on = "PreToolUse", tools = "Bash", permissions = { rewrite = true } },
  { name = "fold-passing-tests", on = "PostToolUse", tools = "Bash", permissions = { rewrite = true } },
  { name = "notify-on-stop", on = "Stop", async = true, permissions = { exec = { "notify-send", "osascript" } } },
}
