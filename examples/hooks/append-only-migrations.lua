-- A committed migration may have run somewhere, so it never changes. A new one can be edited until then.
local mewkit = require("mewkit")

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  for _, edit in ipairs(event.edits) do
    if mewkit.git.read({ "cat-file", "-e", "HEAD:" .. edit.path }) then
      return { block = edit.path .. " is already committed. Add a new migration instead." }
    end
  end
end
