-- Use the package manager that the nearest lock file belongs to.
local mewkit = require("mewkit")

local LOCK_FILES = { npm = "package-lock.json", pnpm = "pnpm-lock.yaml", yarn = "yarn.lock", bun = "bun.lock" }
local HARMLESS = { ["--version"] = true, ["-v"] = true, view = true, info = true, help = true }

---@param directory string
---@param wanted string
---@return string?
local function manager_of(directory, wanted)
  local found
  for manager, lock in pairs(LOCK_FILES) do
    found = found ~= wanted and mewkit.fs.exists(directory .. "/" .. lock) and manager or found
  end
  local parent = directory:match("^(.+)/")
  return found or parent and manager_of(parent, wanted)
end

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  for _, command in ipairs(event.commands) do
    if LOCK_FILES[command.program] and not HARMLESS[command.args[1]] then
      local manager = manager_of(command.cwd, command.program)
      if manager and manager ~= command.program then
        return { block = ("This project uses %s, not %s."):format(manager, command.program) }
      end
    end
  end
end
