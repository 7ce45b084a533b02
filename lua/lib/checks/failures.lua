-- The checks whose latest run in this session failed.
local mewkit = require("mewkit")
local check_parts = require("lib.checks.parts")
local reach = require("lib.checks.reach")
local scratch = require("lib.checks.scratch")
local symptoms = require("lib.checks.symptoms")
local without_wrong_paths = require("lib.checks.wrong-paths")

local M = {}

local KEY = "failed-checks"
local WITHOUT_EDITS = "failed-without-edits"
local MOST_FAILURES = 10
local LONGEST_COMMAND = 500

---@class (exact) checks.Failure: checks.Scope
---@field command string As it can be typed again in `cwd`.
---@field cwd string
---@field id string Names the very command. Its pass clears the failure, however the project has changed.
---@field parts checks.Part[] What has not passed since.
---@field inner_parts checks.Part[] The same, by the runners inside a script.
---@field files string[] Those that it names. It goes when one of them does.
---@field edit integer How many edits came before it. With none, it was failing already.
---@field excuse? "files"|"lines"|"same" It failed only on those that the session left alone, or in the same way without its edits. `edit` is then 0.
---@field symptoms? checks.Symptoms Those of its latest run.
---@field raised? table<string, true> Where one that was failing already has been brought up.

---@return checks.Failure[]
function M.get()
  return mewkit.state.get(KEY) or {}
end

---@param apply fun(failures: checks.Failure[]): checks.Failure[]
---@return boolean saved
function M.change(apply)
  local _, problem = mewkit.state.update(KEY, function(failures)
    failures = apply(failures or {})
    return failures[1] and failures
  end)
  return problem == nil
end

---@param failure checks.Failure
---@param run checks.Failure
---@return boolean
local function is_inside(failure, run)
  return failure.checkout == run.checkout
    and not (reach.without(failure.parts, run.parts)[1] and reach.without(failure.inner_parts, run.inner_parts)[1])
end

---@param command mewkit.Command
---@return mewkit.Command
local function without_secrets(command)
  local line, args = table.concat(command.args, " "), {}
  local scrubbed = mewkit.scrub(line)
  for word in scrubbed:gmatch("%S+") do
    table.insert(args, word)
  end
  return scrubbed == line and command or setmetatable({ args = args }, { __index = command })
end

---@param command mewkit.Command
---@return string
local function id_of(command)
  local words = { command.cwd, command.program, table.concat(command.args, "\0") }
  for name, value in pairs(command.env) do
    table.insert(words, name .. "=" .. value)
  end
  table.sort(words)
  return mewkit.text.hash(table.concat(words, "\0")):sub(1, 12)
end

---@param command mewkit.Command
---@param scope checks.Scope
---@param typed string
---@param edit_count integer
---@param output string
---@return checks.Failure? failure nil if it ran on nothing that the project has.
function M.of(command, scope, typed, edit_count, output)
  command, typed = without_secrets(command), mewkit.text.cut(mewkit.scrub(typed), LONGEST_COMMAND)
  local files = {}
  for _, arg in ipairs(command.args) do
    local file = mewkit.path.absolute(arg:gsub("::.*", ""), command.cwd)
    files[#files + 1] = (mewkit.fs.stat(file) or {}).kind == "file" and file or nil
  end
  local new = { command = typed, cwd = command.cwd, parts = check_parts.of(command), files = files, edit = edit_count }
  new.checkout, new.directory, new.inner_parts = scope.checkout, scope.directory, check_parts.inside(command)
  new.id = id_of(command)
  -- Cargo names a test file by its target.
  for _, part in ipairs(new.inner_parts) do
    for _, filter in ipairs(part.home and part.filters or {}) do
      local file = part.home .. filter:gsub("^%-%-(%l+) (.*)", "/%1s/%2.rs")
      files[#files + 1] = scratch.was_made(file) and mewkit.fs.exists(file) and file or nil
    end
  end
  -- A wrong path inside a script is the script's fault, so only a runner that was called directly is excused.
  if new.parts[1] and new.inner_parts[1] and new.parts[1].runner == new.inner_parts[1].runner then
    new.parts = without_wrong_paths(new.parts, output, command.cwd, scope.checkout)
    new.inner_parts = without_wrong_paths(new.inner_parts, output, command.cwd, scope.checkout)
    return new.parts[1] and new
  end
  return new
end

---Makes a failure an old one, if a run without the session's edits had all its faults.
---@param failure checks.Failure
---@param runs checks.Failure[]
local function compare(failure, runs)
  for _, run in ipairs(failure.edit > 0 and failure.symptoms and runs or {}) do
    local is_narrower, is_wider = is_inside(failure, run), is_inside(run, failure)
    if (is_narrower or is_wider) and symptoms.add_nothing(failure.symptoms, run.symptoms, is_narrower and is_wider) then
      failure.excuse, failure.edit = "same", 0
    end
  end
end

---A run without the session's edits is no failure of its work, but may show that one is old.
---@param run checks.Failure
function M.note_without_edits(run)
  if run.symptoms then
    mewkit.state.update(WITHOUT_EDITS, function(runs)
      return table.move(runs or {}, 1, MOST_FAILURES - 1, 2, { run })
    end)
    M.change(function(failures)
      for _, failure in ipairs(failures) do
        compare(failure, { run })
      end
      return failures
    end)
  end
end

---@param new checks.Failure
---@return boolean is_new
function M.note(new)
  local is_new = true
  compare(new, mewkit.state.get(WITHOUT_EDITS) or {})
  M.change(function(failures)
    local kept = {}
    for _, failure in ipairs(failures) do
      -- An error in the session's files does not hide behind those elsewhere, and its fix leaves only those.
      local differs = failure.excuse and new.edit > 0 or new.excuse and failure.edit > 0 and is_inside(failure, new)
      if is_inside(new, failure) and not differs then
        -- A narrower run says nothing of the rest, which an edit may have changed.
        if is_inside(failure, new) then
          failure.symptoms = new.symptoms
        elseif new.edit > failure.edit then
          failure.symptoms = nil
        end
        is_new, failure.edit = false, failure.edit > 0 and math.max(failure.edit, new.edit) or 0
        return failures
      end
      kept[#kept + 1] = not is_inside(failure, new) and failure or nil
    end
    table.insert(kept, 1, new)
    return table.move(kept, 1, MOST_FAILURES, 1, {})
  end)
  return is_new
end

---Undoes what passes have cleared of some failures. An excuse that one has found since still holds.
---@param earlier checks.Failure[]
function M.bring_back(earlier)
  M.change(function(failures)
    for _, was in ipairs(earlier) do
      local now
      for _, failure in ipairs(failures) do
        now = failure.id == was.id and failure or now
      end
      if now then
        now.parts, now.inner_parts = was.parts, was.inner_parts
      else
        table.insert(failures, 1, was)
      end
    end
    return table.move(failures, 1, MOST_FAILURES, 1, {})
  end)
end

---@param failures checks.Failure[]
---@return table<string, true> places What they ran on, and every directory above that.
local function places_of(failures)
  local places = {}
  for _, failure in ipairs(failures) do
    for _, part in ipairs(failure.inner_parts) do
      for _, target in ipairs(part.targets) do
        for stop in (target .. "/"):gmatch("()/") do
          places[target:sub(1, stop - 1)] = true
        end
      end
    end
  end
  return places
end

---@param command mewkit.Command One that passed.
---@param scope checks.Scope
---@param edit_count number How many edits came before its start.
---@return fun(failures: checks.Failure[]): checks.Failure[] clear Gives those that are left. It starts no program.
function M.clearing(command, scope, edit_count)
  command = without_secrets(command)
  local id, focus = id_of(command), places_of(M.get())
  local parts, inner_parts = check_parts.of(command, focus), check_parts.inside(command, focus)
  check_parts.join(inner_parts, scope.directory)
  return function(failures)
    local left = {}
    for _, failure in ipairs(failures) do
      if failure.checkout == scope.checkout and failure.edit <= edit_count then
        failure.parts = failure.id == id and {} or reach.without(failure.parts, parts)
        failure.inner_parts = reach.without(failure.inner_parts, inner_parts)
      end
      left[#left + 1] = failure.parts[1] and failure.inner_parts[1] and failure
    end
    return left
  end
end

---Notes that the failures which are older than the session's edits have been brought up.
---@param place checks.Place
---@return boolean saved
function M.raise(place)
  return M.change(function(failures)
    for _, failure in ipairs(failures) do
      if failure.edit == 0 then
        failure.raised = failure.raised or {}
        failure.raised[place] = true
      end
    end
    return failures
  end)
end

---@param failures checks.Failure[]
---@param place checks.Place
---@return checks.Failure[] due All but the old ones that have been brought up there.
function M.due(failures, place)
  local due = {}
  for _, failure in ipairs(failures) do
    due[#due + 1] = not (failure.raised or {})[place] and failure or nil
  end
  return due
end

---@param failures checks.Failure[]
---@param scope? checks.Scope Anywhere by default.
---@return boolean has_new One of them first failed after an edit.
function M.has_new(failures, scope)
  for _, failure in ipairs(failures) do
    if failure.edit > 0 and (not scope or failure.checkout == scope.checkout) then
      return true
    end
  end
  return false
end

return M
