-- Sends the agent back when it would stop on edits that no passing check has followed.
local mewkit = require("mewkit")

---Hands the project's own check commands to the other handlers, which cannot see this one's options.
---@param given any As the manifest has it.
local function share(given)
  ---@type any
  local commands = type(given) == "string" and { given } or given or {}
  local is_list = type(commands) == "table" and (commands[1] ~= nil or next(commands) == nil)
  for _, command in ipairs(is_list and commands or {}) do
    is_list = is_list and type(command) == "string"
  end
  if not is_list then
    error('options.commands must be a list of command lines, such as { "./ci.sh", "make smoke" }', 0)
  end
  if table.concat(commands, "\n") ~= table.concat(mewkit.state.get("check-commands") or {}, "\n") then
    mewkit.state.set("check-commands", commands[1] and commands or nil)
  end
end

---@param event mewkit.Event
---@param attempts integer
---@return mewkit.Verdict?
local function judge_stop(event, attempts)
  local records = require("lib.proof.record")
  local record, density = records.get(), require("lib.models").current(event).density
  local is_capped = (mewkit.state.get("spend") or {}).capped
  if not record or record.told or density == "MINIMAL" or is_capped or event.background_agents > 0 then
    return nil
  end
  local names, blocks = records.describe(record, event), record.blocks or 0
  local lets_go = density == "LEAN" or record.earlier or blocks >= attempts
  local saved = records.change(function(latest)
    latest.blocks, latest.told = blocks + 1, lets_go and true or nil
  end)
  if lets_go or (not saved and event.stop_hook_active) then
    return { notify = "mewkit: this work is unverified. No check has passed since the last edit of " .. names }
  end
  return {
    block = table.concat({
      ("No test, build, type check or lint run has passed since you edited %s."):format(names),
      require("lib.proof.advice").what_to_run(record, event),
      ("If nothing can be run, tell the user that the work is unverified. (Reminder %d of %d.)"):format(
        blocks + 1,
        attempts
      ),
    }, "\n"),
  }
end

---@param event mewkit.Event
---@param options table<string, any>
---@return mewkit.Verdict|string|nil
return function(event, options)
  share(options.commands)
  if event.name == "Stop" then
    return judge_stop(event, math.tointeger(options.attempts) or error("options.attempts must be a whole number", 0))
  end
  -- A new request may be only a question. A `##` command continues the work in hand.
  if event.prompt and not event.prompt:find("^%s*##%a") and mewkit.state.get("unverified") then
    require("lib.proof.record").change(function(record)
      record.earlier, record.blocks = true, nil
    end)
  end
end
