-- Runs before each tool call. Return nothing to let the call through, or { block = "why" } to refuse it.

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  for _, edit in ipairs(event.edits) do
    if edit.added and edit.added:find("DO NOT COMMIT", 1, true) then
      return { block = edit.path .. ": take out the DO NOT COMMIT line" }
    end
  end
end
