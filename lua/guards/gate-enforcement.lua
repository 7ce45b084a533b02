-- Gate 1: no write to source until a person has approved the active plan.
local mewkit = require("mewkit")

local ASK = "ask the user to read it and type `##approve%s`. Only a person can approve; wait for that."
local FREE = "Prose, tests, plans and reviews can be written meanwhile."

---Whether an edit deletes a directory that is not there, as `rm -rf dist` may, or what tools leave behind.
---@param edit mewkit.Edit
---@return boolean
local function is_cleaning(edit)
  local is_absent = not edit.path:find("[^/]%.%w+$") and not mewkit.fs.exists(edit.file)
  return edit.kind == "delete" and (is_absent or require("lib.files").is_leftover(edit.path))
end

---@param kind mewkit.FileKind
---@return boolean
local function is_source(kind)
  return kind == "source"
end

---@param event mewkit.Event
---@return string[]
local function source_written(event)
  local files, paths = require("lib.files"), {}
  for _, edit in ipairs(event.edits) do
    -- Writing through a link changes what it leads to.
    local target = files.kind(edit) ~= "source" and edit.kind ~= "delete" and mewkit.fs.realpath(edit.file) or edit.file
    local place = target == edit.file and edit or mewkit.fs.locate(target)
    paths[#paths + 1] = files.kind(place) == "source" and not is_cleaning(edit) and place.path or nil
  end
  for _, command in ipairs(event.opaque and mewkit.shell.parse(event.command).commands or {}) do
    paths[#paths + 1] = (files.unseen_edit(event, command, is_source) or {}).path
  end
  return paths
end

---@param plan? mewkit.Plan
---@return string? step nil when the plan opens the gate.
local function plan_step(plan)
  if not plan then
    local path = ("tasks/plans/%s-SLUG/plan.md"):format(os.date("%y%m%d"))
    return ("There is no plan. Write %s with the goal, the steps as `- [ ]` checkboxes and how you will verify them. Then %s"):format(
      path,
      ASK:format("")
    )
  elseif plan.state == "approved" or mewkit.config.setting("MEOWKIT_GATE1_PRESENCE_ONLY") then
    return nil
  end
  local state = plan.state == "changed" and "has changed since it was approved" or "is not approved"
  return ("The plan %s %s: %s"):format(plan.path, state, ASK:format(" " .. plan.path))
end

---@param event mewkit.Event
---@param plan mewkit.Plan
---@return string? step nil when no contract is needed, or it is signed.
local function contract_step(event, plan)
  local keeps_contracts = mewkit.fs.exists(plan.file:sub(1, -#plan.path - 1) .. "tasks/contracts")
  if not keeps_contracts or require("lib.models").observe(event).density ~= "FULL" then
    return nil
  end
  local state, contract = require("lib.contracts").check(plan)
  local sign = "agree it with the user, then set `status: signed` in its front matter."
  if state == "missing" then
    local path = ("tasks/contracts/%s-%s-sprint-1.md"):format(os.date("%y%m%d"), plan.slug)
    return ("Write %s with the scope and the acceptance criteria, %s"):format(path, sign)
  end
  return state == "unsigned" and ("%s is not signed: %s"):format(contract, sign) or nil
end

---@param event mewkit.Event
---@return string? refusal When the call would open the gate by making an old plan the active one.
local function revival(event)
  for _, edit in ipairs(event.edits) do
    local plan = edit.path:lower():find("^session%-state") and require("lib.plans").revived_by(event, edit)
    if plan then
      local text = "Gate 1: changing %s could make %s the active plan again. To go back to that plan, %s"
      return text:format(edit.path, plan.path, ASK:format(" " .. plan.path))
    end
  end
end

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  local gates = (#event.edits > 0 or event.opaque) and require("lib.gates")
  if not gates or gates.off_because() then
    return nil
  end
  local paths, refusal = source_written(event), revival(event)
  if refusal or #paths == 0 then
    return refusal and gates.refusal("@@GATE_BLOCK@@", refusal)
  end
  local listed, plan = require("lib.files").listed(paths, 5), require("lib.plans").active(event)
  local step = plan_step(plan)
  if step or not plan then
    return gates.refusal(
      "@@GATE_BLOCK@@",
      ("Gate 1: writing source (%s) needs an approved plan.\n%s %s"):format(listed, step, FREE)
    )
  end
  step = contract_step(event, plan)
  if step then
    local text = "Gate 1: in this project, writing source (%s) also needs a signed sprint contract.\n%s"
    return gates.refusal("@@CONTRACT_GATE_BLOCK@@", text:format(listed, step))
  end
  if plan.state ~= "approved" and not mewkit.state.get("told-presence-only") then
    mewkit.state.set("told-presence-only", true)
    return { notify = ("mewkit: MEOWKIT_GATE1_PRESENCE_ONLY is on, so %s counts without approval."):format(plan.path) }
  end
end
