-- Runs a hook that was written for Claude Code, on any host: `options.command` gets that host's payload and variables,
-- and its exit status and reply mean what they mean there.
local mewkit = require("mewkit")

local DEFAULT_SECONDS = 60
-- Where exit status 2 refuses, and where plain output goes to the model.
local REFUSES = {
  PreToolUse = true,
  PostToolUse = true,
  PermissionRequest = true,
  UserPromptSubmit = true,
  Stop = true,
  SubagentStop = true,
}
local TELLS = { SessionStart = true, UserPromptSubmit = true }

---The call as Claude Code's tools would have made it. A patch is one call for each file.
---@param event mewkit.Event
---@return { name: string?, input: table? }[]
local function tool_calls(event)
  local tool, calls = event.tool, {}
  if not tool then
    return { {} }
  elseif event.command then
    return { { name = "Bash", input = { command = event.command } } }
  elseif tool.name == "Read" and event.reads[1] then
    return { { name = "Read", input = { file_path = mewkit.fs.locate(event.reads[1]).file } } }
  end
  for index, edit in ipairs(tool.name:find("^mcp_") and {} or event.edits) do
    if edit.kind == "write" then
      calls[index] = { name = "Write", input = { file_path = edit.file, content = edit.content or edit.added or "" } }
    else
      local input = { file_path = edit.file, old_string = edit.removed or "", new_string = edit.added or "" }
      calls[index] = { name = "Edit", input = input }
    end
  end
  return calls[1] and calls or { { name = tool.name, input = mewkit.json.object(tool.input) } }
end

---@param event mewkit.Event
---@return table<string, any>[]
local function payloads(event)
  if event.host == "claude" then
    return { event.raw }
  end
  local list = {}
  for index, call in ipairs(tool_calls(event)) do
    local output, file = event.tool and event.tool.output, call.input and call.input.file_path
    list[index] = {
      hook_event_name = event.name,
      session_id = event.session_id,
      agent_id = event.agent_id,
      transcript_path = event.raw.transcript_path or "",
      cwd = event.cwd,
      permission_mode = "default",
      source = event.source,
      prompt = event.prompt,
      stop_hook_active = event.stop_hook_active,
      last_assistant_message = event.last_message,
      tool_name = call.name,
      tool_input = call.input,
      tool_response = event.name == "PostToolUse"
          and { stdout = output or "", stderr = "", interrupted = false, filePath = file }
        or nil,
    }
  end
  return list
end

---An approval is not passed on, so the user's own permission rules still decide.
---@param reply table<string, any>
---@param input table<string, any>
---@return table<string, any>
local function from_reply(reply, input)
  local specific = reply.hookSpecificOutput or {}
  local permission, why = specific.permissionDecision, specific.permissionDecisionReason or ""
  local request, updated, rewrite = specific.decision or {}, specific.updatedInput or {}, {}
  for ours, theirs in pairs({ command = "command", path = "file_path", content = "content" }) do
    rewrite[ours] = updated[theirs] ~= input[theirs] and updated[theirs] or nil
  end
  return {
    halt = reply.continue == false and (reply.stopReason or ""),
    block = (permission == "deny" and why)
      or (reply.decision == "block" and (reply.reason or ""))
      or (request.behavior == "deny" and (request.message or "")),
    ask = permission == "ask" and why,
    context = specific.additionalContext,
    notify = reply.systemMessage,
    rewrite = next(rewrite) and rewrite,
  }
end

---@param event mewkit.Event
---@param options table<string, any>
---@param payload table<string, any>
---@return table<string, any>
local function run(event, options, payload)
  local result = assert(mewkit.process.run({ "sh", "-c", options.command }, {
    stdin = mewkit.json.encode(payload),
    cwd = event.cwd,
    env = { CLAUDE_PROJECT_DIR = event.project_root },
    timeout = options.timeout or DEFAULT_SECONDS,
  }))
  local stdout, stderr = result.stdout:match("^%s*(.*%S)"), result.stderr:match("^%s*(.*%S)") or ""
  if result.code == 2 then
    return { [REFUSES[event.name] and "block" or "notify"] = stderr }
  elseif result.code ~= 0 then
    error(("`%s` %s: %s"):format(options.command, result.timed_out and "timed out" or "failed", stderr), 0)
  end
  local reply = stdout and stdout:find("^{") and mewkit.json.decode(stdout)
  return reply and from_reply(reply, payload.tool_input or {}) or { context = TELLS[event.name] and stdout }
end

---@param event mewkit.Event
---@param options table<string, any>
---@return mewkit.Verdict|string|nil
return function(event, options)
  if type(options.command) ~= "string" or event.name == "Change" then
    error("give it options = { command = ... }, and the Claude Code event that the hook was written for", 0)
  end
  -- Claude Code has another event for a tool that failed.
  if (event.tool and event.tool.status == "failed") or (event.name == "UserPromptSubmit" and not event.prompt) then
    return nil
  end
  local verdict = {}
  for _, payload in ipairs(payloads(event)) do
    for key, value in pairs(run(event, options, payload)) do
      local is_more = type(value) == "string" and verdict[key] and verdict[key] ~= value
      verdict[key] = is_more and verdict[key] .. "\n" .. value or verdict[key] or value
    end
  end
  return verdict
end
