-- Orders errors by how surely an edit caused them.
local mewkit = require("mewkit")

local M = {}

-- From surest to least sure.
M.EDITED_LINE, M.EDITED_FILE, M.USES_ITS_NAMES, M.MENTIONS_IT, M.ELSEWHERE = 1, 2, 3, 4, 5

-- What another file could use: functions, types, and variables that are exported or at the top level.
local DECLARATION = [[(?m)(?:\b(?:def|fn|func|function|class|struct|enum|trait|interface|type|mod)\s+(?:\([^)\n]*\)\s*)?]]
  .. [[|^(?:export |pub(?:\(\w+\))? )?(?:const|let|var|static) )(\w+)]]
local SYNTAX = "(?i)syntax|pars(e|ing)|delimiter|unterminated|unexpected|expected (one of|item|expression)"
-- What a move can break is the way from one file to another.
local UNRESOLVED = "(?i)resolve|cannot find|not found|undefined|not defined|has no|module|package|relative import"
-- A file with one of these names, or a glob of them all, is known by its directory.
local ENTRY_FILES = { index = true, mod = true, __init__ = true, ["*"] = true }

---@param job build.Job
---@return table<string, true> names
---@return string[] modules
local function names_in(job)
  local names, modules = {}, {}
  for _, edit in ipairs(job.edits) do
    local before = edit.original or edit.removed
    before = before or mewkit.git.read({ "show", "HEAD:./" .. edit.path }, { cwd = job.checkout })
    local text = (edit.content or mewkit.fs.read(edit.file) or "") .. "\n" .. (before or "")
    for _, found in ipairs(mewkit.regex.find_all(DECLARATION, text)) do
      names[found[1]] = true
    end
    local directory, stem = edit.file:match("([^/]*)/([^/.]*)[^/]*$")
    modules[#modules + 1] = ENTRY_FILES[stem] and directory or stem
  end
  return names, modules
end

---@param text string
---@param modules string[]
---@return boolean
local function mentions(text, modules)
  for _, module in ipairs(modules) do
    if text:find("%f[%w_]" .. module:gsub("%p", "%%%0") .. "%f[^%w_]") then
      return true
    end
  end
  return false
end

---Sorts the errors, surest first, and gives each one's rank.
---@param job build.Job
---@param errors build.Error[]
---@return table<build.Error, integer> ranks
function M.sort(job, errors)
  local added, ranks, positions, importers = {}, {}, {}, {}
  local names, modules
  for _, edit in ipairs(job.edits) do
    added[edit.path] = added[edit.path] or {}
    for line in (edit.added or ""):gmatch("%S[^\r\n]*") do
      added[edit.path][line] = true
    end
  end

  ---@param found build.Error
  ---@return integer
  local function rank(found)
    local source = found.source or ""
    if added[found.path] then
      return added[found.path][source:match("%S[^\r]*")] and M.EDITED_LINE or M.EDITED_FILE
    elseif not found.path then
      return M.MENTIONS_IT
    elseif not names then
      names, modules = names_in(job)
    end
    for word in (source .. " " .. found.message):gmatch("[%w_]+") do
      if names[word] and (#word > 1 or source:find("%f[%w_]" .. word .. "%(")) then
        return M.USES_ITS_NAMES
      end
    end
    if importers[found.path] == nil then
      importers[found.path] = mentions(mewkit.fs.read(job.checkout .. "/" .. found.path) or "", modules)
    end
    if not importers[found.path] then
      return M.ELSEWHERE
    end
    return mentions(source, modules) and M.USES_ITS_NAMES or M.MENTIONS_IT
  end

  for position, found in ipairs(errors) do
    ranks[found], positions[found] = rank(found), position
  end
  table.sort(errors, function(a, b)
    return ranks[a] < ranks[b] or (ranks[a] == ranks[b] and positions[a] < positions[b])
  end)
  return ranks
end

---With no earlier check to compare, an error may be old, unless it is on a new line, is one of syntax, or is about
---a name on a line that changed.
---@param job build.Job
---@param errors build.Error[]
function M.mark_unsure(job, errors)
  -- A checker that needs no project file only parses.
  if #errors == 0 or not job.checker.root or job.stopped_at then
    return
  end
  local ranks, texts, words, declared = M.sort(job, errors), {}, {}, {}
  local has_move = false
  for index, edit in ipairs(job.edits) do
    -- A file that went, or whose change is unknown, can explain anything.
    if (edit.kind == "delete" and not edit.is_move) or (index == 1 and not (edit.added or edit.removed)) then
      return
    end
    has_move = has_move or edit.is_move == true
    texts[index] = (edit.added or "") .. "\n" .. (edit.removed or "")
  end
  local changed = table.concat(texts, "\n")
  for word in changed:gmatch("[%w_]+") do
    words[word] = true
  end
  for _, found in ipairs(mewkit.regex.find_all(DECLARATION, changed)) do
    declared[found[1]] = true
  end
  for _, found in ipairs(errors) do
    local is_sure = ranks[found] == M.EDITED_LINE or mewkit.regex.test(SYNTAX, found.message)
    is_sure = is_sure or (has_move and mewkit.regex.test(UNRESOLVED, found.message))
    for word in found.message:gmatch("[`'\"]([%w_]+)[`'\"]") do
      is_sure = is_sure or words[word]
    end
    for word in (found.source or ""):gmatch("[%w_]+") do
      is_sure = is_sure or declared[word]
    end
    found.is_unsure = not is_sure or nil
  end
end

return M
