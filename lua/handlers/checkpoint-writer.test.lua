local mewkit = require("mewkit")
local test = require("mewkit.test")

local FILE = ".meowkit/state/checkpoints/checkpoint-latest.json"

local function saved()
  return mewkit.json.decode(mewkit.fs.read(FILE) or "null")
end

test("records git, the plan and the spend at each stop", function(t)
  t.file("tasks/plans/300131-login/plan.md", "# Login\n")
  t.git("add", "-A")
  t.git("commit", "-m", "start")
  t.file("my notes.md", "new")
  mewkit.state.set("spend", { usd = 1.25 })
  t.stop():is_silent()
  t.stop()
  t.equal(saved().sequence, 2)
  t.equal(saved().environment.changed_files, { "my notes.md" })
  t.equal(saved().progress.plan_path, "tasks/plans/300131-login/plan.md")
  t.equal(saved().budget.estimated_spent_usd, 1.25)
end)

test("carries on from MeowKit's sequence", function(t)
  t.file("session-state/checkpoints/checkpoint-latest.json", '{"sequence": 7}')
  t.stop()
  t.equal(saved().sequence, 8)
end)

test("sets an unreadable checkpoint aside", function(t)
  t.file(FILE, "{ oops")
  t.stop():is_silent()
  t.equal(saved().sequence, 1)
  t.equal(mewkit.fs.read(FILE .. ".unreadable"), "{ oops")
end)
