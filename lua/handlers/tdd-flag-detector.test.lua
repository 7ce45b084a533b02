local test = require("mewkit.test")

local function is_on(t)
  return t.write("src/a.py", "x = 1").block ~= nil
end

test("finds the flag as a word", function(t)
  t.with("tdd-red-gate")
  local prompts = {
    "--tdd",
    "add login --tdd\nthanks",
    "--TDD, add login",
    "add login (--tdd).",
    "--tdd=on",
    "Why is it red? Fix it --tdd",
  }
  for index, prompt in ipairs(prompts) do
    t.session({ id = "s" .. index })
    t.prompt(prompt):tells("TDD mode is on"):notifies("--no-tdd")
    t.equal({ prompt, is_on(t) }, { prompt, true })
  end
end)

test("leaves mentions and look-alikes alone", function(t)
  local prompts = {
    "what does --tdd mean?",
    "How does --tdd work?",
    "document the `--tdd` flag",
    'rename "--tdd"',
    "```\nrun --tdd\n```",
    "run with --tdd-mode",
    "see a--tdd",
  }
  for _, prompt in ipairs(prompts) do
    t.prompt(prompt):is_silent()
  end
end)

test("turns the mode off again, and off wins", function(t)
  t.with("tdd-red-gate")
  for _, prompt in ipairs({ "--no-tdd", "--tdd=off", "--tdd off", "--tdd or rather --no-tdd" }) do
    t.prompt("--tdd offline sync")
    t.prompt("carry on")
    t.equal(is_on(t), true)
    t.prompt(prompt):notifies("off")
    t.equal({ prompt, is_on(t) }, { prompt, false })
  end
end)

test("lasts for its session, whatever other sessions do", function(t)
  t.with("tdd-red-gate")
  t.prompt("--tdd")
  t.session({ id = "other" })
  t.start()
  t.equal(is_on(t), false)
  t.session({})
  t.start("resume")
  t.equal(is_on(t), true)
end)

test("has an off switch", function(t)
  t.env("MEOWKIT_TDD_FLAG_DETECTOR", "off")
  t.prompt("--tdd"):is_silent()
end)

test("takes a denied flag for off", function(t)
  t.with("tdd-red-gate")
  for prompt, expected in pairs({
    ["don't use --tdd"] = false,
    ["Fix it, but don’t use --tdd."] = false,
    ["add login without --tdd"] = false,
    ["no need for --tdd here"] = false,
    ["please stop using --tdd"] = false,
    ["turn off --tdd"] = false,
    ["don't forget --tdd"] = true,
    ["do not skip --tdd"] = true,
    ["make it not crash --tdd"] = true,
    ["add a button to skip --tdd"] = true,
  }) do
    t.session({ id = prompt })
    t.prompt(prompt)
    t.equal({ prompt, is_on(t) }, { prompt, expected })
  end
end)
