-- The findings in what an edit wrote.
local findings = require("lib.unsafe.findings")
local mewkit = require("mewkit")
local rules = require("lib.unsafe.rules")

local M = {}

-- A statement that a new line belongs to may begin this far above it, or end this far below.
local LINES_ABOVE, LINES_BELOW = 30, 3

---@class write.Report
---@field findings write.Finding[]
---@field place string What the line numbers count in.

---@param path string
---@return boolean
local function is_dotenv(path)
  local suffix = mewkit.path.name(path):match("^%.env(%.?[%w.]*)$")
  return suffix ~= nil and not (suffix:find("example") or suffix:find("sample") or suffix:find("template"))
end

---@param edit mewkit.Edit
---@param text string
---@param chosen write.Rule[]
---@return write.Finding[]
local function inspect(edit, text, chosen)
  local language = rules.language(edit.path)
  local suspected, secrets = rules.suspected(chosen, edit.path, text), mewkit.secrets(text)
  if #suspected + #secrets == 0 or is_dotenv(edit.path) then
    return {}
  end
  return findings.find(edit, { text = text, language = language }, suspected, secrets)
end

---The new lines, with those around them.
---@param edit mewkit.Edit
---@return string
local function surroundings(edit)
  local content, pieces, line, at = assert(edit.content), {}, 1, 1
  local function go_to(wanted)
    while line < wanted and at <= #content do
      line, at = line + 1, (content:find("\n", at, true) or #content) + 1
    end
    return at
  end
  for _, added in ipairs(edit.added_lines) do
    local first = go_to(added.number - LINES_ABOVE)
    pieces[#pieces + 1] = content:sub(first, go_to(added.number + LINES_BELOW + 1) - 1)
  end
  return table.concat(pieces)
end

---Whether a new file is one that the same call removed elsewhere.
---@param event mewkit.Event
---@param edit mewkit.Edit
---@return boolean
local function is_moved(event, edit)
  for _, other in ipairs(edit.original and {} or event.edits) do
    if other.kind == "delete" and other.original == edit.content then
      return true
    end
  end
  return false
end

---The findings that an edit brought about. The whole file shows what is a comment, and where a statement begins.
---@param event mewkit.Event
---@param edit mewkit.Edit
---@param chosen write.Rule[]
---@return write.Report?
function M.in_edit(event, edit, chosen)
  if edit.added_lines then
    if edit.original then
      -- Most edits end here, without a look at the rest of the file.
      local near = surroundings(edit)
      chosen = rules.suspected(chosen, edit.path, near)
      if not chosen[1] and not mewkit.secrets(near)[1] then
        return nil
      end
    end
    local found = inspect(edit, edit.content, chosen)
    if found[1] and not is_moved(event, edit) then
      return { findings = findings.gained(found, inspect(edit, edit.original or "", chosen), edit), place = edit.path }
    end
  elseif edit.added and edit.content then
    return { findings = findings.claimed(inspect(edit, edit.content, chosen), edit), place = edit.path }
  elseif edit.added and event.tool.status ~= "failed" then
    local place = edit.kind == "write" and edit.path or "the text added to " .. edit.path
    return { findings = findings.claimed(inspect(edit, edit.added, chosen), edit), place = place }
  end
end

return M
