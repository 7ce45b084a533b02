-- Tells the agent at once of the errors that its edit made. It never blocks. The checkers are in lib/build/checkers.lua.
local mewkit = require("mewkit")

-- The extensions in that table, so that other edits need not load it.
local CHECKED = "rs toml ts tsx mts cts js jsx mjs cjs py pyi go mod rb rake php sh bash lua json jsonc"

---@param event mewkit.Event
---@param options table<string, any>
---@return mewkit.Verdict|string|nil
return function(event, options)
  -- A command that failed may have written its files first; an edit tool has not.
  if not event.edits[1] or not event.tool or (event.tool.status == "failed" and not event.command) then
    return nil
  end
  local among, files, edits = require("lib.among"), require("lib.files"), {}
  for _, edit in ipairs(event.edits) do
    local extension = edit.path:match("%.(%a%w*)$")
    edit = event.command and not extension and require("lib.landed")(edit, event) or edit
    local may_be_directory = event.command
      and not extension
      and (
        edit.kind == "delete" and not files.is_leftover(edit.path)
        or (mewkit.fs.stat(edit.file) or {}).kind == "directory"
      )
    local has_checker = options.checkers or may_be_directory or among(CHECKED, extension)
    local kind = has_checker and files.kind(edit)
    -- A project's own checker may well be for prose.
    local is_wanted = kind and (files.is_code(kind) or (options.checkers and kind == "prose"))
    if is_wanted and not mewkit.glob.match("**/{node_modules/**,*.min.js}", edit.path) then
      edits[#edits + 1] = edit
    end
  end
  if edits[1] and require("lib.models").current(event).density ~= "MINIMAL" then
    return require("lib.build.verify")(event, edits, options)
  end
end
