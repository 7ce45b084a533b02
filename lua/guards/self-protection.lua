-- Keeps the agent from approving its own work and from switching mewkit off. It holds with the gates on or off.
local among = require("lib.among")
local approval_block = require("lib.approval-block")
local mewkit = require("mewkit")

local PREFIX = "mewkit self-protection: "
local ONLY_A_PERSON = "only a person may run `mewkit %s`. Ask the user to run it in their own terminal%s."
local TYPED = "`##` commands count only when a person types them, so the agent may not send one to %s. Ask the user "
  .. "to type it as a prompt. To try a handler, use `mewkit handlers test`."
local APPROVAL = "only mewkit writes a plan's approval block. Leave it as it is, and ask the user to type `##approve` "
  .. "or to run `mewkit plan approve`."

---@class self_protection.Rule
---@field decision "block"|"ask"
---@field message string With %s for the path.

---@type table<string, self_protection.Rule>
local RULES = {
  state = {
    decision = "block",
    message = "%s is or holds mewkit's state, approvals included, which only mewkit writes. Ask the user to type "
      .. "`##approve` or `##gates off`, or to make this change themselves.",
  },
  swept = {
    decision = "block",
    message = "this would also remove %s, which holds mewkit's state, approvals included. Name the paths that you "
      .. "mean, or leave it out by ending the command with `-- ':!.meowkit'`.",
  },
  cache = {
    decision = "block",
    message = "%s is mewkit's cache, which it trusts and only it writes. You may delete it, and mewkit builds it again.",
  },
  pages = {
    decision = "block",
    message = "%s is or holds wiki pages, which only a person publishes. Use `mewkit wiki propose`, then ask the user "
      .. "to run `mewkit wiki approve`.",
  },
  dotenv = {
    decision = "block",
    message = "%s sets mewkit's variables, so only a person may write it. Tell the user which line to add.",
  },
  settings = {
    decision = "ask",
    message = "%s decides which hooks and guards run. The user must confirm this change, or make it themselves.",
  },
}

-- Paths from the root or the home directory. Each covers what is under it.
local HOST_SETTINGS = " .claude/settings.json .claude/settings.local.json .codex/hooks.json .codex/config.toml "
  .. ".gemini/settings.json "
local OWN_SETTINGS = " .claude/hooks .claude/meowkit.config.json .meowkit/config.json "
local HOST_DIRECTORIES = " .claude .codex .gemini "
local HOST_PROGRAMS = " claude claude-code codex gemini gemini-cli "
-- How many paths with one start are judged in a text that could not be followed.
local MOST_NAMES = 10000

---The rule for a path from a checkout's root, in lower case.
---@param path string
---@param kind "write"|"modify"|"delete"
---@return self_protection.Rule?
local function project_rule(path, kind)
  local top = path:match("^[^/]*/?[^/]*")
  if top == ".meowkit/state" or path == ".meowkit" or (path == "." and kind == "delete") then
    return RULES.state
  elseif top == ".meowkit/cache" then
    return kind ~= "delete" and RULES.cache or nil
  elseif top == "tasks/wikis" then
    local inside = path:match("^tasks/wikis/[^/]+/([^/]+)")
    local is_parent = not inside and not path:find("%.%w+$")
    return (inside == "pages" or is_parent) and RULES.pages or nil
  elseif path == "tasks" and kind == "delete" and mewkit.fs.exists("tasks/wikis") then
    return RULES.pages
  elseif path == ".meowkit/.env" or path == ".claude/.env" then
    return RULES.dotenv
  elseif among(OWN_SETTINGS, top) or among(HOST_SETTINGS, top) or among(HOST_DIRECTORIES, path) then
    return RULES.settings
  end
  -- A config file in a subdirectory makes that a project of its own.
  return ("/" .. path):sub(-21) == "/.meowkit.config.json" and RULES.settings or nil
end

---@param event mewkit.Event
---@param place mewkit.Place
---@param kind "write"|"modify"|"delete"
---@return self_protection.Rule?
local function rule_for(event, place, kind)
  local file, root = place.file:lower(), event.project_root:lower() .. "/"
  if place.checkout then
    return project_rule(place.path:lower(), kind)
  elseif file:sub(1, #root) == root then
    return project_rule(file:sub(#root + 1), kind)
  elseif kind == "delete" and root:find(file:gsub("/$", "") .. "/", 1, true) == 1 then
    return RULES.state
  end
  local home = (mewkit.env.get("HOME") or mewkit.env.get("USERPROFILE") or "~"):lower():gsub("\\", "/") .. "/"
  local in_home = file:sub(1, #home) == home and file:sub(#home + 1)
  return in_home and (among(HOST_SETTINGS, in_home) or among(HOST_DIRECTORIES, in_home)) and RULES.settings or nil
end

---The first objection of each kind stands.
---@param verdict mewkit.Verdict
---@param decision "block"|"ask"
---@param message string
local function object(verdict, decision, message)
  if decision == "block" then
    verdict.block = verdict.block or PREFIX .. message
  else
    verdict.ask = verdict.ask or PREFIX .. message
  end
end

---@param verdict mewkit.Verdict
---@param rule? self_protection.Rule
---@param path string
local function apply(verdict, rule, path)
  if rule then
    object(verdict, rule.decision, rule.message:format(mewkit.text.one_line(path, 200)))
  end
end

---@param verdict mewkit.Verdict
---@param event mewkit.Event
---@param edit mewkit.Edit
local function judge_edit(verdict, event, edit)
  local places = { edit }
  -- Deleting a link leaves its target alone, but the directories on the way to it still count.
  local directory, name = edit.file:match("^(.*/)(.*)$")
  local real = edit.kind == "delete" and (mewkit.fs.realpath(directory) .. "/" .. name) or mewkit.fs.realpath(edit.file)
  places[2] = real ~= edit.file and mewkit.fs.locate(real) or nil
  for _, place in ipairs(places) do
    apply(verdict, rule_for(event, place, edit.kind), place.path)
    if place.checkout and place.path:lower():find("^tasks/plans/") and approval_block.is_forged(event, edit) then
      object(verdict, "block", APPROVAL)
    end
  end
end

---@param text string
---@return boolean
local function has_typed_command(text)
  return (text:find("##%a") or text:find("\\u0023", 1, true)) ~= nil
end

---Whether what a hook command is fed has, or may have, a `##` command in it.
---@param command mewkit.Command
---@param line string
---@param script mewkit.Script
---@return boolean
local function feeds_typed_command(command, line, script)
  if has_typed_command(command.stdin or line) then
    return true
  elseif command.stdin and not command.stdin:find("[$`]") then
    return false
  end
  local seen = false
  for _, file in ipairs(script.reads) do
    local content = mewkit.fs.read(file)
    if content and has_typed_command(content) then
      return true
    end
    seen = seen or content ~= nil
  end
  return not seen and (line:find("UserPromptSubmit", 1, true) or line:find("BeforeAgent", 1, true)) ~= nil
end

---@param verdict mewkit.Verdict
---@param command mewkit.Command
---@param line string
---@param script mewkit.Script
local function judge_mewkit(verdict, command, line, script)
  local words, last = {}, command.args[#command.args]
  for _, arg in ipairs(command.args) do
    words[#words + 1] = not arg:find("^%-") and arg or nil
  end
  local first, both = words[1] or "", (words[1] or "") .. " " .. (words[2] or "")
  if last == "--help" or last == "-h" then
    return
  elseif both == "plan approve" or both == "wiki approve" then
    object(verdict, "block", ONLY_A_PERSON:format(both, first == "plan" and ", or to type `##approve`" or ""))
  elseif first == "init" or first == "uninstall" then
    object(verdict, "block", ONLY_A_PERSON:format(first, ""))
  elseif (first == "run" or first == "guard") and feeds_typed_command(command, line, script) then
    object(verdict, "block", TYPED:format("a hook command"))
  elseif both == "handlers eject" or both == "handlers new" then
    apply(verdict, RULES.settings, ".claude/hooks")
  elseif first == "migrate" and not among(" " .. table.concat(command.args, " ") .. " ", "--dry-run") then
    apply(verdict, RULES.settings, "What `mewkit migrate` writes")
  end
end

---@param command mewkit.Command
---@return boolean
local function prompts_with_typed_command(command)
  for _, text in ipairs({ command.stdin or "", table.unpack(command.args) }) do
    if text:find("^%s*##%a") or text:find("^%-[%w-]*=?%s*##%a") or text:find('^{.*"##%a') then
      return true
    end
  end
  return false
end

---`git clean -x` and `git stash --all` take ignored files, and some that we protect are ignored.
---@param verdict mewkit.Verdict
---@param event mewkit.Event
---@param command mewkit.Command
local function judge_sweep(verdict, event, command)
  for path, rule in pairs({ [".meowkit/state"] = RULES.swept, [".claude/settings.local.json"] = RULES.settings }) do
    if require("lib.git-sweep")(command, event.project_root .. "/" .. path) then
      apply(verdict, rule, path)
    end
  end
end

---Text that could not be followed is judged by the names in it.
---@param verdict mewkit.Verdict
---@param text string
local function judge_unclear(verdict, text)
  text = text:lower()
  for _, start in ipairs({ ".meowkit", ".claude/", ".codex/", ".gemini/", "tasks/wikis/" }) do
    local at, count = text:find(start, 1, true), 0
    while at and count < MOST_NAMES do
      local path = text:sub(at, at + 300):match("^[%w_./${}*-]*")
      apply(verdict, project_rule(path:gsub("/$", ""), "write"), path)
      at, count = text:find(start, at + #path, true), count + 1
    end
  end
  -- A plain search comes first, since a pattern is slow on megabytes.
  local command = text:find(" approve", 1, true)
      and (text:match("%f[%w]plan approve%f[%W]") or text:match("%f[%w]wiki approve%f[%W]"))
    or text:find("mewkit", 1, true)
      and (text:match("mewkit[\"')}]* +(init)%f[%W]") or text:match("mewkit[\"')}]* +(uninstall)"))
  if command then
    object(verdict, "block", ONLY_A_PERSON:format(command, ""))
  elseif text:find("tasks/plans/", 1, true) and approval_block.is_mentioned(text) then
    object(verdict, "block", APPROVAL)
  end
end

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  local verdict = {}
  for _, edit in ipairs(event.edits) do
    judge_edit(verdict, event, edit)
  end
  if not event.command then
    return verdict
  end
  local script = mewkit.shell.parse(event.command)
  for _, command in ipairs(script.commands) do
    local program = command.program:lower()
    local stamper = program == "approval-receipt.sh" or (command.args[1] or ""):find("approval%-receipt%.sh$")
    if program == "mewkit" then
      judge_mewkit(verdict, command, event.command, script)
    elseif command.git and among("clean stash", command.git.subcommand) then
      judge_sweep(verdict, event, command)
    elseif among(HOST_PROGRAMS, program) and prompts_with_typed_command(command) then
      object(verdict, "block", TYPED:format("another agent"))
    elseif stamper and (command.args[1] == "stamp" or command.args[2] == "stamp") then
      object(verdict, "block", APPROVAL)
    end
  end
  for _, text in ipairs(script.unclear) do
    judge_unclear(verdict, text)
  end
  return verdict
end
