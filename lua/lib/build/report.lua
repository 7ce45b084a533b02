-- Chooses the errors that the agent is told of, and words them.
local blame = require("lib.build.blame")
local mewkit = require("mewkit")

local M = {}

local MOST_SHOWN = 15
local FIRST_FEW = 3
local LONGEST_MESSAGE = 400

---@param count integer
---@param noun string
---@return string
local function counted(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
end

---With no earlier check to compare, the errors that the edit explains; failing those, the first few.
---@param job build.Job
---@param new build.Error[]
---@param has_baseline boolean
---@return build.Error[] caused
---@return build.Error[] doubtful
function M.choose(job, new, has_baseline)
  local ranks, caused, doubtful = blame.sort(job, new), {}, {}
  for _, found in ipairs(new) do
    if has_baseline or ranks[found] <= blame.USES_ITS_NAMES then
      caused[#caused + 1] = found
    elseif #doubtful < FIRST_FEW and (ranks[found] == blame.MENTIONS_IT or not caused[1]) then
      doubtful[#doubtful + 1] = found
    end
  end
  return caused, doubtful
end

---@param found build.Error
---@param job build.Job
---@param event mewkit.Event
---@return string
local function line_of(found, job, event)
  local is_in_worktree = found.path and job.checkout ~= event.project_root and not found.path:find("^/")
  local place = found.path
    and table.concat(
      { is_in_worktree and job.checkout .. "/" .. found.path or found.path, found.line, found.line and found.column },
      ":"
    )
  local text = (place and place .. ": " or "") .. mewkit.scrub(found.message)
  return mewkit.text.one_line(text, LONGEST_MESSAGE + #(place or ""))
end

---@param job build.Job
---@param event mewkit.Event
---@param parts { caused: build.Error[], doubtful: build.Error[], total: integer, has_baseline: boolean }
---@param room integer Bytes for the errors' lines. The first is always shown.
---@return string
function M.section(job, event, parts, room)
  local lines, name = {}, job.checker.name

  ---@param heading string
  ---@param errors build.Error[]
  local function list(heading, errors)
    lines[#lines + 1] = errors[1] and heading or nil
    for index, found in ipairs(errors) do
      local line = line_of(found, job, event)
      room = room - #line
      if index > MOST_SHOWN or (index > 1 and room < 0) then
        lines[#lines + 1] = ("... and %d more"):format(#errors - index + 1)
        break
      end
      lines[#lines + 1] = line
    end
  end

  list(("%s: %s"):format(name, counted(#parts.caused, parts.has_baseline and "new error" or "error")), parts.caused)
  list(name .. ": errors that may be older than this edit", parts.doubtful)
  local rest = parts.total - #parts.caused - #parts.doubtful
  if rest > 0 then
    lines[#lines + 1] = ("(%s not shown)"):format(counted(rest, parts.has_baseline and "older error" or "other error"))
  end
  return table.concat(lines, "\n")
end

return M
