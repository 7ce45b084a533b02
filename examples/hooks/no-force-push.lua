-- No force push, however it is spelled. The parser sees through wrappers, `bash -c`, `git -C` and joined flags.

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  for _, command in ipairs(event.commands) do
    local git = command.git
    if git and git.subcommand == "push" then
      local forced = git.flags.f or git.flags.force or (" " .. table.concat(git.operands, " ")):find(" +", 1, true)
      for flag in pairs(git.flags) do
        forced = forced or ("mirror"):find(flag, 1, true) == 1 -- git takes the start of an option for the whole
      end
      if forced then
        return { block = "Do not force push. Use --force-with-lease, or ask the user." }
      end
    end
  end
end
