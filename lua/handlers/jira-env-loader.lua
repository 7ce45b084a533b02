-- Tells the agent whether the variables of MeowKit's Jira skills are all set. It never shows a value.
local mewkit = require("mewkit")

local VARIABLES = { "MEOW_JIRA_API_TOKEN", "MEOW_JIRA_EMAIL", "MEOW_JIRA_SITE_URL" }

---@return string?
return function()
  local missing = {}
  for _, name in ipairs(VARIABLES) do
    if not mewkit.env.get(name) then
      table.insert(missing, ("[mk:jira] %s missing"):format(name))
    end
  end
  -- With none of them, the project does not use Jira.
  if #missing < #VARIABLES then
    return #missing == 0 and "[mk:jira] env OK" or table.concat(missing, "\n")
  end
end
