-- Keeps the records that pre-completion-check and pre-ship read: what was edited, and which checks passed or failed.
local aside = require("lib.checks.aside")
local background = require("lib.checks.background")
local call = require("lib.checks.call")
local content = require("lib.checks.content")
local records = require("lib.checks.record")
local stashes = require("lib.checks.stashes")
local track = require("lib.checks.track")

---@param event mewkit.Event
local function after_call(event)
  local steps, task = call.steps(event), event.tasks[1]
  for at, step in ipairs(steps) do
    if step.command and step.command.git then
      aside.follow(steps, at, event)
      if step.command.git.subcommand == "stash" then
        stashes.follow(step, event)
      end
    end
    if step.kind and task then
      background.note_start(task, event, content.edits())
    elseif step.kind then
      track.run(steps, at, event, content.edits())
    elseif step.moves_tree == "away" then
      records.stash(step.command.git.cwd)
    elseif step.moves_tree == "back" then
      records.unstash(step.command.git.cwd)
    elseif step.only_formats then
      track.formatting(step.edits)
    elseif not step.moves_tree then
      track.edits(step.edits)
    end
  end
end

---@param event mewkit.Event
local function between_calls(event)
  for _, task in ipairs(event.tasks) do
    local ended, edit_count = background.take_ended(task, event)
    local steps = ended and call.steps(ended) or {}
    for at, step in ipairs(steps) do
      if ended and edit_count and step.kind and not step.is_void then
        track.run(steps, at, ended, edit_count)
      end
    end
  end
  if event.edits[1] then
    track.late_edits(call.late_edits(event))
  end
end

---@param event mewkit.Event
return function(event)
  if event.tool then
    after_call(event)
  else
    between_calls(event)
  end
end
