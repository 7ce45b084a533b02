local mewkit = require("mewkit")
local test = require("mewkit.test")

local function saved()
  return mewkit.json.decode(mewkit.fs.read(".meowkit/state/checkpoints/checkpoint-latest.json") or "null")
end

test("saves a full checkpoint at every 20th call, silently", function(t)
  t.git("commit", "--allow-empty", "-m", "start")
  t.write("src/a.py", "x = 1")
  t.write("src/never.py", "x = 1", { status = "failed" })
  for _ = 3, 19 do
    t.read("src/a.py"):is_silent()
  end
  t.equal(saved(), nil)
  t.shell("ls"):is_silent()
  t.equal(saved().sequence, 1)
  t.equal(saved().progress.edited_files, { "src/a.py" })
  t.equal(saved().environment.git_branch, "main")
  t.equal(saved().environment.last_commit_hash, t.git("rev-parse", "HEAD"))
end)

test("takes its interval from the options", function(t)
  t.options({ every = 2 })
  for _ = 1, 5 do
    t.shell("ls")
  end
  t.equal(saved().sequence, 2)
end)
