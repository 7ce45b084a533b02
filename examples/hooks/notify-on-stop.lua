-- A desktop notification when the agent ends its turn. Its entry is `async`, so the turn does not wait for it.
local mewkit = require("mewkit")

-- The text is an argument, never part of the script.
local APPLE_SCRIPT = "on run argv\ndisplay notification (item 1 of argv)\nend run"

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  if event.background_agents == 0 then
    local message = ("%s has finished in %s"):format(event.host, event.root:match("[^/]*$"))
    if not mewkit.process.run({ "notify-send", "--", message }) then
      mewkit.process.run({ "osascript", "-e", APPLE_SCRIPT, message })
    end
  end
end
