-- Runs a bare `npm install` without the progress and adverts that would cost the agent tokens.

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  if event.command == "npm install" or event.command == "npm ci" then
    return { rewrite = { command = event.command .. " --no-fund --no-audit --loglevel=error" } }
  end
end
