-- What `~` stands for. On Windows, only Git Bash sets HOME.
local mewkit = require("mewkit")

---@return string? directory With forward slashes.
return function()
  local home = mewkit.env.get("HOME") or mewkit.env.get("USERPROFILE")
  return home and mewkit.path.absolute(home)
end
