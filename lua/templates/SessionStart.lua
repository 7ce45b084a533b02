-- Runs when a session starts, resumes or is compacted. The text that it returns goes to the model.
local mewkit = require("mewkit")

---@return mewkit.Verdict|string|nil
return function()
  if mewkit.fs.exists("CONTRIBUTING.md") then
    return "Read CONTRIBUTING.md before you change anything."
  end
end
