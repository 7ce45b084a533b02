-- A committed migration may have run somewhere, so it never changes. A new one can be edited until then.
local mewkit = require("mewkit")

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  for _, edit in ipairs(event.edits) do
    -- A check compares with a commit, which may be older than the last.
    local is_committed = edit.kind ~= "write"
    if event.stage ~= "check" then
      is_committed = mewkit.git.read({ "cat-file", "-e", "HEAD:" .. edit.path }) ~= nil
    end
    if is_committed then
      return { block = edit.path .. " is already committed. Add a new migration instead.", path = edit.path }
    end
  end
end
