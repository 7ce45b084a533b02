-- Keeps up what MeowKit's skills rely on: the files in session-state/, the TDD flag, the safety-baseline lines and the
-- evidence of review reads. It comes last in the manifest, because it copies out what the others have worked out.
local activity = require("lib.session.activity")
local checkpoint = require("lib.session.checkpoint")
local mewkit = require("mewkit")
local models = require("lib.session.models")
local spending = require("lib.session.spend")
local tdd = require("lib.checks.tdd")

local DIRECTORY = "session-state/"

---Writes a file in session-state/ unless it is up to date.
---@param name string
---@param content string
local function publish(name, content)
  if mewkit.fs.read(DIRECTORY .. name) ~= content then
    assert(mewkit.fs.write(DIRECTORY .. name, content))
  end
end

---@param name string
---@param fields table
local function publish_json(name, fields)
  publish(name, mewkit.json.encode(fields, { pretty = true }) .. "\n")
end

---@param event mewkit.Event
local function publish_session(event)
  local model, spend = models.current(event), spending.get() or {}
  local started = mewkit.state.get("bridge:started") or mewkit.state.set("bridge:started", mewkit.time.iso())
  if not mewkit.fs.exists(DIRECTORY .. ".gitignore") then
    publish(".gitignore", "*\n")
  end
  publish("last-session-id", (event.session_id or "") .. "\n")
  local confidence = "stdin_exact"
  if not model.id then
    confidence = "default"
  elseif model.id == mewkit.config.setting("MEOWKIT_MODEL_HINT") then
    confidence = "env_hint"
  end
  publish_json("detected-model.json", {
    model_id = model.id or "unknown",
    tier = model.tier,
    density = model.density,
    confidence = confidence,
    detected_at = started,
  })
  publish_json("budget-state.json", {
    session_start = started,
    model_tier = model.tier,
    estimated_input_tokens = spend.input_tokens or 0,
    estimated_output_tokens = spend.output_tokens or 0,
    estimated_cost_usd = spend.usd or 0,
    turn_count = activity.calls().total,
    warnings_emitted = (spend.usd or 0) >= mewkit.config.setting("MEOWKIT_BUDGET_WARN") and 1 or 0,
  })
end

---Makes the skills' TDD file say what this session's `--tdd` or `--no-tdd` said.
---@param event mewkit.Event
local function publish_tdd(event)
  local file, state = mewkit.path.join(event.project_root, tdd.MODE_FILE), tdd.get() or {}
  local stamp, ignore_file = tdd.mode_file_time(event), mewkit.path.parent(file) .. "/.gitignore"
  if state.flag and not (mewkit.fs.read(file) or ""):find("^on%s*$") then
    if not mewkit.fs.exists(ignore_file) then
      assert(mewkit.fs.write(ignore_file, "*\n"))
    end
    assert(mewkit.fs.write(file, "on\n"))
    tdd.note_copy((tdd.mode_file_time(event)))
  elseif stamp and not state.flag then
    -- One that a skill wrote goes only if `--no-tdd` came after it.
    if (state.flag == false and stamp == state.stale) or tdd.is_copy(stamp) then
      assert(mewkit.fs.remove(file))
    end
  end
end

---The session and the target of `mewkit review read --session ID --as ROLE TARGET`.
---@param args string[]
---@return string? session
---@return string? target
local function review_read(args)
  if args[1] ~= "review" or args[2] ~= "read" then
    return nil
  end
  local session, target
  for index = 3, #args do
    local word, previous = args[index], args[index - 1]
    session = previous == "--session" and word or word:match("^%-%-session=(.*)") or session
    if word:sub(1, 1) ~= "-" and previous ~= "--session" and previous ~= "--as" then
      target = word
    end
  end
  return session, target
end

---MeowKit's review coverage counts a read only if a hook saw it too.
---@param commands mewkit.Command[]
local function tag_review_reads(commands)
  for _, command in ipairs(commands) do
    local session, target = review_read(command.program == "mewkit" and command.args or {})
    local directory = session and session:find("^%w[%w._-]*$") and "tasks/reviews/" .. session
    if directory and target and mewkit.fs.exists(directory) then
      local row = { session = session, kind = "read", target = target, at = mewkit.time.iso(), source = "hook" }
      assert(mewkit.fs.append(directory .. "/hook-evidence.jsonl", mewkit.json.encode(row) .. "\n"))
    end
  end
end

---These lines tell the skills that the rules which they read in an earlier turn are still in the context.
---@param event mewkit.Event
---@return string?
local function safety_baseline(event)
  if event.name == "Stop" or event.source == "compact" then
    mewkit.state.set("bridge:rules-in-context", event.name == "Stop")
  elseif
    event.name == "UserPromptSubmit"
    and mewkit.state.get("bridge:rules-in-context")
    and mewkit.config.setting("MEOWKIT_SKIP_SAFETY_SENTINEL")
  then
    local verified = ("verified (cached, session %s)"):format(event.session_id)
    return ("## Safety baseline: %s\n## Phase-zero rules: %s"):format(verified, verified)
  end
end

---@param event mewkit.Event
---@return string?
return function(event)
  if event.command and event.tool.status ~= "failed" and event.command:find("review", 1, true) then
    tag_review_reads(event.commands)
  end
  if event.agent_id then
    return nil
  end
  publish_session(event)
  if event.name == "SessionStart" or event.name == "UserPromptSubmit" then
    publish_tdd(event)
  end
  local latest = event.name == "Stop" and checkpoint.latest(event)
  if latest then
    publish_json("checkpoints/checkpoint-latest.json", latest)
  end
  return safety_baseline(event)
end
