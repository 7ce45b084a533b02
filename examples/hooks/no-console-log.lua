-- Use the logger. `event.edits` is the same for an edit tool, a patch and a shell redirect.

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  for _, edit in ipairs(event.edits) do
    if edit.added and edit.added:find("console.log", 1, true) then
      return { block = edit.path .. ": use the logger, not console.log" }
    end
  end
end
