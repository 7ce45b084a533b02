-- A changed API needs changed docs. State carries what the edits showed to the end of the turn.
local mewkit = require("mewkit")

---@param event mewkit.Event
---@param options table<string, any>
---@return mewkit.Verdict|string|nil
return function(event, options)
  for _, edit in ipairs(event.edits) do
    for kind, globs in pairs(options) do
      if mewkit.glob.match(globs, edit.path) then
        mewkit.state.set("api-needs-docs:" .. kind, edit.path)
      end
    end
  end
  local api = event.name == "Stop" and mewkit.state.get("api-needs-docs:api")
  if api then
    local documented = mewkit.state.get("api-needs-docs:docs")
    mewkit.state.set("api-needs-docs:api", nil)
    mewkit.state.set("api-needs-docs:docs", nil)
    return not documented and { block = api .. " changed, but no docs did. Update them, or say why not." } or nil
  end
end
