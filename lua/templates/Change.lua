-- Runs for each change to a file, however it is made. Return nothing to accept it, or { block = "why" }.

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  for _, edit in ipairs(event.edits) do
    if edit.added and edit.added:find("DO NOT COMMIT", 1, true) then
      return { block = edit.path .. ": take out the DO NOT COMMIT line", path = edit.path }
    end
  end
end
