-- Gate 2: the agent commits or pushes code only once a person has approved the active plan's review.
local among = require("lib.among")
local mewkit = require("mewkit")

local MARKER = "@@GATE_BLOCK@@"
local ASK = "ask the user to read it and type `##approve review` (with `--ack` for WARN)."

---What the agent must do before this code may go; nil when it may.
---@param event mewkit.Event
---@param repository mewkit.Repository
---@param versions mewkit.Version[]
---@return string?
local function next_step(event, repository, versions)
  local plans, reviews = require("lib.plans"), require("lib.reviews")
  local plan = plans.active(event)
  if not plan then
    return "There is no plan. Write tasks/plans/YYMMDD-slug/plan.md and ask the user to type `##approve`. Then review "
      .. "the work in tasks/reviews/YYMMDD-slug-verdict.md, with a line `Verdict: PASS`, `WARN` or `FAIL`, and "
      .. ASK
  end
  local state, review, changed = reviews.check(plan, repository, versions)
  local path = review and review.path or reviews.expected_path(plan)
  return ({
    missing = ("Review the work for %s in %s, with a line `Verdict: PASS`, `WARN` or `FAIL`. Then %s"):format(
      plan.path,
      path,
      ASK
    ),
    failed = ("%s says FAIL. Fix its findings and review again, then %s"):format(path, ASK),
    unapproved = ("%s is not approved yet: %s"):format(path, ASK),
    changed = ("Since the review was approved, these have changed, or would go with other content: %s. Update %s, then %s"):format(
      changed,
      path,
      ASK
    ),
  })[state]
end

---Whether a git command makes commits whose content cannot be told beforehand.
---@param git? mewkit.GitCall
---@return boolean
local function commits_unseen(git)
  return git ~= nil
    and (
      among("revert am", git.subcommand) or (among("rebase cherry-pick", git.subcommand) and git.flags.continue ~= nil)
    )
end

---What a command may do to the code, if a later commit in its line could not be checked for that.
---@param event mewkit.Event
---@param command mewkit.Command
---@return string?
local function changes_code(event, command)
  local files, git = require("lib.files"), command.git
  for _, write in ipairs(command.writes) do
    local place = mewkit.fs.locate(write.path)
    local is_code = files.is_code(files.kind(place)) and not files.is_litter(place.path)
    if is_code and (write.kind ~= "delete" or mewkit.fs.exists(write.path)) then
      return place.path
    end
  end
  if git then
    local unstashes = git.subcommand == "stash" and among("pop apply", git.operands[1])
    local stages = among("merge cherry-pick", git.subcommand)
      and (git.flags.squash or git.flags.n or git.flags["no-commit"])
    local rewinds = git.subcommand == "reset" and git.flags.soft
    if unstashes or stages or rewinds or commits_unseen(git) then
      return ("what `git %s` brings in"):format(git.subcommand)
    end
  end
  if (not git and require("lib.formatters")(command)) or files.unseen_edit(event, command) then
    return ("what `%s` rewrites"):format(mewkit.text.one_line(command.program, 40))
  end
end

---@param event mewkit.Event
---@param call mewkit.GitCall
---@param earlier mewkit.GitCall[]
---@param unsettled? string What the same line changes first.
---@return mewkit.Verdict?
local function judge(event, call, earlier, unsettled)
  local gates, shipping = require("lib.gates"), require("lib.shipping")
  local checkout = mewkit.fs.locate(call.cwd .. "/.git").checkout
  if not checkout and not mewkit.fs.exists(call.cwd) then
    return nil
  end
  -- Outside the project, git may still be in the project's repository.
  checkout = checkout or event.project_root
  local repository, problem = require("lib.repository").open(checkout, call.cwd)
  local refused = ("Gate 2: this `git %s` holds code that no approved review covers: "):format(call.subcommand)
  if not repository then
    return problem
        and gates.refusal(MARKER, ("Gate 2 cannot tell what this `git %s` holds: %s."):format(call.subcommand, problem))
      or nil
  elseif unsettled then
    return gates.refusal(
      MARKER,
      refused .. unsettled .. ".\nThe same line makes that change. Run that part on its own first."
    )
  end
  local paths, versions = (call.subcommand == "push" and shipping.pushed or shipping.committed)(
    repository,
    call,
    earlier
  )
  if not paths then
    return {
      notify = "mewkit: Gate 2 lets this repository's first push through, having no upstream to compare it with.",
    }
  end
  local code = repository:only_code(paths)
  local step = #code > 0 and next_step(event, repository, versions)
  if step then
    mewkit.state.set(require("lib.reviews").WAITING, checkout)
    return gates.refusal(MARKER, ("%s%s.\n%s"):format(refused, require("lib.files").listed(code, 8), step))
  end
end

---@param event mewkit.Event
---@return mewkit.Verdict?
return function(event)
  local line = event.command or ""
  local may_ship = line:find("commit", 1, true) or line:find("push", 1, true) or line:find("--continue", 1, true)
  if not may_ship or require("lib.gates").off_because() then
    return nil
  end
  local earlier, unsettled, has_new_commits, notice = {}, nil, false, nil
  for _, command in ipairs(mewkit.shell.parse(line).commands) do
    local call = command.git
    if call and require("lib.shipping").ships(call) then
      -- A push sends no change that was only made on disk.
      local counts = call.subcommand ~= "push" or has_new_commits
      local verdict = judge(event, call, earlier, counts and unsettled or nil)
      if verdict and verdict.block then
        return verdict
      end
      notice = verdict or notice
    end
    earlier[#earlier + 1] = call
    has_new_commits = has_new_commits or commits_unseen(call)
    unsettled = changes_code(event, command) or unsettled
  end
  return notice
end
