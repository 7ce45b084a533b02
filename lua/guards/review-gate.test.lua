local test = require("mewkit.test")

local REVIEW = "tasks/reviews/300201-login-verdict.md"

-- A project that has been pushed, with an approved plan and new code that is not staged yet.
local function project(t)
  t.with("gate-control")
  t.file("src/a.py", "x = 1\n")
  t.file("src/b.py", "y = 1\n")
  t.file("tasks/plans/300131-login/plan.md", "# Login\n")
  t.prompt("##approve")
  t.git("add", "-A")
  t.git("commit", "-m", "start")
  t.git("update-ref", "refs/remotes/origin/main", "HEAD")
  t.file("src/a.py", "x = 2\n")
end

local function approve(t)
  t.file(REVIEW, "# Review\n\nVerdict: PASS\nNote: failure paths are covered\n")
  t.prompt("##approve review"):notifies("approved " .. REVIEW)
end

test("refuses each way of committing code", function(t)
  project(t)
  for _, command in ipairs({
    "git commit -am x",
    "git add -A && git commit -m x",
    "git add src && git -C . commit -m x",
    "cd src && git add a.py; git commit -m x",
    "git commit -m x src/a.py",
    "bash -c 'git add . && git commit --message x'",
  }) do
    t.shell(command):blocks("Gate 2", "src/a.py", "login-verdict.md", "##approve review", "##gates off")
  end
end)

test("lets through prose, mentions, merges and other repositories", function(t)
  project(t)
  t.file("my notes.md", "x")
  t.shell('git add "my notes.md" && git commit -m "-a is not a flag here"'):is_silent()
  t.git("add", "-A")
  for _, command in ipairs({
    'git commit -m x "my notes.md"',
    'echo "remember to git commit"',
    "git merge origin/main && git merge-base HEAD main",
    "git commit --dry-run",
    "git push",
    "git -C /elsewhere commit -m x",
  }) do
    t.shell(command):is_silent()
  end
end)

test("an approval lasts through commit and push, until the next source edit", function(t)
  project(t)
  t.file("src/new file.py", "z = 1\n")
  approve(t)
  t.shell("git add -A && git commit -m x && git push"):is_silent()
  t.git("add", "-A")
  t.git("commit", "-m", "x")
  t.file("README.md", "later")
  t.shell("git push origin main"):is_silent()
  t.file("src/b.py", "y = 2\n")
  t.shell("git push"):blocks("have changed", "src/b.py")
  t.file("src/b.py", "y = 1\n")
  t.shell("git push"):is_silent()
end)

test("refuses a push of unapproved code, and an edit in the committing line", function(t)
  project(t)
  t.git("commit", "-am", "x")
  t.shell("git push"):blocks("src/a.py")
  t.shell("git push -u origin HEAD:feature"):blocks("src/a.py")
  approve(t)
  t.shell("sed -i s/1/2/ src/b.py && git commit -am x"):blocks("src/b.py")
end)

test("refuses staged content that is not the approved content", function(t)
  project(t)
  t.git("add", "-A")
  t.file("src/a.py", "x = 3\n")
  approve(t)
  t.shell("git commit -m x"):blocks("would go with other content")
  t.shell("git commit -am x"):is_silent()
end)

test("merging from upstream keeps the approval, and needs none", function(t)
  project(t)
  t.git("checkout", "-b", "theirs")
  t.file("src/b.py", "y = 2\n")
  t.git("commit", "-m", "theirs", "src/b.py")
  t.git("update-ref", "refs/remotes/origin/main", "HEAD")
  t.git("checkout", "main")
  t.git("commit", "-am", "ours")
  t.git("merge", "--no-commit", "origin/main")
  t.shell("git commit --no-edit"):is_silent()
  t.git("merge", "--abort")
  approve(t)
  t.git("merge", "--no-edit", "origin/main")
  t.shell("git push"):is_silent()
end)

test("a first push has nothing to be compared with", function(t)
  t.file("a.py", "x")
  t.git("add", "-A")
  t.git("commit", "-m", "start")
  t.shell("git push -u origin main"):allows():notifies("first push")
end)

test("FAIL cannot be approved, and WARN depends on the mode", function(t)
  project(t)
  t.prompt("##approve review"):notifies("has no review")
  t.file(REVIEW, "\239\187\191**Verdict:** fail\r\n")
  t.prompt("##approve review --ack"):notifies("says FAIL")
  t.file(REVIEW, "Verdict: WARN\n")
  t.prompt("##approve review"):notifies("--ack")
  t.env("MEOWKIT_MODE", "strict")
  t.prompt("##approve review --ack"):notifies("strict mode")
  t.shell("git commit -am x"):blocks("not approved yet")
  t.env("MEOWKIT_MODE", "fast")
  t.prompt("##approve review"):notifies("approved " .. REVIEW)
  t.env("MEOWKIT_MODE", nil)
  t.prompt("##approve review --ack"):notifies("approved " .. REVIEW)
  t.shell("git commit -am x"):is_silent()
  t.file(REVIEW, "Verdict: FAIL\n")
  t.shell("git commit -am x"):blocks("says FAIL")
end)

local function branch_with_unreviewed_code(t)
  project(t)
  t.git("checkout", "-b", "feature")
  t.git("commit", "-am", "unreviewed")
  t.git("checkout", "main")
end

test("an approval does not cover another branch", function(t)
  branch_with_unreviewed_code(t)
  approve(t)
  t.shell("git push origin feature"):blocks("src/a.py")
  t.shell("git push --all"):blocks("src/a.py")
  t.shell("git push"):is_silent()
end)

test("sees code that the same line brings in or rewrites", function(t)
  branch_with_unreviewed_code(t)
  for _, command in ipairs({
    "git merge feature && git push",
    "git cherry-pick feature && git push",
    "git checkout feature && git push -u origin HEAD",
    "git revert HEAD && git push",
    "git stash pop && git commit -am x",
    "npx prettier --write . && git commit -am x",
    "grep -rl x src | xargs sed -i s/1/2/ && git commit -am x",
  }) do
    t.shell(command):blocks("Gate 2")
  end
  for _, command in ipairs({
    "git merge origin/main && git push",
    "git pull --rebase && git push",
    "git checkout -b words && git commit --allow-empty -m format && git push -u origin words",
    "cargo fmt --check && git commit --allow-empty -m x",
  }) do
    t.shell(command):is_silent()
  end
end)

test("leaves a nested repository alone", function(t)
  project(t)
  t.git("add", "-A")
  t.git("init", "vendor/lib")
  t.shell("cd vendor/lib && git commit -m x"):is_silent()
end)

test("the worst verdict counts, however it is worded", function(t)
  project(t)
  for _, line in ipairs({
    "Verdict: FAILED",
    "Final verdict: FAIL",
    "Updated verdict: FAIL",
    "**Updated verdict:** FAIL",
    "| Verdict | FAIL |",
    "2. Verdict (round 2) — blocked",
  }) do
    t.file(REVIEW, "Verdict: PASS\n" .. line)
    t.prompt("##approve review."):notifies("says FAIL")
  end
  t.file(REVIEW, "Verdict: PASS\nUpdated verdict: WARN")
  t.prompt("##approve review"):notifies("says WARN")
  t.file(REVIEW, "Expected verdict: PASS")
  t.prompt("##approve review"):notifies("has no line")
  t.file(REVIEW, "Verdict: PASS\n| Verdict | Blocking issues |\nBehind the verdict: failure paths are covered")
  t.prompt("##approve review"):notifies("approved " .. REVIEW)
end)

test("a review with a wrong, earlier date is still its plan's", function(t)
  project(t)
  t.file("tasks/plans/300301-cart/plan.md", "# Cart\n")
  t.prompt("##approve cart")
  t.file("tasks/reviews/250101-cart-verdict.md", "Verdict: PASS")
  t.prompt("##approve review"):notifies("approved tasks/reviews/250101-cart-verdict.md")
end)

test("a later plan of the same name does not inherit the review", function(t)
  project(t)
  approve(t)
  t.file("tasks/plans/300202-login/plan.md", "# Login again\n")
  t.prompt("##approve 300202-login")
  t.prompt("##approve review"):notifies("has no review")
  t.file("tasks/reviews/300202-login-verdict.md", "Verdict: PASS")
  t.prompt("##approve review"):notifies("approved tasks/reviews/300202-login-verdict.md")
end)

test("--ack counts on either side, and the review may be named by its file", function(t)
  project(t)
  t.file(REVIEW, "Verdict: WARN")
  for _, words in ipairs({ "review --ack; go", "--ack review", REVIEW .. " --ack", "--ack @" .. REVIEW .. ", thanks" }) do
    t.prompt("##approve " .. words):notifies("approved " .. REVIEW)
  end
  t.prompt("##approve " .. REVIEW):notifies("says WARN")
  t.prompt("##approve tasks/reviews/300201-cart-verdict.md --ack"):notifies("not approved", REVIEW)
end)

-- Both sides have changed and pushed src/long.py, and a merge that git can do by itself is waiting to be committed.
local function merging(t)
  local middle = ("pass\n"):rep(10)
  project(t)
  t.file("src/long.py", "a = 1\n" .. middle .. "z = 1\n")
  t.git("add", "-A")
  t.git("commit", "-m", "base")
  t.git("checkout", "-b", "theirs")
  t.file("src/long.py", "a = 2\n" .. middle .. "z = 1\n")
  t.git("commit", "-am", "theirs")
  t.git("update-ref", "refs/remotes/origin/main", "HEAD")
  t.git("checkout", "main")
  t.file("src/long.py", "a = 1\n" .. middle .. "z = 2\n")
  t.git("commit", "-am", "ours")
  t.git("update-ref", "refs/remotes/origin/ours", "HEAD")
  t.git("merge", "--no-commit", "origin/main")
end

test("a merge that git did by itself needs no review", function(t)
  merging(t)
  t.shell("git merge --continue"):is_silent()
  t.git("commit", "--no-edit")
  t.shell("git push"):is_silent()
end)

test("what is written into a merge needs one", function(t)
  merging(t)
  t.file("src/b.py", "y = 'slipped in'\n")
  t.shell("git add -A && git merge --continue && git push"):blocks("src/b.py")
  t.git("add", "-A")
  t.shell("GIT_EDITOR=true git merge --continue"):blocks("src/b.py"):lacks("long.py")
  t.git("commit", "--no-edit")
  t.shell("git push"):blocks("src/b.py"):lacks("long.py")
  approve(t)
  t.shell("git push"):is_silent()
  t.shell("git rebase --continue && git push"):blocks("on its own")
  t.file("src/b.py", "y = 'later'\n")
  t.git("commit", "--amend", "-a", "--no-edit")
  t.shell("git push"):blocks("src/b.py")
end)

test("litter keeps an approval, and so does untracked data until a commit takes it", function(t)
  project(t)
  t.file("results.json", "1")
  approve(t)
  for path in (".claude/settings.local.json .DS_Store src/.DS_Store .coverage src/__pycache__/a.pyc"):gmatch("%S+") do
    t.file(path, "x")
  end
  t.git("worktree", "add", "--detach", ".claude/worktrees/side")
  t.shell("git add -A && git commit -m x"):is_silent()
  t.file("results.json", "2")
  t.file("dist/bundle.js", "x")
  t.shell("git commit -am x"):is_silent()
  t.shell("git add -A && git commit -m x"):blocks("dist/bundle.js, results.json")
  t.git("add", "src")
  t.git("commit", "-m", "x")
  t.shell("git push"):is_silent()
  t.file("src/c.py", "x")
  t.shell("git push"):blocks("src/c.py")
end)

test("only a formatter that rewrites code spoils the commit after it", function(t)
  project(t)
  approve(t)
  for line in
    ([[grep -rn format src
    pytest -k format
    cargo test format
    go test ./fmt
    gofmt -l .
    black --diff .
    ruff format --check
    ruff check .
    npx prettier --write README.md 'docs/**/*.md'
    npx prettier .
    yarn prettier --write README.md
    npm install date-format
    cargo run -- format x
    node src/format.js
    npm run format:check
    docker ps --format json
    python3 -m pytest tests/test_format.py
    rm -rf src/__pycache__]]):gmatch("%S[^\n]*")
  do
    t.equal({ line, t.shell(line .. " && git commit -am x").block }, { line })
  end
  for line in
    ([[gofmt -l -w .
    black src
    cargo fmt
    cargo +nightly fmt --all
    ruff check --fix
    uv run ruff format src/a.py
    npx prettier --write README.md src/a.ts
    npm run format
    pnpm lint:fix
    yarn prettier --write .
    make fmt
    ./scripts/format.sh
    clang-format -i src/a.c]]):gmatch("%S[^\n]*")
  do
    t.equal({ line, t.shell(line .. " && git commit -am x").block ~= nil }, { line, true })
  end
end)

test("follows pathspecs that leave code out", function(t)
  project(t)
  t.file("README.md", "x")
  for _, paths in ipairs({ ". ':!src'", "':^src/'", ". ':(exclude)*.py'" }) do
    t.shell(("git add -A -- %s && git commit -m x"):format(paths)):is_silent()
  end
  for _, paths in ipairs({ ". ':!src/b.py'", "':!docs'", '. ":!$DIR"' }) do
    t.shell(("git add -A -- %s && git commit -m x"):format(paths)):blocks("src/a.py")
  end
end)

test("a template's list of choices is no verdict", function(t)
  project(t)
  for _, line in ipairs({ "PASS | WARN | FAIL", "[PASS/FAIL]", "PASS, WARN or FAIL (pick one)" }) do
    t.file(REVIEW, "Verdict: " .. line)
    t.prompt("##approve review"):notifies("lists the choices")
  end
  t.file(REVIEW, "Verdict: PASS (0 FAIL, 0 WARN)")
  t.prompt("##approve review"):notifies("approved " .. REVIEW)
end)
