-- How a person opens the gates from the prompt, and what the agent is told of them at the start.
local mewkit = require("mewkit")

---@param event mewkit.Event
---@return string?
local function briefing(event)
  local density = require("lib.models").observe(event).density
  if require("lib.gates").off_because() then
    return nil
  end
  local plan = require("lib.plans").active(event)
  local states = { approved = "approved", changed = "changed since its approval", unapproved = "not approved" }
  local lines = {
    "mewkit's gates are on, so plan first.",
    "Gate 1: before you write source, write tasks/plans/YYMMDD-slug/plan.md and ask the user to type `##approve`. "
      .. "Prose and tests need no plan.",
    "Gate 2: before you commit or push code, write tasks/reviews/YYMMDD-slug-verdict.md with a line `Verdict: PASS`, "
      .. "`WARN` or `FAIL`, and ask the user to type `##approve review`.",
  }
  if density == "FULL" and mewkit.fs.exists("tasks/contracts") then
    table.insert(lines, 3, "Gate 1 also needs a signed tasks/contracts/YYMMDD-slug-sprint-N.md.")
  end
  lines[#lines + 1] = plan
    and ("Active plan: %s (%s)."):format(mewkit.text.one_line(plan.path, 200), states[plan.state])
  lines[#lines + 1] = not require("lib.modes").current().gates_stay_on
      and "For a small fix the user can type `##gates off`."
    or nil
  return table.concat(lines, "\n")
end

---@param text string
---@return mewkit.Verdict
local function tell_both(text)
  return { notify = "mewkit: " .. text, context = "mewkit: " .. text }
end

---@param event mewkit.Event
---@param argument string
---@return mewkit.Verdict
local function approve(event, argument)
  local reviews, words = require("lib.reviews"), " " .. argument:lower() .. " "
  if words:find("^ %-?%-?review[.,!]?%s") then
    local waiting = mewkit.state.get(reviews.WAITING)
    local checkout = event.root == event.project_root and waiting and mewkit.fs.exists(waiting) and waiting
      or event.root
    local review, problem = reviews.approve(event, checkout, words:find("%s%-%-ack[.,!]?%s") ~= nil)
    mewkit.state.set(reviews.WAITING, not review and waiting or nil)
    local approved =
      "the user approved %s. The code as it is now may be committed and pushed; a further edit voids that."
    return tell_both(review and approved:format(review.path) or ("the review is not approved: %s."):format(problem))
  end
  local reference = argument:gsub("^@", ""):gsub("^([\"'`])(.*)%1$", "%2")
  local plan, problem =
    require("lib.plans").approve(event, not words:find("^ +$") and not words:find("^ plan%.? $") and reference or nil)
  local approved =
    "the user approved %s, now the active plan. Ticking its checkboxes keeps the approval; any other change voids it."
  if not plan then
    return tell_both(("no plan is approved: %s. `##approve` alone on its line means the newest plan."):format(problem))
  end
  local hint = reviews.of(plan) and " Its review is approved apart, with `##approve review`." or ""
  return tell_both(approved:format(plan.path) .. hint)
end

---@param _ mewkit.Event
---@param argument string
---@return mewkit.Verdict
local function switch_gates(_, argument)
  local gates, choice = require("lib.gates"), argument:lower():match("^%a*")
  if choice ~= "on" and choice ~= "off" then
    return { notify = "mewkit: type `##gates off` or `##gates on`." }
  elseif choice == "off" and require("lib.modes").current().gates_stay_on then
    return tell_both(
      "`##gates off` is refused in strict mode, so the gates stay on. The mode is `mode.default` or MEOWKIT_MODE."
    )
  end
  local _, problem = mewkit.state.set(gates.SESSION_SWITCH, choice == "off" or nil)
  if problem then
    return tell_both("the gates are unchanged: " .. problem)
  end
  local reason = gates.off_because()
  return tell_both(
    reason and ("the plan and review gates are off for this session: %s."):format(reason) or "the gates are on."
  )
end

local COMMANDS = { approve = approve, gates = switch_gates }

---What follows a command's name, without the words for the agent in `##approve, go ahead`.
---@param name string
---@param rest string
---@return string
local function argument_in(name, rest)
  local argument = mewkit.text.cut(rest, 4096):gsub("^[:.!,;]+", ""):match("^%s*(.*%S)") or ""
  local is_aside = name == "approve"
    and rest:find("^%s*[.!,;]+%s")
    and not argument:lower():find("^review[%s%p]*a?c?k?$")
  return is_aside and (argument:match("%S*plans/%S*[%w/]") or argument:match("%S+%.md") or "") or argument
end

---A command counts only at the start, so that pasted text opens no gate. The person may still have meant it.
---@param prompt string
---@return mewkit.Verdict?
local function hint(prompt)
  local is_typed = prompt:find("##", 1, true) and not prompt:find("^%s*<")
  local prose = is_typed and (" " .. prompt:lower() .. " "):gsub("```.-```", " ") or ""
  local name = prose:match("[%s(]##(approve)[^%w_-]") or prose:match("[%s(]##(gates o[nf]f?)%W")
  return name and { notify = ("mewkit: `##%s` did nothing. Type it alone, at the start of a prompt."):format(name) }
end

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  if event.name == "SessionStart" then
    return briefing(event)
  end
  local prompt = event.prompt or ""
  local name, rest = prompt:match("^%s*##(%a+)([^\r\n]*)")
  local command = name and not rest:find("^[^%s:.!,;]") and COMMANDS[name:lower()]
  return command and command(event, argument_in(name:lower(), rest)) or hint(prompt)
end
