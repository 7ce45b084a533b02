-- Asks before a call destroys what nothing can bring back. What a snapshot, git or a build restores passes.
local losses = require("lib.destructive.losses")
local made = require("lib.destructive.made")
local mewkit = require("mewkit")

local QUESTION = "mewkit: this cannot be undone. It would %s. %s Otherwise the user can confirm it, run it themselves, "
  .. "or add the path or command to guards.destructive.allow in .meowkit.config.json."

-- Each kind of loss: what the call would do, and the way out. lib/destructive/programs.lua says which programs do it.
local LOSSES = {
  outside = { "destroy %s, outside the project, where no snapshot reaches", "Move it aside instead." },
  project = { "delete the whole project, with its history and ignored files (%s)", "Name the files that should go." },
  repository = { "delete git's history in %s, which no snapshot holds", "Move it aside instead." },
  memory = { "delete the project's memory in %s", "`mewkit memory prune` removes only what is old." },
  unsaved = { "destroy what no commit or snapshot holds: %s", "Commit that, or move it aside, first." },
  worktree = { "destroy %s, with the worktree that its snapshots belong to", "Commit that first." },
  unset = { "delete from the top of the disk if the variable in %s is empty", "Write the path out." },
  branch = { "overwrite or delete %s on the server, which others build on", "Push a new commit or another branch." },
  ref = { "overwrite or delete a branch or tag on the server (`%s`)", "Use `git push`, from a clone that has it." },
  stash = { "drop stashed work, which no snapshot holds (`%s`)", "Leave the stash, or use `git stash pop`." },
  history = { "erase the commits from which git recovers lost work (`%s`)", "Work on a fresh clone instead." },
  database = { "drop or empty a database (`%s`)", "Use a test database instead." },
  service = { "delete infrastructure, or data that is stored elsewhere (`%s`)", "Show a plan or a dry run first." },
  machine = { "erase a disk, or a part of this machine's setup (`%s`)", "Show the user the command." },
  replacement = { "replace all the scheduled jobs (`%s`)", "Add to them: `(crontab -l; echo JOB) | crontab -`." },
}

---@param event mewkit.Event
---@return mewkit.Verdict|nil
return function(event)
  local loss = losses.first(event)
  for _, edit in ipairs(event.edits) do
    if not edit.checkout then
      made.note(event)
      break
    end
  end
  if loss then
    local would, way_out = table.unpack(LOSSES[loss.kind])
    way_out = loss.script and ("That is in %s. %s"):format(mewkit.text.one_line(loss.script, 200), way_out) or way_out
    return { ask = QUESTION:format(would:format(mewkit.text.one_line(loss.what, 400)), way_out) }
  end
end
