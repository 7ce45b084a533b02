-- Generated files are read-only: the change belongs in whatever generates them.
local mewkit = require("mewkit")

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  for _, edit in ipairs(event.edits) do
    local top = (mewkit.fs.read(edit.file) or ""):sub(1, 400)
    if top:find("@generated", 1, true) or top:find("DO NOT EDIT", 1, true) then
      return { block = edit.path .. " is generated. Change its source and run the generator." }
    end
  end
end
