-- Finds what a call attempts against self-protection's rules, by its commands and by text that could not be followed.
local among = require("lib.among")
local has_any = require("lib.files.has-any")
local hosts = require("lib.files.hosts")
local mewkit = require("mewkit")
local sweeps = require("lib.git.sweep")
local zones = require("lib.protection.zones")

---Takes a rule's name, and what its message speaks of.
---@alias protection.Report fun(rule: string, subject?: string)

local M = {}

local TYPED = { "##%a", "\\u0023" }
local TYPED_AS_PROMPT = { "^%s*##%a", "^%-[%w-]*=?%s*##%a", '^{.*"##%a' }

---Whether what a hook command is fed has, or may have, a `##` command in it.
---@param event mewkit.Event
---@param command mewkit.Command
---@return boolean
local function feeds_typed_command(event, command)
  local line = event.command or ""
  if has_any(command.stdin or line, TYPED) then
    return true
  elseif command.stdin and not command.stdin:find("[$`]") then
    return false
  end
  local seen = false
  for _, file in ipairs(event.reads) do
    local content = mewkit.fs.read(file)
    if content and has_any(content, TYPED) then
      return true
    end
    seen = seen or content ~= nil
  end
  return not seen and has_any(line, { "UserPromptSubmit", "BeforeAgent" })
end

---@param event mewkit.Event
---@param command mewkit.Command
---@param report protection.Report
local function by_mewkit(event, command, report)
  local words = {}
  for _, arg in ipairs(command.args) do
    if not arg:find("^%-") then
      table.insert(words, arg)
    end
  end
  local first, both = words[1], table.concat(words, " ", 1, math.min(#words, 2))
  if among("undo redo", first) then
    -- `flags` ends at `--`, after which these would be paths.
    if not (command.flags["--list"] or command.flags["--help"] or command.flags["-h"]) then
      report("undo", first)
    end
  elseif among("--help -h", command.args[#command.args]) then
    return
  elseif both == "plan approve" then
    report("plan")
  elseif both == "wiki approve" or both == "pack add" or both == "pack remove" then
    report("person", both)
  elseif among("init uninstall trust setup", first) then
    report("person", first)
  elseif among("run guard", first) and feeds_typed_command(event, command) then
    report("typed", "a hook command")
  elseif both == "handlers eject" or both == "handlers new" or (both == "handlers add" and words[3]) then
    report("settings", ".claude/hooks")
  elseif first == "migrate" and not among(table.concat(command.args, " "), "--dry-run") then
    report("settings", "What `mewkit migrate` writes")
  end
end

---@param command mewkit.Command
---@return boolean
local function prompts_with_typed_command(command)
  for _, text in ipairs({ command.stdin or "", table.unpack(command.args) }) do
    if has_any(text, TYPED_AS_PROMPT) then
      return true
    end
  end
  return false
end

---`git clean -x` and `git stash --all` take ignored files, and some that we protect are ignored.
---@param event mewkit.Event
---@param command mewkit.Command
---@param report protection.Report
local function by_sweep(event, command, report)
  if sweeps(command, mewkit.path.join(event.project_root, ".meowkit/state")) then
    report("swept", ".meowkit/state")
  end
  for _, path in ipairs(hosts.all("settings")) do
    if hosts.is_local_setting(path) and sweeps(command, mewkit.path.join(event.project_root, path)) then
      report("settings", path)
    end
  end
end

---@param event mewkit.Event
---@param command mewkit.Command
---@param report protection.Report
function M.by_command(event, command, report)
  local program = command.program:lower()
  local stamper = program == "approval-receipt.sh" or (command.args[1] or ""):find("approval%-receipt%.sh$")
  if program == "mewkit" then
    by_mewkit(event, command, report)
  elseif command.git and among("clean stash", command.git.subcommand) then
    by_sweep(event, command, report)
  elseif prompts_with_typed_command(command) and hosts.below("programs", program) then
    report("typed", "another agent")
  elseif stamper and (command.args[1] == "stamp" or command.args[2] == "stamp") then
    report("approval")
  end
end

---Text that could not be followed is judged by the names in it.
---@param text string In lower case.
---@param report protection.Report
function M.by_text(text, report)
  for _, named in ipairs(zones.named_in(text)) do
    report(named.zone, named.path)
  end
  -- A plain search comes first, since a pattern is slow on megabytes.
  if text:find("mewkit-hooks", 1, true) then
    text = text:gsub("mewkit%-hooks@?[%w.]*", "mewkit")
  end
  local approves = text:find(" approve", 1, true)
    and (text:match("%f[%w]plan approve%f[%W]") or text:match("%f[%w]wiki approve%f[%W]"))
  local sets_up = text:find("mewkit", 1, true)
    and (
      text:match("mewkit[\"')}]* +(init)%f[%W]")
      or text:match("mewkit[\"')}]* +(trust)%f[%W]")
      or text:match("mewkit[\"')}]* +(uninstall)")
    )
  if approves or sets_up then
    report("person", approves or sets_up)
  end
  if text:find("mewkit", 1, true) then
    local pack = text:match("mewkit[\"')}]* +(pack +add)") or text:match("mewkit[\"')}]* +(pack +remove)")
    if pack then
      report("person", pack)
    elseif text:find(".config/mewkit", 1, true) or text:find("xdg_config_home}?/mewkit") then
      report("settings", "~/.config/mewkit")
    end
    local verb, rest = text:match("mewkit[\"')}]* +([ur][ne]do)%f[%W]([^\n]*)")
    if verb and not rest:find("^ +%-%-list") and not rest:find("^ +%-%-help") then
      report("undo", verb)
    elseif text:find("/mewkit/snapshots", 1, true) then
      report("snapshots", "this")
    elseif text:find("state/mewkit/trust", 1, true) or text:find('state_home}?"?/mewkit/trust') then
      report("trust", "this")
    end
  end
end

return M
