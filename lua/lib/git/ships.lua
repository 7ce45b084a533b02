-- Whether a git command commits or pushes.

---@param call mewkit.GitCall
---@return boolean
return function(call)
  local flags = call.flags
  if flags["dry-run"] or flags.help or flags.h then
    return false
  end
  return call.subcommand == "commit"
    or (call.subcommand == "merge" and flags.continue ~= nil)
    or (call.subcommand == "push" and not (flags.n or flags.delete or flags.d))
end
