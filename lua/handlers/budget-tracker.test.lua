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
  }) do
    t.prompt(prompt):allows():notifies(cap):tells(cap)
    t.shell("ls"):allows()
  end
  t.session({ id = "other" })
  t.shell("ls"):halts()
end)

test("only a prompt that starts with ##budget and an amount changes the cap", function(t)
  spent(t, 101)
  for _, prompt in ipairs({ "##budget", "##budget lots", "##budget -500", "##budget 1,500", "##budget 200k" }) do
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
