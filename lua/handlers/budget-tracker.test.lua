local mewkit = require("mewkit")
local test = require("mewkit.test")

-- At $10 for a million tokens of output.
local function spent(t, usd)
  t.usage({ { model = "claude-sonnet-5", output = math.floor(usd * 1e5) } })
end

local function cost(t, row)
  t.usage({ row })
  t.stop()
  return mewkit.state.get("spend").usd
end

test("warns the model and the user once", function(t)
  spent(t, 29.99)
  t.shell("ls"):is_silent()
  spent(t, 30)
  t.shell("ls"):allows():tells("@@BUDGET_WARN@@", "$30", "$100"):notifies("$30")
  spent(t, 60)
  t.shell("ls"):is_silent()
end)

test("halts every tool at the cap, and lets prompts and stops through", function(t)
  spent(t, 100)
  t.shell("ls"):halts("@@BUDGET_BLOCK@@", "##budget 151"):notifies("##budget 151")
  t.read("a.txt"):halts()
  t.prompt("go on"):allows():notifies("##budget")
  t.stop():allows()
  t.equal(mewkit.state.get("spend").capped, true)
end)

test("the cap replaces the block level, higher or lower", function(t)
  t.env("MEOWKIT_BUDGET_BLOCK", "5")
  spent(t, 6)
  t.shell("ls"):halts("$5.")
  t.env("MEOWKIT_BUDGET_CAP", "7.5")
  t.shell("ls"):allows()
  t.env("MEOWKIT_BUDGET_CAP", "")
  t.shell("ls"):halts("$5.")
  t.env("MEOWKIT_BUDGET_CAP", "abc")
  t.shell("ls"):halts("$5.")
  t.env("MEOWKIT_BUDGET_CAP", "2")
  t.shell("ls"):halts("$2.")
end)

test("##budget outranks the environment, for its own session only", function(t)
  t.env("MEOWKIT_BUDGET_CAP", "2")
  spent(t, 3)
  for prompt, cap in pairs({
    ["##budget 10"] = "$10.",
    [" ##Budget: $4.50\r\ngo on"] = "$4.50.",
    ["##budget 7."] = "$7.",
    ["##budget 8 and keep going"] = "$8.",
  }) do
    t.prompt(prompt):allows():notifies(cap):tells(cap)
    t.shell("ls"):allows()
  end
  t.session({ id = "other" })
  t.shell("ls"):halts()
end)

test("only a prompt that starts with ##budget and an amount changes the cap", function(t)
  spent(t, 101)
  for _, prompt in ipairs({
    "##budget",
    "##budget lots",
    "##budget -500",
    "##budget 1,500",
    "##budget 200k",
    "##budget 1 500",
    "##budget 2 K",
  }) do
    t.prompt(prompt):allows():notifies("##budget 150")
  end
  for _, prompt in ipairs({ "type ##budget 500", "##budgets 500", "<task-notification>\n##budget 500" }) do
    t.prompt(prompt):allows()
  end
  t.shell("ls"):halts("$100.")
end)

test("each kind of token has its own price", function(t)
  local prices = { input = 3, cache_read = 0.3, cache_write_5m = 3.75, cache_write_1h = 6, output = 15 }
  for kind, usd in pairs(prices) do
    t.equal(cost(t, { model = "claude-sonnet-4-6", [kind] = 1000000 }), usd)
  end
  t.equal(cost(t, { model = "claude-sonnet-4-6", web_searches = 3 }), 0.03)
end)

test("fast mode, long prompts and US inference cost more", function(t)
  t.equal(cost(t, { model = "claude-opus-5-6", output = 1000000, fast = true }), 40)
  t.equal(cost(t, { model = "claude-opus-5-6", output = 1000000, us_only = true }), 22)
  t.equal(cost(t, { model = "gpt-5.5", input = 1000000, output = 100000, prompt_over = 256000 }), 8)
  t.equal(cost(t, { model = "gpt-5.5", input = 1000000, output = 100000, prompt_over = 272000 }), 14.5)
end)

test("a snapshot or a cloud's id has its model's price", function(t)
  for _, model in ipairs({
    "claude-sonnet-4-5-20250929",
    "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
    "claude-sonnet-4-5@20250929",
    "anthropic/claude-sonnet-4-6[1m]",
    "claude-sonnet-4-0",
    "gpt-5.4-2026-03-05",
  }) do
    t.equal(cost(t, { model = model, output = 1000000 }), 15)
  end
end)

test("a provider, a region, dots and suffixes leave the price as it is", function(t)
  for model, usd in pairs({
    ["anthropic/claude-haiku-4.5"] = 5,
    ["claude-sonnet-4-6@default"] = 15,
    ["global.openai.gpt-6-luna"] = 0.5,
    ["arn:aws:bedrock:us-east-1:1:inference-profile/us-gov.anthropic.claude-haiku-4-5-20251001-v1:0"] = 5,
    ["publishers/anthropic/models/claude-3-5-sonnet-v2@20241022"] = 15,
    ["openrouter/anthropic/claude-3.7-sonnet:thinking"] = 15,
    ["claude-3-5-haiku-latest"] = 4,
    ["claude-4.5-sonnet-thinking"] = 15,
    ["Claude Fable 5.2"] = 40,
    ["databricks-gpt-5-4-mini"] = 4.5,
    ["openai:gpt-5.1-codex-max-xhigh"] = 10,
    ["models/gemini-2.5-flash-lite-preview-09-2025"] = 0.4,
    ["gemini-2.5-pro-preview-05-06"] = 10,
    ["google/gemini-3-flash"] = 3,
  }) do
    t.equal({ model, cost(t, { model = model, output = 1000000 }) }, { model, usd })
  end
  t.options({ prices = { ["claude-haiku-4-5"] = { output = 2 } } })
  t.equal(cost(t, { model = "anthropic/claude-haiku-4.5", input = 1000000, output = 1000000 }), 3)
end)

test("says once that a cap cannot be enforced, when the transcript is overdue", function(t)
  t.clock("2030-01-10T10:00:00Z")
  t.env("MEOWKIT_BUDGET_CAP", "2")
  t.prompt("go"):is_silent()
  t.wait(60)
  t.shell("ls"):is_silent()
  t.shell("ls"):is_silent()
  t.wait(10)
  t.shell("ls"):allows():notifies("cannot enforce the cap of $2")
  t.stop():is_silent()
end)

test("says so at a stop, but only to someone who set a cap", function(t)
  t.stop():is_silent()
  t.env("MEOWKIT_BUDGET_BLOCK", "5")
  t.stop():allows():notifies("cannot enforce the cap of $5")
end)

test("an unknown model is estimated, not matched to an older one, and flagged once", function(t)
  t.usage({ { model = "claude-sonnet-4-61", output = 1000000 } })
  t.shell("ls"):allows():notifies("claude-sonnet-4-61", "estimated", "$5 in", "$25 out")
  t.shell("ls"):is_silent()
  t.equal(mewkit.state.get("spend").usd, 25)
end)

test("a project's prices lie over the built-in ones", function(t)
  t.options({
    prices = { ["claude-sonnet-5"] = { output = 1 }, ours = { input = 0, output = 7 }, default = { output = 9 } },
  })
  t.equal(cost(t, { model = "claude-sonnet-5", input = 1000000, output = 1000000 }), 3)
  t.equal(cost(t, { model = "ours", input = 1000000, output = 1000000 }), 7)
  t.equal(cost(t, { model = "theirs", output = 1000000 }), 9)
end)
