-- Tells the agent of the errors that its edit made: at once, or with a later event if the checker is slow.
-- The checkers are in lib/build/checkers.lua.
local among = require("lib.among")
local edited_files = require("lib.session.edited-files")
local files = require("lib.files.kind")
local jobs = require("lib.build.jobs")
local mewkit = require("mewkit")
local moves = require("lib.build.moves")
local pending = require("lib.build.pending")
local report = require("lib.build.report")
local verify = require("lib.build.verify")

local NEVER_CHECKED = "**/{node_modules/**,*.min.js}"
local STILL_RUNNING = "mewkit: %s has not finished checking the last edits. The agent will hear of any error later."

---@param edits mewkit.Edit[]
---@return mewkit.Edit[]
local function worth_checking(edits)
  local wanted = {}
  for _, edit in ipairs(edits) do
    local kind = files.kind(edit)
    -- A project's own checker may well be for prose files.
    local is_prose_file = kind == "prose" and (mewkit.fs.stat(edit.file) or {}).kind == "file"
    if (files.is_code(kind) or is_prose_file) and not mewkit.glob.match(NEVER_CHECKED, edit.path) then
      table.insert(wanted, edit)
    end
  end
  return wanted
end

---The call's edits, and the session's earlier ones if a stash may have brought them back, broken or in conflict.
---@param event mewkit.Event
---@return mewkit.Edit[]
local function edits_of(event)
  for _, command in ipairs(event.commands) do
    if command.git and command.git.subcommand == "stash" and among("pop apply", command.git.operands[1]) then
      local edits = table.move(event.edits, 1, #event.edits, 1, {})
      for _, own in ipairs(edited_files.all()) do
        local file = mewkit.path.join(own.checkout, own.path)
        edits[#edits + 1] = { path = own.path, file = file, checkout = own.checkout, kind = "modify" }
      end
      return edits
    end
  end
  return event.edits
end

---@param event mewkit.Event
---@param options table<string, any>
---@return mewkit.Verdict|string|nil
return function(event, options)
  local mode = mewkit.config.setting("MEOWKIT_AUTOBUILD_MODE")
  if mode == "MINIMAL" then
    return nil
  end
  local edits = event.name == "PostToolUse" and moves.follow(event, worth_checking(edits_of(event))) or {}
  local planned = edits[1] and jobs.plan(event, edits, options.checkers) or {}
  if not (planned[1] or pending.has_any()) then
    return nil
  end
  local is_stop = event.name == "Stop"
  local round = verify.round(event, options, is_stop)
  verify.check(round, planned, event.agent_id)
  verify.collect(round)

  local text, has_errors = report.of(round.results, event, pending.take_notes(event.agent_id))
  -- After a stop there is no later event, so an error that nobody has heard of sends the agent back, once.
  if is_stop and has_errors then
    return { [mode == "LEAN" and "notify" or "block"] = text }
  end
  local running = is_stop and event.background_agents == 0 and select(2, next(pending.all()))
  return { context = text, notify = running and STILL_RUNNING:format(running.checker) }
end
