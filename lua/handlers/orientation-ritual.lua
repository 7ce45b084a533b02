-- Tells a starting session where the last one left off.
local checkpoint = require("lib.checkpoint")
local files = require("lib.files")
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
  local unstopped = mewkit.project_state.get(checkpoint.UNSTOPPED)
  local unfinished = latest.type == "auto" or (unstopped ~= nil and unstopped == latest.session_id)

  local saved = as_text(latest.created_at) or "at an unknown time"
  local lines =
    { ("Latest checkpoint: #%d, saved %s%s."):format(latest.sequence, saved, branch and " on branch " .. branch or "") }
  lines[#lines + 1] = #edited > 0 and ("That session edited: %s."):format(files.listed(edited, 15)) or nil
  lines[#lines + 1] = plan and ("Its plan: %s."):format(plan)
  lines[#lines + 1] = unfinished and "It ended without a Stop, or is still running, so its work may be unfinished."
    or nil
  lines[#lines + 1] = head_line(as_text(environment.last_commit_hash))
  return table.concat(lines, "\n")
end
