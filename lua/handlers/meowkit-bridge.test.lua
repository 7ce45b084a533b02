local mewkit = require("mewkit")
local test = require("mewkit.test")

local TDD_FILE = ".claude/session-state/tdd-mode"
local EVIDENCE = "tasks/reviews/r1/hook-evidence.jsonl"

---@param t mewkit.test.Tester
local function install_skills(t)
  t.file(".claude/skills/agent-detector/SKILL.md", "")
end

---@param path string
---@return any
local function read_json(path)
  return mewkit.json.decode(assert(mewkit.fs.read(path)))
end

test("leaves other projects alone", function(t)
  t.start()
  t.stop()
  t.prompt("next"):is_silent()
  t.equal(mewkit.fs.exists("session-state"), false)
end)

test("publishes the main agent's model, the session and its spend, out of git", function(t)
  install_skills(t)
  t.with("model-detector", "budget-tracker")
  t.session({ id = "one" })
  t.start()
  t.equal(read_json("session-state/detected-model.json").model_id, "unknown")

  t.session({ id = "one", model = "claude-opus-4-6" })
  t.usage({ { model = "claude-opus-4-6", input = 200000, output = 20000 } })
  t.read("a.txt")
  t.session({ id = "one", agent = "helper", model = "claude-haiku-4-5" })
  t.read("a.txt")

  local model, budget = read_json("session-state/detected-model.json"), read_json("session-state/budget-state.json")
  t.equal({ model.model_id, model.tier, model.density }, { "claude-opus-4-6", "COMPLEX", "LEAN" })
  t.equal({ budget.estimated_input_tokens, budget.estimated_output_tokens }, { 200000, 20000 })
  t.equal(budget.estimated_cost_usd, 1.5)
  t.equal(mewkit.fs.read("session-state/last-session-id"), "one\n")
  t.equal(mewkit.git.is_ignored("session-state/budget-state.json"), true)
end)

test("carries MeowKit's checkpoint on at each stop", function(t)
  local file = "session-state/checkpoints/checkpoint-latest.json"
  install_skills(t)
  t.with("checkpoint-writer")
  t.file(file, '{"version": "1.0.0", "session_id": "old", "sequence": 7}')
  t.session({ id = "new" })
  t.stop()
  t.equal({ read_json(file).session_id, read_json(file).sequence }, { "new", 8 })
end)

test("vouches for the rules after a stop, but not after compaction or in another session", function(t)
  install_skills(t)
  t.session({ id = "one" })
  t.prompt("first"):is_silent()
  t.stop()
  t.prompt("second")
    :tells("## Safety baseline: verified (cached, session one)", "## Phase-zero rules: verified (cached, session one)")
  t.start("compact")
  t.prompt("third"):is_silent()
  t.stop()
  t.prompt("fourth"):tells("Safety baseline")
  t.session({ id = "two" })
  t.prompt("first"):is_silent()
end)

test("the safety lines have a switch", function(t)
  install_skills(t)
  t.env("MEOWKIT_SKIP_SAFETY_SENTINEL", "off")
  t.stop()
  t.prompt("next"):is_silent()
end)

test("--tdd and --no-tdd write and delete the skills' file, out of git", function(t)
  t.with("tdd-flag-detector")
  t.prompt("go --tdd")
  t.equal(mewkit.fs.exists(TDD_FILE), false)
  install_skills(t)
  t.prompt("go --tdd")
  t.prompt("go on")
  t.equal({ mewkit.fs.read(TDD_FILE), mewkit.git.is_ignored(TDD_FILE) }, { "on\n", true })
  t.prompt("go --no-tdd")
  t.equal(mewkit.fs.exists(TDD_FILE), false)
end)

test("a TDD file that a skill wrote stays until the next --no-tdd", function(t)
  install_skills(t)
  t.with("tdd-flag-detector")
  t.prompt("go --no-tdd")
  t.file(TDD_FILE, "on\n")
  t.prompt("go on")
  t.equal(mewkit.fs.exists(TDD_FILE), true)
  t.prompt("go --tdd=off")
  t.equal(mewkit.fs.exists(TDD_FILE), false)
end)

test("one session's --tdd binds no other, and its file follows the active session", function(t)
  install_skills(t)
  t.with("tdd-flag-detector", "tdd-red-gate")
  t.session({ id = "other" })
  t.start()
  t.session({ id = "one" })
  t.prompt("go --tdd")
  t.write("src/a.py", "x = 1"):blocks("TDD")
  t.session({ id = "other" })
  t.write("src/a.py", "x = 1"):allows()
  t.prompt("go on")
  t.equal(mewkit.fs.exists(TDD_FILE), false)
  t.session({ id = "one" })
  t.prompt("go on")
  t.equal(mewkit.fs.read(TDD_FILE), "on\n")
end)

test("records each review read, however it is spelled", function(t)
  install_skills(t)
  t.file("tasks/reviews/r1/diff.patch", "")
  for command, target in pairs({
    ["mewkit review read --session r1 --as correctness diff.patch"] = "diff.patch",
    ["npx mewkit review read --as=tests --session=r1 'my notes.md' | head"] = "my notes.md",
    ["true && ./node_modules/.bin/mewkit review read a.ts --session r1 --as tests"] = "a.ts",
  }) do
    t.file(EVIDENCE, "")
    t.shell(command)
    local row = read_json(EVIDENCE)
    t.equal({ row.session, row.kind, row.target, row.source }, { "r1", "read", target, "hook" })
  end
end)

test("records no mention, failed read or unknown review", function(t)
  install_skills(t)
  t.file("tasks/reviews/r1/diff.patch", "")
  t.shell("echo mewkit review read --session r1 diff.patch")
  t.shell("mewkit review read --session r1 diff.patch", { status = "failed" })
  t.shell("mewkit review read --session r2 diff.patch")
  t.shell("mewkit review read --session ../reviews/r1 diff.patch"):is_silent()
  t.equal({ mewkit.fs.exists(EVIDENCE), mewkit.fs.exists("tasks/reviews/r2") }, { false, false })
end)
