-- Runs when a prompt is sent. `event.prompt` is nil unless a person typed it.

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  if event.prompt and event.prompt:lower():find("deploy", 1, true) then
    return { context = "Confirm the target environment with the user before you deploy." }
  end
end
