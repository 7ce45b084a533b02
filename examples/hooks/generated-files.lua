-- Generated files are not edited by hand. What only the tree or git shows may be the generator's own work.

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  for _, edit in ipairs(event.stage == "before" and event.edits or {}) do
    local top = (edit.original or ""):sub(1, 400)
    if top:find("@generated", 1, true) or top:find("DO NOT EDIT", 1, true) then
      return { block = edit.path .. " is generated. Change its source and run the generator." }
    end
  end
end
