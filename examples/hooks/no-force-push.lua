-- No force push, however it is spelled. The parser sees through wrappers, `bash -c`, `git -C` and joined flags.
local mewkit = require("mewkit")

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  for _, command in ipairs(mewkit.shell.parse(event.command).commands) do
    local git = command.git
    if git and git.subcommand == "push" then
      local forced_refspec = (" " .. table.concat(git.operands, " ")):find(" +", 1, true)
      if git.flags.f or git.flags.force or git.flags.mirror or forced_refspec then
        return { block = "Do not force push. Use --force-with-lease, or ask the user." }
      end
    end
  end
end
