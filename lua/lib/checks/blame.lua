-- Tells which of a line's checks a failure in their shared output belongs to.
local mewkit = require("mewkit")
local summaries = require("lib.checks.summaries")

-- A tool's way of reporting, and the commands that may stand for that tool.
local VOICES = {
  { [[\berror TS\d+]], "tsc|tsgo|type|build|check" },
  { [[\d+ problems? \([1-9]\d* error]], "lint" },
  { [[(?m)^Found \d+ errors? in \d+ files? \(]], "mypy|type" },
  { [[(?m)^Found \d+ errors?\.]], "ruff|biome|lint" },
  { [[could not compile `|test result: FAILED]], "cargo|make|just" },
}
-- npm, pnpm and make name the task that they ran last.
local TASKS = { "\n> %S+@%S* (%S+)", "%*%*%* %[[^%]\n]-([^%s%]]+)%] Error" }

---Those that fit, or all if none does.
---@param suspects checks.Step[]
---@param fits fun(step: checks.Step, words: string): any
---@return checks.Step[]
local function narrow(suspects, fits)
  local kept = {}
  for _, step in ipairs(suspects) do
    local words = (" %s %s "):format(step.command.program, table.concat(step.command.args, " "))
    kept[#kept + 1] = fits(step, words) and step or nil
  end
  return kept[1] and kept or suspects
end

---@param suspects checks.Step[] The checks that are not known to have passed.
---@param output string
---@return checks.Step? culprit nil if the output shows no failure, or not whose it is.
return function(suspects, output)
  local kind = summaries.failure(output)
  if not kind then
    return nil
  end
  for _, voice in ipairs(VOICES) do
    if suspects[2] and mewkit.regex.test(voice[1], output) then
      suspects = narrow(suspects, function(_, words)
        return mewkit.regex.test(voice[2], words)
      end)
    end
  end
  for _, pattern in ipairs(TASKS) do
    local last
    for task in ("\n" .. output):gmatch(pattern) do
      last = task
    end
    suspects = narrow(suspects, function(step, words)
      -- Only a chain stops at the task that fails.
      return last and step.command.status == "proven" and words:find(" " .. last .. " ", 1, true)
    end)
  end
  -- A test may fail by not compiling, once the build before it has passed.
  kind = kind == "check" and summaries.has_build_summary(output) and "test" or kind
  suspects = narrow(suspects, function(step)
    return step.kind == kind
  end)
  return not suspects[2] and suspects[1] or nil
end
