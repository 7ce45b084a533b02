-- Says which of the variables for `mewkit jira` and MeowKit's Jira skills are missing. It never shows a value.
local mewkit = require("mewkit")

local VARIABLES = { "MEOW_JIRA_API_TOKEN", "MEOW_JIRA_EMAIL", "MEOW_JIRA_SITE_URL" }

---@return mewkit.Verdict|string
return function()
  local missing, lines = {}, {}
  for _, name in ipairs(VARIABLES) do
    if not mewkit.env.get(name) then
      table.insert(missing, name)
      table.insert(lines, ("[mk:jira] %s missing"):format(name))
    end
  end
  if #missing == 0 then
    return "[mk:jira] env OK"
  end
  return {
    context = table.concat(lines, "\n"),
    notify = ("mewkit: for Jira, also set %s in .claude/.env."):format(table.concat(missing, " and ")),
  }
end
