local test = require("mewkit.test")

local function work(t)
  t.with("auto-checkpoint", "checkpoint-writer")
  t.git("commit", "--allow-empty", "-m", "start")
  t.write("src/a.py", "x = 1")
  t.stop()
end

test("is silent with no checkpoint, and after compaction", function(t)
  t.start():is_silent()
  work(t)
  t.start("compact"):is_silent()
end)

test("names the checkpoint, its branch and its files", function(t)
  work(t)
  t.session({ id = "next" })
  t.start():tells("#1", "branch main", "src/a.py", "HEAD is still"):lacks("without a Stop")
end)

test("says when the session went on and never stopped, and when HEAD has moved", function(t)
  work(t)
  t.write("src/b.py", "x = 1")
  t.git("commit", "--allow-empty", "-m", "later")
  t.session({ id = "next" })
  t.start():tells("without a Stop", "HEAD has moved")
end)

test("reads MeowKit's checkpoint, with its short hash", function(t)
  t.git("commit", "--allow-empty", "-m", "start")
  local environment = ('{"git_branch": "old", "last_commit_hash": "%s"}'):format(t.git("rev-parse", "--short", "HEAD"))
  t.file(
    "session-state/checkpoints/checkpoint-latest.json",
    '{"sequence": 2, "progress": 5, "environment": ' .. environment .. "}"
  )
  t.start():tells("#2", "branch old", "HEAD is still")
end)
