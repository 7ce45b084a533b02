-- Orders errors by how surely an edit caused them.
local mewkit = require("mewkit")

local M = {}

-- From surest to least sure.
M.EDITED_LINE, M.EDITED_FILE, M.USES_ITS_NAMES, M.MENTIONS_IT, M.ELSEWHERE = 1, 2, 3, 4, 5

-- What another file could use: functions, types, and variables that are exported or at the top level.
local DECLARATION = [[(?m)(?:\b(?:def|fn|func|function|class|struct|enum|trait|interface|type|mod)\s+(?:\([^)\n]*\)\s*)?]]
  .. [[|^(?:export |pub(?:\(\w+\))? )?(?:const|let|var|static) )(\w+)]]
-- A file with one of these names, or a glob of them all, is known by its directory.
local ENTRY_FILES = { index = true, mod = true, __init__ = true, ["*"] = true }

---@param job build.Job
---@return table<string, true> names
---@return string[] modules
local function names_in(job)
  local names, modules = {}, {}
  for _, edit in ipairs(job.edits) do
    local text = (mewkit.fs.read(edit.file) or "") .. "\n" .. (edit.removed or "")
    if not edit.removed then
      text = text .. (mewkit.git.read({ "show", "HEAD:./" .. edit.path }, { cwd = job.checkout }) or "")
    end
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
    for line in (edit.removed or ""):gmatch("%S[^\r\n]*") do
      added[edit.path][line] = nil
    end
  end

  ---@param found build.Error
  ---@return integer
  local function rank(found)
    local source = found.source or ""
    if added[found.path] then
      local is_new = added[found.path][source:match("%S[^\r]*")]
      -- An edit tool often replaces only a part of one line.
      local only = next(added[found.path])
      is_new = is_new or (only and not next(added[found.path], only) and source:find(only, 1, true))
      return is_new and M.EDITED_LINE or M.EDITED_FILE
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
    local is_importer = importers[found.path]
    return is_importer and (mentions(source, modules) and M.USES_ITS_NAMES or M.MENTIONS_IT) or M.ELSEWHERE
  end

  for position, found in ipairs(errors) do
    ranks[found], positions[found] = rank(found), position
  end
  table.sort(errors, function(a, b)
    return ranks[a] < ranks[b] or (ranks[a] == ranks[b] and positions[a] < positions[b])
  end)
  return ranks
end

return M
