-- Gate 2: the agent commits or pushes code only once a person has approved the active plan's review.
local mewkit = require("mewkit")

local MARKER = "@@GATE_BLOCK@@"
local STAGING = { add = true, stage = true }
local ASK = "ask the user to read it and type `##approve review` (with `--ack` for WARN)."

---What the agent must do before this code may go; nil when it may.
---@param event mewkit.Event
---@param checkout string
---@param status mewkit.GitStatus
---@param from_index string[]
---@return string?
local function next_step(event, checkout, status, from_index)
  local plans, reviews = require("lib.plans"), require("lib.reviews")
  local plan = plans.active(event)
  if not plan then
    return "There is no plan. Write tasks/plans/YYMMDD-slug/plan.md and ask the user to type `##approve`. Then review "
      .. "the work in tasks/reviews/YYMMDD-slug-verdict.md, with a line `Verdict: PASS`, `WARN` or `FAIL`, and "
      .. ASK
  end
  local state, review, changed = reviews.check(plan, checkout, status, from_index)
  local path = review and review.path or reviews.expected_path(plan)
  return ({
    missing = ("Review the work for %s in %s, with a line `Verdict: PASS`, `WARN` or `FAIL`. Then %s"):format(
      plan.path,
      path,
      ASK
    ),
    failed = ("%s says FAIL. Fix its findings and review again, then %s"):format(path, ASK),
    unapproved = ("%s is not approved yet: %s"):format(path, ASK),
    changed = ("Since the review was approved, these have changed or are staged with other content: %s. Update %s, then %s"):format(
      changed,
      path,
      ASK
    ),
  })[state]
end

---@param event mewkit.Event
---@param call mewkit.GitCall
---@param staging mewkit.GitCall[]
---@param written string[] Code that the same line writes first.
---@return mewkit.Verdict?
local function judge(event, call, staging, written)
  local files, gates, shipping = require("lib.files"), require("lib.gates"), require("lib.shipping")
  local checkout = mewkit.fs.locate(call.cwd .. "/.git").checkout
  if not checkout or not mewkit.fs.exists(checkout .. "/.git") then
    return nil
  end
  local status, problem = mewkit.git.status({ cwd = checkout, every_file = true })
  if not status then
    return gates.refusal(MARKER, ("Gate 2 cannot tell what this `git %s` holds: %s."):format(call.subcommand, problem))
  end
  local paths, from_index = nil, {}
  if call.subcommand == "commit" then
    paths, from_index = shipping.committed(call, staging, status)
  else
    paths = shipping.pushed(call, checkout)
  end
  if not paths then
    return {
      notify = "mewkit: Gate 2 lets this repository's first push through, having no upstream to compare it with.",
    }
  end
  local code = require("lib.snapshot").only_code(paths)
  local step = #code > 0 and next_step(event, checkout, status, from_index)
  if #written > 0 and call.subcommand == "commit" then
    code, step =
      written, "This command also changes them, so no approval can cover them. Make the change on its own first."
  end
  if step then
    local refused = "Gate 2: this `git %s` holds code that no approved review covers: %s.\n%s"
    return gates.refusal(MARKER, refused:format(call.subcommand, files.listed(code, 8), step))
  end
end

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  local line = event.command or ""
  if not (line:find("commit", 1, true) or line:find("push", 1, true)) or require("lib.gates").off_because() then
    return nil
  end
  local files, shipping = require("lib.files"), require("lib.shipping")
  local staging, written, notice = {}, {}, nil
  for _, command in ipairs(mewkit.shell.parse(line).commands) do
    local call = command.git
    if call and STAGING[call.subcommand] then
      staging[#staging + 1] = call
    elseif call and shipping.ships(call) then
      local verdict = judge(event, call, staging, written)
      if verdict and verdict.block then
        return verdict
      end
      notice = verdict or notice
    end
    for _, write in ipairs(command.writes) do
      local place = mewkit.fs.locate(write.path)
      written[#written + 1] = files.is_code(files.kind(place)) and place.path or nil
    end
  end
  return notice
end
