-- Use the package manager that the lock file belongs to.
local mewkit = require("mewkit")

local LOCK_FILES = { npm = "package-lock.json", pnpm = "pnpm-lock.yaml", yarn = "yarn.lock", bun = "bun.lock" }

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  for _, command in ipairs(mewkit.shell.parse(event.command).commands) do
    local its_lock = LOCK_FILES[command.program]
    if its_lock and not mewkit.fs.exists(its_lock) then
      for manager, lock in pairs(LOCK_FILES) do
        if mewkit.fs.exists(lock) then
          return { block = ("This project uses %s, not %s."):format(manager, command.program) }
        end
      end
    end
  end
end
