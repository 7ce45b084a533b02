-- Which of the errors that a job's first run found were there before the session's first edit.
local cache_of = require("lib.build.cache")
local mewkit = require("mewkit")
local run = require("lib.build.run")

local MOST_ERRORS = 20
local GRAMMAR = [[(?i)syntax|pars(e|ing) error|delimiter|unterminated|expected (one of|item|expression)|\bTS1\d{3}\b]]

---Runs a parser over the file as it was.
---@param job build.Job
---@param seconds number
---@return build.Error[]? errors nil when that cannot be done.
local function parsed_as_it_was(job, seconds)
  local edit = job.edits[#job.edits]
  if not (job.checker.quick and job.file and edit.original and seconds > 0) then
    return nil
  end
  local file = ("%s/%s-%s"):format(cache_of(job), mewkit.text.hash(job.file):sub(1, 12), mewkit.path.name(job.file))
  local copy = { file = file, copy = file, text = edit.original, stdin = job.stdin and edit.original }
  setmetatable(copy, { __index = job })
  local outcome = mewkit.fs.write(file, edit.original) and job.argv[1] and run.now(copy, seconds) or nil
  local errors = (outcome or job.checker.check) and run.errors(copy, outcome)
  mewkit.fs.remove(file)
  for _, found in ipairs(errors or {}) do
    found.path = found.path and edit.path
  end
  return errors
end

---@param text string
---@return string marks The brackets, quotes and comment marks that it leaves open, or closes.
local function unpaired(text)
  local marks, before = text:gsub("/%*", "\1"):gsub("%*/", "\2"):gsub('[^][(){}"`\1\2]', ""), nil
  while marks ~= before do
    marks, before = mewkit.regex.replace([=[\(\)|\[\]|\{\}|""|``|\x01\x02]=], marks, ""), marks
  end
  return marks
end

---A compiler cannot be run on the old text. But an edit that pairs its brackets as before breaks no grammar far away.
---@param job build.Job
---@param found build.Error
---@return boolean
local function is_out_of_reach(job, found)
  local near = {}
  for line in (mewkit.fs.read(mewkit.path.join(job.checkout, found.path)) or ""):gmatch("([^\n]*)\n?") do
    table.insert(near, line:match("%S[^\r]*") or "")
  end
  local before, after = found.line - 1, found.line + 1
  while near[before] == "" do
    before = before - 1
  end
  for _, edit in ipairs(job.edits) do
    if edit.path == found.path then
      -- Where lines only went is not known.
      if (edit.added or "") == "" or not edit.removed or unpaired(edit.added) ~= unpaired(edit.removed) then
        return false
      end
      for line in edit.added:gmatch("%S[^\r\n]*") do
        if line == near[before] or line == near[found.line] or line == near[after] then
          return false
        end
      end
    end
  end
  return true
end

---@param job build.Job
---@param errors build.Error[] Those that were put down to the edit.
---@param seconds number The most that it may take.
---@return build.Error[] old
return function(job, errors, seconds)
  local old = parsed_as_it_was(job, seconds)
  if old then
    return old
  end
  old = {}
  -- A parser's language may pair words, as `if` and `fi`.
  for _, found in ipairs(job.checker.quick and {} or table.move(errors, 1, MOST_ERRORS, 1, {})) do
    local is_of_grammar = found.path and found.line and mewkit.regex.test(GRAMMAR, found.message)
    old[#old + 1] = is_of_grammar and is_out_of_reach(job, found) and found or nil
  end
  return old
end
