-- Runs after each tool call. Return nothing, or { context = "advice" } for the model.

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  for _, edit in ipairs(event.edits) do
    if edit.added and edit.added:find("FIXME", 1, true) then
      return { context = edit.path .. " has a new FIXME: resolve it, or tell the user about it" }
    end
  end
end
