-- `require("mewkit.test")`: the words that handlers' tests are written in. Their types are in lua/types/test.lua.
local mewkit = require("mewkit")

---@type table<string, any>
local bench = rawget(_G, "__mewkit_bench") or error("mewkit.test works only under `mewkit handlers test`", 0)

local TEXTS = { "log", table.unpack(bench.kinds) }
-- The check for each kind of verdict is its name as a verb, but for these.
local CHECKS = { context = "tells", notify = "notifies" }

---@param message string
local function fail(message)
  error(message, 0)
end

---@param expected string
---@param actual string
local function mismatch(expected, actual)
  fail(("\n  expected: %s\n  actual:   %s"):format(expected, (actual:gsub("\n", "\n            "))))
end

---@class mewkit.test.Result
local Result = {}
Result.__index = Result

---@param result table<string, string?>
---@return string
local function describe(result)
  local parts = {}
  for _, key in ipairs(TEXTS) do
    if result[key] and key ~= "log" then
      parts[#parts + 1] = ('%s "%s"'):format(key, result[key])
    end
  end
  return #parts > 0 and table.concat(parts, "\n") or "silence"
end

for _, key in ipairs(bench.kinds) do
  Result[CHECKS[key] or key .. "s"] = function(self, ...)
    for _, part in ipairs(select("#", ...) > 0 and { ... } or { "" }) do
      if not (self[key] and self[key]:find(part, 1, true)) then
        mismatch(part == "" and key or ('%s with "%s"'):format(key, part), describe(self))
      end
    end
    return self
  end
end

function Result:allows()
  if self.halt or self.block or self.ask then
    mismatch("no block, ask or halt", describe(self))
  end
  return self
end

function Result:is_silent()
  if describe(self) ~= "silence" then
    mismatch("silence", describe(self))
  end
  return self
end

function Result:lacks(text)
  if describe(self):find(text, 1, true) then
    mismatch(('nothing with "%s"'):format(text), describe(self))
  end
  return self
end

local setup = { handlers = { bench.handler }, variables = mewkit.json.object() }
local who = { session = "test" }

---@class mewkit.test.Tester
local t = {}

---@param sample table<string, any>
---@return mewkit.test.Result
local function send(sample)
  sample.session, sample.agent, sample.model = who.session, who.agent, who.model
  local result =
    bench.send(sample, { handlers = setup.handlers, variables = setup.variables, options = setup.options or false })
  if result.log then
    print(result.log)
  end
  if result.error then
    fail(result.error)
  end
  return setmetatable(result, Result)
end

-- Plays a tool call as a host does: ask first, and unless refused, do it and report.
---@param call table<string, any>
---@param outcome? mewkit.test.Outcome
---@param effect? fun()
---@return mewkit.test.Result
local function use_tool(call, outcome, effect)
  local before = send({ event = "PreToolUse", call = call })
  if before.halt or before.block or before.ask then
    return before
  end
  outcome = outcome or {}
  if before.rewrite and call.shell then
    call.shell.command = before.rewrite
  end
  if effect and outcome.status ~= "failed" then
    effect()
  elseif outcome.writes then
    bench.change_tree(outcome.writes)
  end
  ---@type table<string, any>
  local after = send({ event = "PostToolUse", call = call, status = outcome.status, output = outcome.output })
  for _, key in ipairs(TEXTS) do
    after[key] = before[key] and (before[key] .. (after[key] and "\n\n" .. after[key] or "")) or after[key]
  end
  return after
end

function t.write(path, text, outcome)
  return use_tool({ write = { path = path, text = text } }, outcome, function()
    bench.change_tree({ [path] = text })
  end)
end

function t.edit(path, old, new, outcome)
  if type(new) ~= "string" then
    fail("t.edit takes a path, the old text and the new text")
  end
  return use_tool({ edit = { path = path, old = old, new = new } }, outcome, function()
    local content = mewkit.fs.read(path) or ""
    local first, last = content:find(old, 1, true)
    if first then
      bench.change_tree({ [path] = content:sub(1, first - 1) .. new .. content:sub(last + 1) })
    else
      bench.write(path, content .. new)
    end
  end)
end

function t.read(path)
  return use_tool({ read = { path = path } }, { output = mewkit.fs.read(path) })
end

function t.shell(command, outcome)
  return use_tool({ shell = { command = command } }, outcome)
end

function t.tool(name, input, outcome)
  return use_tool({ tool = { name = name, input = mewkit.json.object(input) } }, outcome)
end

function t.prompt(text)
  return send({ event = "UserPromptSubmit", prompt = text })
end

function t.start(source)
  return send({ event = "SessionStart", source = source or "startup" })
end

function t.stop(fields)
  fields = fields or {}
  return send({
    event = "Stop",
    stop_hook_active = fields.stop_hook_active,
    background_agents = fields.background_agents,
    last_message = fields.last_message,
  })
end

function t.event(name, raw)
  return send({ event = name, raw = raw and mewkit.json.object(raw) })
end

function t.file(path, text)
  bench.write(path, text)
end

function t.config(config)
  bench.write(".meowkit.config.json", mewkit.json.encode(mewkit.json.object(config)))
end

function t.env(name, value)
  setup.variables[name] = value
end

function t.options(options)
  setup.options = options
end

function t.with(...)
  table.move({ ... }, 1, select("#", ...), #setup.handlers + 1, setup.handlers)
end

function t.session(fields)
  who = { session = fields.id or "test", agent = fields.agent, model = fields.model }
end

function t.program(name, result)
  bench.fake_program(name, result == nil and {} or result)
end

function t.runs()
  return bench.runs()
end

function t.clock(iso)
  bench.fake_clock(mewkit.time.parse(iso) or fail('t.clock takes a time such as "2030-01-31T09:00:00Z"'))
end

function t.wait(seconds)
  bench.fake_clock(mewkit.time.now() + seconds)
end

function t.usage(usage)
  bench.fake_usage(usage)
end

function t.git(...)
  local identity = { "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false" }
  local argv = table.move(identity, 1, #identity, 2, { "git" })
  local result, problem = mewkit.process.run(table.move({ ... }, 1, select("#", ...), #argv + 1, argv))
  if not result or result.code ~= 0 then
    fail("git failed: " .. (result and result.stderr or problem))
  end
  return result and result.stdout:match("^(.-)%s*$") or ""
end

function t.equal(actual, expected)
  local a, b = mewkit.json.encode(actual), mewkit.json.encode(expected)
  if a ~= b then
    mismatch(b, a)
  end
end

function t.contains(text, part)
  if not (text and text:find(part, 1, true)) then
    mismatch(('text with "%s"'):format(part), tostring(text))
  end
end

-- A dot for a colon, or the reverse, would otherwise fail far from its cause.
for name, check in pairs(Result) do
  if name ~= "__index" then
    Result[name] = function(self, ...)
      if getmetatable(self) ~= Result then
        fail(("write :%s(), with a colon"):format(name))
      end
      return check(self, ...)
    end
  end
end
for name, word in pairs(t) do
  t[name] = function(...)
    if ... == t then
      fail(("write t.%s(), with a dot"):format(name))
    end
    return word(...)
  end
end

---@param problem any
---@param fallback? string The test's first line, for when a tail call has left no other.
---@return string
local function with_place(problem, fallback)
  local text = tostring(problem):gsub("\nstack traceback:.*", ""):gsub("^runtime error: ", "")
  text = text:gsub("^lua/engine/[^:]+:%d+: ", "")
  return text:find("^[^:\n]+%.lua:%d+: ") and text or ("%s: %s"):format(bench.where() or fallback, text)
end

---@type mewkit.test
return function(name, body)
  local start = bench.where()
  table.insert(bench.names, name)
  table.insert(bench.cases, function()
    local ok, problem = xpcall(body, function(problem)
      return with_place(problem, start)
    end, t)
    if not ok then
      fail(problem)
    end
  end)
end
