-- Formats what the agent wrote, and tells it when its picture of the file is out of date.
local mewkit = require("mewkit")

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  local changed = {}
  for _, edit in ipairs(event.edits) do
    local before = mewkit.fs.hash(edit.file)
    if before and mewkit.process.run({ "prettier", "--write", edit.file }) and mewkit.fs.hash(edit.file) ~= before then
      changed[#changed + 1] = edit.path
    end
  end
  return #changed > 0 and "Reformatted, so read before editing again: " .. table.concat(changed, ", ") or nil
end
