-- No new console.log in source. `event.edits` is the same for an edit tool, a patch, a script and a commit.

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  for _, edit in ipairs(event.edits) do
    if edit.added and edit.added:find("console.log", 1, true) then
      return { block = edit.path .. ": use the logger, not console.log", path = edit.path }
    end
  end
end
