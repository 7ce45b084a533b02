-- A commit's subject is `type(scope): summary`.
local mewkit = require("mewkit")

local SUBJECT = [[^(feat|fix|docs|test|refactor|perf|build|ci|chore|revert)(\([^)]+\))?!?: \S]]

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  for _, command in ipairs(event.commands) do
    local git = command.git
    local message = git and git.subcommand == "commit" and (git.flags.m or git.flags.message or command.stdin)
    -- A message that the shell has yet to work out cannot be judged.
    if type(message) == "string" and not message:find("^%$") and not mewkit.regex.test(SUBJECT, message) then
      return { block = "Write the subject as `type(scope): summary`, such as `fix(cart): round totals`." }
    end
  end
end
