-- Refuses what redaction cannot mend afterwards: an edit that loses or publishes a secret's value, and a command that
-- plainly prints one where the host would show it.
local mewkit = require("mewkit")
local printing = require("lib.privacy.printing")

local LOSES = "@@PRIVACY_BLOCK@@\nThis would write [REDACTED:%s] to %s, which holds the real value: the marker is only "
  .. "what you are shown. Edit the lines around the value, and leave it as it is."
local PUBLISHES = "@@PRIVACY_BLOCK@@\nThis would write the value of %s to %s, which git would take. Read it from the "
  .. "environment or its secret file when the program runs."
local PRINTS = "@@PRIVACY_BLOCK@@\nThis command would print the value of %s, and on this host its output cannot always "
  .. "be redacted. Ask for names only (`grep -l`, `env | cut -d= -f1`), or test for the value with `test -n`."

---The names of the secrets that a file now holds.
---@param content string
---@param finders (fun(text: string): string[])[]
---@return table<string, true>
local function held_in(content, finders)
  local held = {}
  for _, find in ipairs(finders) do
    for _, name in ipairs(find(content)) do
      held[name] = true
    end
  end
  return held
end

---@param edit mewkit.Edit
---@return boolean
local function git_would_take(edit)
  return edit.checkout ~= nil
    and not mewkit.git.is_ignored(edit.file)
    and mewkit.git.read({ "rev-parse", "--git-dir" }, { cwd = edit.checkout }) ~= nil
end

---@param edit mewkit.Edit
---@return string? refusal
local function judge(edit)
  local added = edit.added or ""
  local values = added ~= "" and mewkit.redaction.values_in(added) or {}
  local has_marker = added:find("[REDACTED:", 1, true)
  if #values == 0 and not has_marker then
    return nil
  end
  local content = mewkit.fs.read(edit.file) or ""
  local held = held_in(content, { mewkit.redaction.values_in, mewkit.redaction.formats_in })
  local held_in_parts = held_in(content, { has_marker and mewkit.redaction.parts_in or nil })
  for marker, name in added:gmatch("(%[REDACTED:([%w_.-]+)%])") do
    if (held[name] or held_in_parts[name]) and not content:find(marker, 1, true) then
      return LOSES:format(name, edit.path)
    end
  end
  for _, name in ipairs(values) do
    if not held[name] then
      return git_would_take(edit) and PUBLISHES:format(name, edit.path) or nil
    end
  end
end

---@param event mewkit.Event
---@return mewkit.Verdict?
return function(event)
  for _, edit in ipairs(event.edits) do
    local refusal = judge(edit)
    if refusal then
      return { block = refusal }
    end
  end
  local name = event.command and not mewkit.redaction.reaches_result() and printing.secret(event)
  return name and { block = PRINTS:format(name) } or nil
end
