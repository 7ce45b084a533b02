-- Clouds and gateways each spell a model's id in their own way. This leads back to the maker's.
local M = {}

-- What may follow a name without making it another model, outermost first.
local SUFFIXES = {
  "%s*%[%w+%]", -- [1m]
  "[@:].*", -- @default, @20250929, :0, :thinking
  "%-v%d",
  "%-latest",
  "%-thinking",
  "%-x?high",
  "%-medium",
  "%-low",
  "%-20%d%d%-?%d%d%-?%d%d",
  "%-%d%d%-20%d%d",
  "%-%d%d%-%d%d",
  "%-00%d",
  "%-preview",
}

---Anthropic writes version 4.5 as `4-5`, after the family since version 4. The others write `4.5`.
---@param name string
---@return string
local function respelled(name)
  name = name:gsub("[%s_]", "-"):gsub("[-.]0$", "")
  if name:find("^claude") then
    return (name:gsub("%.", "-"):gsub("^claude%-([4-9][-%d]*)%-(%a+)$", "claude-%2-%1"))
  end
  return (name:gsub("^(%a+%-%d)%-(%d)%f[%W]", "%1.%2"))
end

---The names that a model may be listed under, the most exact first.
---`us.anthropic.claude-x-4.5-20250929-v1:0` ends at `claude-x-4-5`.
---@param id string
---@return string[]
function M.of(id)
  local name = id:lower():gsub("^.*/", "")
  name = name:match("%f[%a]claude.*") or name:match("%f[%a]gpt.*") or name:match("%f[%a]gemini.*") or name
  local names = { id, name }
  for _, suffix in ipairs(SUFFIXES) do
    local start = name:find(suffix .. "$")
    if start then
      name = name:sub(1, start - 1)
      table.insert(names, name)
    end
  end
  name = respelled(name)
  table.insert(names, name)
  table.insert(names, name .. "-preview")
  return names
end

return M
