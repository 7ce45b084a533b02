-- Runs before each shell command. Return nothing to let it through, or { block = "why" } to refuse it.

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  for _, command in ipairs(event.commands) do
    if command.program == "npm" and command.args[1] == "publish" then
      return { block = "Releases are published by CI." }
    end
  end
end
