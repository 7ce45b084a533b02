-- Chooses the errors that the agent is told of, and words them.
local blame = require("lib.build.blame")
local mewkit = require("mewkit")

local M = {}

local REPORT = "@@BUILD_VERIFY_ERROR@@\nfile: %s\n%s\n@@END_BUILD_VERIFY@@"
-- After an attempt at a fix, silence would read as success.
local STANDING = "%s: nothing new, but it still finds %d of the errors reported earlier."
local ROOM = 5000
local MOST_NOTES = 5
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
  if #new == 0 then
    return {}, {}
  end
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
  local place = found.path
  if place and job.checkout ~= event.project_root then
    place = mewkit.path.join(job.checkout, place)
  end
  if place and found.line then
    place = table.concat({ place, found.line, found.column }, ":")
  end
  local text = (place and place .. ": " or "") .. mewkit.scrub(found.message)
  return mewkit.text.one_line(text, LONGEST_MESSAGE + #(place or ""))
end

---@param job build.Job
---@param event mewkit.Event
---@param parts { caused: build.Error[], doubtful: build.Error[], total: integer, has_baseline: boolean }
---@param room integer Bytes for the errors' lines. The first is always shown.
---@return string
local function section(job, event, parts, room)
  local lines, name = {}, job.checker.name

  ---@param heading string
  ---@param errors build.Error[]
  local function list(heading, errors)
    if #errors > 0 then
      table.insert(lines, heading)
    end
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

---@param job build.Job
---@param problem string
---@param edit? mewkit.Edit The job's first by default.
---@return string? note nil when the session has heard it before.
local function not_checked(job, problem, edit)
  local key = "not-checked:" .. mewkit.text.hash(job.checker.name .. problem:gsub("[%d.]+", "")):sub(1, 12)
  if mewkit.state.get(key) or not mewkit.state.set(key, true) then
    return nil
  end
  local cause = mewkit.text.one_line(mewkit.scrub(problem), 200):gsub("%.$", "")
  return ("%s was not checked by %s: %s. This is said once, so silence is not a pass."):format(
    mewkit.text.one_line((edit or job.edits[1]).path, 200),
    job.checker.name,
    cause
  )
end

---@param results build.Result[]
---@param event mewkit.Event
---@param earlier_notes? string
---@return string text
---@return boolean has_errors Whether it tells of any that an edit caused.
function M.of(results, event, earlier_notes)
  local sections, notes, room, unshown = {}, { earlier_notes }, ROOM, 0
  local first_file, has_errors = nil, false
  for _, result in ipairs(results) do
    local job = result.job
    has_errors = has_errors or (result.found ~= nil and #result.found.caused > 0)
    if result.problem then
      notes[#notes + 1] = not_checked(job, result.problem)
    elseif result.found and room > 0 then
      table.insert(sections, section(job, event, result.found, room))
      room = room - #sections[#sections]
      first_file = first_file or job.edits[1].path
    elseif result.found then
      unshown = unshown + 1
    elseif #notes < MOST_NOTES and result.standing > 0 then
      table.insert(notes, STANDING:format(job.checker.name, result.standing))
    end
    if #notes < MOST_NOTES and result.left_out then
      notes[#notes + 1] = not_checked(job, result.left_out.cause, result.left_out.edit)
    end
  end
  if unshown > 0 then
    table.insert(sections, ("... and errors from %d more checks"):format(unshown))
  end
  if first_file then
    table.insert(notes, 1, REPORT:format(mewkit.text.one_line(first_file, 200), table.concat(sections, "\n\n")))
  end
  return table.concat(notes, "\n"), has_errors
end

return M
