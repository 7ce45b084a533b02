local mewkit = require("mewkit")
local test = require("mewkit.test")

local function case(name, body)
  test(name, function(t)
    t.with("verification-tracker", "model-detector")
    body(t)
  end)
end

case("blocks an unverified stop, naming the files and the command, until a check passes", function(t)
  t.file("Cargo.toml", "")
  t.write("src/a.rs", "fn a() {}")
  t.shell("git commit -am work")
  t.start("compact")
  t.stop():blocks("src/a.rs", "`cargo test`")
  t.shell("cargo test")
  t.stop():is_silent()
  t.shell("sed -i s/a/b/ src/b.rs")
  t.stop():blocks("src/b.rs"):lacks("src/a.rs")
end)

case("is armed only by this session's edits to code", function(t)
  t.file(".gitignore", "dist/\n")
  t.file("src/dirty.py", "x = 1")
  for _, path in ipairs({ "README.md", "tasks/plans/a/plan.md", "run.log", "dist/a.js", "/elsewhere/a.py" }) do
    t.write(path, "text")
  end
  t.shell("gh pr list --json title | jq .")
  t.stop():is_silent()
  t.write("config.yaml", "a: 1")
  t.session({ id = "other" })
  t.stop():is_silent()
  t.session({})
  t.stop():blocks("config.yaml")
end)

case("lets go after three blocks, tells the user, and is quiet until the next edit", function(t)
  for attempt = 1, 3 do
    t.write("a.py", "x = " .. attempt)
    t.shell("pytest", { status = "failed" })
    t.stop():blocks(attempt .. " of 3")
  end
  t.stop():allows():notifies("unverified", "a.py")
  t.stop():is_silent()
  t.prompt("carry on")
  t.stop():is_silent()
  t.write("a.py", "x = 4")
  t.stop():blocks("1 of 3")
end)

case("never blocks a later turn of questions", function(t)
  t.write("a.py", "x = 1")
  t.prompt("##budget 5")
  t.stop():blocks()
  t.prompt("what does this do?")
  t.stop():allows():notifies("a.py")
  t.write("b.py", "x = 1")
  t.stop():blocks("a.py, b.py")
end)

case("forgets a scratch file that was removed again, but not a tracked one", function(t)
  t.file("kept.py", "x = 1")
  t.git("add", "kept.py")
  t.git("commit", "-m", "start")
  t.shell("echo x > try.py")
  t.shell("rm try.py")
  t.stop():is_silent()
  t.shell("echo x > kept.py")
  t.shell("rm kept.py")
  t.stop():blocks("kept.py")
end)

case("forgets a scratch file however it was made and removed, and a file that never was", function(t)
  for index, lines in ipairs({
    { "rm -f nothing.c" },
    { "rm -rf nowhere *.o" },
    { "touch try.c", "rm try.c" },
    { "echo x >> try.c", "mv try.c /elsewhere/" },
    { "echo x > try.c && cc -o try try.c && ./try; rm try try.c" },
    { "echo x > tries/a.py", "rm -r tries" },
    { "echo x > try_1.py; echo x > try_2.py", "rm try_*.py" },
    { "echo x > app.py; echo x > repro.py", "pytest", "rm repro.py" },
  }) do
    t.session({ id = "s" .. index })
    for _, line in ipairs(lines) do
      t.shell(line)
    end
    t.equal({ lines, t.stop().block }, { lines })
  end
end)

case("counts the removal of a file that git does not know, if it was there before or is in use", function(t)
  t.file("old/a.py", "x = 1")
  t.shell("rm -rf old")
  t.stop():blocks("old")
  t.write("helper.py", "x = 1")
  t.write("app.py", "from helper import x")
  t.shell("pytest")
  t.shell("rm -f helper.py")
  t.stop():blocks("helper.py")
end)

case("counts the removal of a new file that an old one has come to import", function(t)
  t.with("auto-checkpoint")
  t.file("app.py", "x = 1")
  t.write("helper.py", "x = 1")
  t.edit("app.py", "x = 1", "from helper import x")
  t.shell("pytest")
  t.shell("rm -f helper.py")
  t.stop():blocks("helper.py")
end)

case("names a renamed directory as it now is", function(t)
  t.file("src/lib2/a.py", "x = 1")
  t.shell("mv src/lib src/lib2")
  t.stop():blocks("src/lib2."):lacks("src/lib2/lib")
end)

case("names the very command whose status was hidden", function(t)
  t.write("api/a.py", "x = 1")
  t.shell("cd api && CI=1 .venv/bin/pytest -k 'a or b' 2>&1 | tail -3", { output = "..." })
  t.stop():blocks("`cd api && CI=1 .venv/bin/pytest -k 'a or b'`")
  t.shell("npx vitest run -t 'a|b'; echo done")
  t.stop():blocks("`npx vitest run -t 'a|b'`")
end)

case("suggests a command that fits the file's project, and accepts it", function(t)
  t.file("pnpm-lock.yaml", "")
  local projects = {
    { "package.json", '{"scripts":{"test":"vitest"}}', "a.ts", "pnpm test" },
    { "package.json", '{"scripts":{"test":"echo no test specified","build":"tsc"}}', "a.ts", "pnpm run build" },
    { "tsconfig.json", "{}", "a.ts", "npx tsc --noEmit" },
    { "go.mod", "", "a.go", "go test ./..." },
    { "pyproject.toml", "", "a.py", "pytest" },
    { "gradlew", "", "A.java", "./gradlew test" },
    { "Makefile", "check: app\n", "a.c", "make check" },
    { "Rakefile", "", "a.rb", "bundle exec rake test" },
  }
  for index, project in ipairs(projects) do
    local command = ("cd 'app %d' && %s"):format(index, project[4])
    t.file(("app %d/%s"):format(index, project[1]), project[2])
    t.write(("app %d/src/%s"):format(index, project[3]), "text")
    t.prompt("go on")
    t.write(("app %d/src/%s"):format(index, project[3]), "text")
    t.stop():blocks("`" .. command .. "`")
    t.shell(command)
    t.stop():is_silent()
  end
end)

case("takes a project's own commands", function(t)
  t.options({ commands = { "./tools/smoke.sh --fast", "uv run acme prove" } })
  for _, command in ipairs({ "bash tools/smoke.sh --fast -v", "cd src && acme prove all" }) do
    t.write("a.py", "x = 1")
    t.shell("./tools/smoke.sh")
    t.shell("acme deploy")
    t.stop():blocks("`./tools/smoke.sh --fast`")
    t.shell(command)
    t.stop():is_silent()
  end
end)

case("wants every part of a project's compound command", function(t)
  t.options({ commands = { "./prepare.sh && ./smoke.sh && echo fine", "cd api && ./probe" } })
  for _, command in ipairs({ "./prepare.sh && ls && ./smoke.sh", "cd api; ./probe" }) do
    t.write("a.py", "x = 1")
    for _, part in ipairs({ "echo fine", "./prepare.sh", "./smoke.sh", "./prepare.sh; ./smoke.sh", "./probe" }) do
      t.shell(part)
    end
    t.stop():blocks()
    t.shell(command)
    t.stop():is_silent()
  end
end)

case("wants the check in the worktree that was edited", function(t)
  t.git("commit", "--allow-empty", "-m", "start")
  t.git("worktree", "add", ".claude/worktrees/fix")
  t.file(".claude/worktrees/fix/go.mod", "")
  t.write(".claude/worktrees/fix/a.go", "package a")
  t.shell("go test ./...")
  t.stop():blocks("`cd .claude/worktrees/fix && go test ./...`")
  t.shell("cd .claude/worktrees/fix && go test ./...")
  t.stop():is_silent()
end)

case("waits for background subagents, and lets a capped session go", function(t)
  t.write("a.py", "x = 1")
  t.stop({ background_agents = 1 }):is_silent()
  t.stop():blocks("1 of 3")
  mewkit.state.set("spend", { capped = true })
  t.stop():is_silent()
end)

case("only tells the user at LEAN density, and skips at MINIMAL or when off", function(t)
  t.write("a.py", "x = 1")
  t.session({ model = "claude-haiku-4-5" })
  t.stop():is_silent()
  t.session({ model = "claude-opus-4-6" })
  t.env("MEOWKIT_PRECOMPLETION", "off")
  t.stop():is_silent()
  t.env("MEOWKIT_PRECOMPLETION", nil)
  t.stop():allows():notifies("unverified")
end)

test("an in-place edit of files that cannot be named makes the evidence stale", function(t)
  t.with("verification-tracker")
  t.shell("pytest")
  t.shell("git ls-files src | xargs sed -i s/x/y/")
  t.stop():blocks("the files that `sed` is given")
end)
