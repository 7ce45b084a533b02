-- Tells a starting session where the last one left off.
local activity = require("lib.session.activity")
local checkpoint = require("lib.session.checkpoint")
local files = require("lib.files.kind")
local mewkit = require("mewkit")

-- A checkpoint is a file that anything may have edited.
---@param value any
---@return table
local function as_table(value)
  return type(value) == "table" and value or {}
end

---@param value any
---@return string?
local function as_text(value)
  return type(value) == "string" and mewkit.text.one_line(value, 200) or nil
end

---@param recorded? string
---@return string?
local function head_line(recorded)
  local head = recorded and (mewkit.git.read({ "rev-parse", "HEAD" }) or ""):match("%x+")
  if not (recorded and head) then
    return nil
  elseif head:sub(1, #recorded) == recorded then
    return ("HEAD is still %s."):format(head:sub(1, 7))
  end
  return ("HEAD has moved since, from %s to %s: check `git log` first."):format(recorded:sub(1, 7), head:sub(1, 7))
end

---@param snapshot? string
---@return string?
local function changes_line(snapshot)
  local changed = {}
  for index, change in ipairs(snapshot and mewkit.snapshot.changed_since(snapshot) or {}) do
    changed[index] = as_text(change.path) .. (change.kind == "delete" and " (deleted)" or "")
  end
  return changed[1] and ("Changed since that checkpoint: %s."):format(files.listed(changed, 15))
end

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  -- After compaction the session has its own summary.
  local latest = event.source ~= "compact" and checkpoint.latest(event)
  if not latest then
    return nil
  end
  local progress, environment = as_table(latest.progress), as_table(latest.environment)
  local branch, plan, edited = as_text(environment.git_branch), as_text(progress.plan_path), {}
  for _, path in ipairs(as_table(progress.edited_files)) do
    edited[#edited + 1] = as_text(path)
  end

  local saved = as_text(latest.created_at) or "at an unknown time"
  local lines =
    { ("Latest checkpoint: #%d, saved %s%s."):format(latest.sequence, saved, branch and " on branch " .. branch or "") }
  if #edited > 0 then
    table.insert(lines, ("That session edited: %s."):format(files.listed(edited, 15)))
  end
  if plan then
    table.insert(lines, ("Its plan: %s."):format(plan))
  end
  if latest.type == "auto" or activity.has_worked_since_stop(latest.session_id) then
    table.insert(lines, "It ended without a Stop, or is still running, so its work may be unfinished.")
  end
  lines[#lines + 1] = changes_line(as_text(latest.snapshot))
  lines[#lines + 1] = head_line(as_text(environment.last_commit_hash))
  return table.concat(lines, "\n")
end
