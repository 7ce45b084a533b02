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
  t.write(".editorconfig", "root = true")
  t.write("src/.gitignore", "*.o")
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
    t.stop():blocks("`pytest` failed", attempt .. " of 3")
  end
  t.stop():allows():notifies("broken", "`pytest`")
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
  t.shell("rm -rf old", { writes = { ["old/a.py"] = false } })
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

case("knows a file that is used under its directory's name, or with no import", function(t)
  for made, user in pairs({
    ["util/index.js"] = { "main.js", 'require("./util")' },
    ["shapes/__init__.py"] = { "main.py", "import shapes" },
    ["cart/total.go"] = { "cart/cart.go", "var n = total()" },
  }) do
    t.session({ id = mewkit.text.hash(made) })
    t.write(made, "x")
    t.write(user[1], user[2])
    t.shell("make test")
    t.shell("rm " .. made, { writes = { [made] = false } })
    t.stop():blocks(made)
  end
end)

case("names a renamed directory as it now is", function(t)
  t.file("src/lib2/a.py", "x = 1")
  t.shell("mv src/lib src/lib2")
  t.stop():blocks("src/lib2."):lacks("src/lib2/lib")
  t.shell("mv src/lib src/lib2 && pytest")
  t.stop():is_silent()
end)

case("names the very command whose status was hidden", function(t)
  t.write("api/a.py", "x = 1")
  t.shell("cd api && CI=1 .venv/bin/pytest -k 'a or b' 2>&1 | tail -3", { output = "..." })
  t.stop():blocks("`cd api && CI=1 .venv/bin/pytest -k 'a or b'`")
  t.write("api/a.py", "x = 2")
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
    t.write("a.py", command)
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
    t.write("a.py", command)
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
  t.stop():blocks()
  mewkit.state.set("spend", { capped = true })
  t.stop():is_silent()
end)

case("holds on every model, and yields only to a density that a person sets", function(t)
  for _, model in ipairs({ "claude-haiku-4-5", "claude-opus-4-6" }) do
    t.session({ id = model, model = model })
    t.write("a.py", model)
    t.shell("pytest", { status = "failed" })
    t.stop():blocks("`pytest` failed")
  end
  for name, value in pairs({ MEOWKIT_PRECOMPLETION = "off", MEOWKIT_AUTOBUILD_MODE = "MINIMAL" }) do
    t.env(name, value)
    t.stop():is_silent()
    t.env(name, nil)
  end
  t.env("MEOWKIT_AUTOBUILD_MODE", "LEAN")
  t.stop():allows():notifies("broken")
  t.shell("pytest")
  t.write("a.py", "x = 1")
  t.stop():allows():notifies("unverified")
end)

case("sees what a script changed, and whether a check came after it", function(t)
  t.shell("sh fix.sh && pytest | tail -3 && git status", { writes = { ["a.py"] = "1" }, output = "1 passed in 0.1s" })
  t.stop():is_silent()
  t.shell("pytest && git ls-files | xargs sed -i s/1/2/ && echo done", { writes = { ["a.py"] = "2" } })
  t.stop():blocks("a.py")
end)

case("takes what a program leaves behind, or a check writes, for no edit", function(t)
  t.file("Cargo.lock", "1")
  t.shell("./run", { writes = { ["Cargo.lock"] = "2", ["out.json"] = "{}", ["__pycache__/a.pyc"] = "\0" } })
  t.shell("npm test", { status = "failed", writes = { ["src/generated.ts"] = "x" } })
  t.stop():is_silent()
  t.shell("./run", { writes = { ["out.json"] = "[]" } })
  t.shell("npm test")
  t.shell("./run", { writes = { ["out.json"] = "[1]" } })
  t.stop():blocks("out.json")
end)

local FAILED = { status = "failed" }

case("reminds once, and again only after another edit", function(t)
  t.write("a.py", "x = 1")
  t.stop():blocks("a.py", "If nothing can be run")
  t.write("a.py", "x = 2")
  t.stop():blocks("a.py")
  t.stop({ last_message = "Nothing can be run, so this is unverified." }):allows():notifies("unverified", "a.py")
  t.stop():is_silent()
end)

case("sends back an error that still stands, whatever has passed", function(t)
  t.with("build-verify")
  t.write("a.lua", "\nlocal = 1"):tells("@@BUILD_VERIFY_ERROR@@")
  t.shell("busted other_spec.lua")
  t.stop():blocks("a.lua", "<name> expected", "1 of 3")
  t.write("a.lua", "return 1")
  t.shell("busted")
  t.stop():is_silent()
end)

case("lets no passing check hide a failing one", function(t)
  t.write("a.c", "one")
  t.shell("make lint")
  t.shell("make test", FAILED)
  t.shell("make lint")
  t.stop():blocks("`make test` failed")
  t.shell("make test")
  t.stop():is_silent()
  t.shell("go build && go test | head", { output = "--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tapp\t0.002s\n" })
  t.stop():blocks("`go test` failed")
end)

case("takes a check that could not start for no failure", function(t)
  t.write("a.py", "x = 1")
  t.shell("pytest", { status = "failed", output = "Exit code 127\nbash: pytest: command not found" })
  t.shell("python -m unittest")
  t.stop():is_silent()
end)

case("forgets the failure of a script that is gone", function(t)
  t.write("a.py", "x = 1")
  t.write("test_try.py", "assert False")
  t.shell("python test_try.py", FAILED)
  t.shell("rm test_try.py", { writes = { ["test_try.py"] = false } })
  t.shell("pytest")
  t.stop():is_silent()
end)

case("brings up once what was failing before the first edit, and never without an edit", function(t)
  t.shell("pytest", FAILED)
  t.stop():is_silent()
  t.write("a.py", "x = 1")
  t.shell("pytest", FAILED)
  t.shell("mypy .")
  t.stop():blocks("`pytest` failed before your first edit")
  t.stop():allows():notifies("`pytest`")
  t.write("a.py", "x = 2")
  t.shell("pytest", FAILED)
  t.shell("mypy .")
  t.stop():is_silent()
end)

case("brings up once a syntax error that the file already had, and insists on a new one", function(t)
  t.with("build-verify")
  t.file("a.lua", "local a = 1\nlocal = 1\n")
  t.edit("a.lua", "a = 1", "a = 2")
  t.shell("busted")
  t.stop():blocks("a.lua:2", "before your first edit"):lacks("of 3")
  t.stop():allows():notifies("a.lua:2")
  t.edit("a.lua", "a = 2", "a = 2\nlocal b = 3")
  t.shell("busted")
  t.stop():is_silent()
  t.edit("a.lua", "local = 1", "local = 2")
  t.stop():blocks("a.lua:3", "1 of 3"):lacks("before your first edit")
end)

case("knows an old syntax error that a new one hid", function(t)
  t.with("build-verify")
  t.file("a.lua", "local a = 1\nlocal = 1\n")
  t.edit("a.lua", "a = 1", "a = = 1")
  t.stop():blocks("a.lua:1", "1 of 3")
  t.edit("a.lua", "a = = 1", "a = 2")
  t.stop():blocks("a.lua:2", "before your first edit"):lacks("of 3")
end)

case("takes a compiler's syntax error for old only if the edit cannot have made it", function(t)
  t.with("build-verify")
  t.file("tsconfig.json", "{}")
  t.program("tsc", { code = 2, stdout = "a.ts(5,1): error TS1128: Declaration or statement expected.\n" })
  for index, row in ipairs({
    { "one(1)", "one([2])", "before your first edit" },
    { "one(1)", "one(1) }", "1 of 3" },
    { "one(1)", "one(`)", "1 of 3" },
    { "three()", "three(),", "1 of 3" },
    { "three()\n", "", "1 of 3" },
  }) do
    t.session({ id = "s" .. index })
    t.file("a.ts", "one(1)\ntwo()\nthree()\n\n}\n")
    t.edit("a.ts", row[1], row[2])
    t.stop():blocks("TS1128", row[3])
  end
end)

case("wants the check in the package that was edited, or above it", function(t)
  t.file("api/pyproject.toml", "")
  t.file("web/package.json", "{}")
  for command, verifies in pairs({
    ["cd web && npm run lint"] = false,
    ["npm --prefix web run lint"] = false,
    ["cd api/tests && pytest"] = true,
    ["cd web && make -C ../api test"] = true,
    ["make test"] = true,
  }) do
    t.session({ id = mewkit.text.hash(command) })
    t.write("api/src/a.py", command)
    t.write("shared/a.py", command)
    t.shell(command)
    t.equal({ command, t.stop():lacks("shared").block == nil }, { command, verifies })
  end
end)

case("counts an undo to content that had passed, or that the session found", function(t)
  t.file("a.py", "one")
  t.file("b.py", "one")
  t.edit("a.py", "one", "two")
  t.edit("a.py", "two", "one")
  t.stop():is_silent()
  t.write("a.py", "two")
  t.shell("pytest")
  t.write("a.py", "three")
  t.write("b.py", "three")
  t.shell("pytest", FAILED)
  t.write("a.py", "two")
  t.stop():blocks("`pytest` failed")
  t.shell("git checkout b.py", { writes = { ["b.py"] = "one" } })
  t.stop():is_silent()
end)

case("counts no undo to a mix that never passed, or to content that failed", function(t)
  for _, version in ipairs({ "one", "two" }) do
    t.write("a.py", version)
    t.write("b.py", version)
    t.shell("mypy .")
  end
  t.write("a.py", "one")
  t.stop():blocks("a.py")
  t.write("a.py", "two")
  t.shell("pytest", FAILED)
  t.write("a.py", "three")
  t.write("a.py", "two")
  t.stop():blocks("`pytest` failed")
end)

case("leaves verified what a passing check or a formatter then writes", function(t)
  t.write("a.ts", "one")
  t.shell("npx eslint --fix .", { writes = { ["a.ts"] = "two" } })
  t.shell("npx prettier --write a.ts", { writes = { ["a.ts"] = "three" } })
  t.shell("npm run format", { writes = { ["a.ts"] = "four", ["b.ts"] = "four" } })
  t.stop():is_silent()
  for _, line in ipairs({ "node gen.js && npm run format", "sed -i s/a/b/ a.ts; prettier -w a.ts", "cargo fix" }) do
    t.shell(line, { writes = { ["a.ts"] = line } })
    t.stop():blocks("a.ts")
    t.shell("npm test")
  end
end)

case("takes an invalid fixture or template for no broken work, after one note", function(t)
  t.with("build-verify")
  for path, is_meant in pairs({
    ["tests/fixtures/cart.json"] = true,
    ["tests/fixtures/cart.lua"] = true,
    ["pkg/testdata/cart.json"] = true,
    ["examples/bad-header.json"] = true,
    ["{{cookiecutter.name}}/cart.lua"] = true,
    ["templates/cart.json"] = true,
    ["shop/fixtures/cart.json"] = false,
    ["tests/package.json"] = false,
    ["tests/invalid_test.lua"] = false,
    ["data/badge.json"] = false,
  }) do
    t.session({ id = mewkit.text.hash(path) })
    t.write(path, "{{ name }}"):tells("@@BUILD_VERIFY_ERROR@@")
    t.equal({ path, t.write(path, "x = {{ name }} =").context == nil }, { path, is_meant })
    t.shell("make test")
    t.equal({ path, t.stop().block == nil }, { path, is_meant })
  end
end)

case("insists on an error in a file that was valid, wherever it lies", function(t)
  t.with("build-verify")
  t.file("bad-words.json", "[]")
  t.file("testdata/cut.json", "[")
  t.write("bad-words.json", "[1 2]")
  t.write("testdata/cut.json", "[1 2")
  t.shell("make test")
  t.stop():blocks("bad-words.json", "1 of 3"):lacks("cut.json")
end)

case("parses a fixture as it was only once", function(t)
  t.with("build-verify")
  t.program("php", { code = 255, stdout = "Parse error: syntax error in testdata/a.php on line 1\n" })
  t.file("testdata/a.php", "<?php )")
  t.write("testdata/a.php", "<?php ))"):tells("@@BUILD_VERIFY_ERROR@@")
  t.equal(#t.runs(), 2)
end)

case("insists on an error in plain code beside templates, or in a fixture that the project compiles", function(t)
  t.with("build-verify")
  t.file("tsconfig.json", "{}")
  t.program("tsc", { code = 2, stdout = "tests/fixtures/a.ts(1,1): error TS2304: Cannot find name 'b'.\n" })
  t.write("tests/fixtures/a.ts", "b")
  t.write("templates/render.lua", "local = 1 -- {{ name }}")
  t.write("templates/render.lua", "local = 1")
  t.stop():blocks("a.ts:1", "render.lua:1", "1 of 3")
end)

local NO_MODULE = [[
ERROR: test_u (unittest.loader._FailedTest.test_u)
  File "/usr/lib/python3/unittest/loader.py", line 162, in loadTestsFromName
%sModuleNotFoundError: No module named 'x'
FAILED (errors=1)]]

case("takes a check of a path that does not exist for no failure", function(t)
  t.file("api/shop/a.py", "")
  t.file("Makefile", "lint:\n\tmypy shop\n")
  for index, row in ipairs({
    { "mypy shop", "mypy: can't read file 'shop': No such file or directory", false },
    { "ruff check --fix shop/", "E902 No such file or directory\n--> shop:1:1\n\nFound 1 error.", false },
    { "go vet ./shop/...", "pattern ./shop/...: lstat ./shop/: no such file or directory", false },
    { "python -m unittest test_u", NO_MODULE:format(""), false },
    { "python -m unittest test_u", NO_MODULE:format('  File "lib/test_u.py", line 1\n'), true },
    { "ruff check api shop", "shop:1:1: E902\napi/shop/a.py:1:1: F401", true },
    { "ruff check --select F401", "api/shop/a.py:1:1: F401 unused", true },
    { "mypy $FILES", "api/shop/a.py:1: error: no", true },
    { "docker exec web mypy b.py", "b.py:1: error: no", true },
    { "go vet fmt/shop", "# fmt/shop\na.go:1:1: no", true },
    { "cargo test shop", "error: could not compile `shop`", true },
    { "make lint", "mypy: can't read file 'shop': No such file or directory", true },
  }) do
    t.session({ id = "s" .. index })
    t.write("api/shop/a.py", "x = " .. index)
    t.shell(row[1], { status = "failed", output = row[2] })
    t.shell("pytest")
    t.equal({ row[1], row[2], t.stop().block ~= nil }, row)
  end
end)

case("clears a failure by a pass on those of its paths that exist, and counts a path that was removed", function(t)
  t.file("old/a.py", "x = 1")
  t.write("api/a.py", "x = 1")
  t.shell("mypy api shop", { status = "failed", output = "mypy: can't read file 'shop'" })
  t.shell("mypy api")
  t.stop():is_silent()
  t.shell("rm -r old", { writes = { ["old/a.py"] = false } })
  t.shell("mypy old/a.py", { status = "failed", output = "mypy: can't read file 'old/a.py'" })
  t.stop():blocks("`mypy old/a.py` failed")
end)

case("holds a run that pytest could not collect only to the files that it names", function(t)
  t.file("api/tests/test_a.py", "import shop")
  t.file("web/test_b.py", "import site")
  local a, b = "ERROR api/tests/test_a.py\n", "ERROR web/test_b.py - ModuleNotFoundError\n"
  local ending = "!!!! Interrupted: %s during collection !!!!\n%s in 0.11s\n"
  local one, two = ending:format("1 error", "1 error"), ending:format("2 errors", "2 errors")
  for index, row in ipairs({
    { "no tests ran in 0.00s", false },
    { a .. one, false },
    { "ERROR api/tests - ModuleNotFoundError\n" .. one, false },
    { a .. b .. two, true },
    { a .. two, true },
    { "ERROR api/gone.py\n" .. one, true },
    { a .. "1 passed, 1 error in 0.11s", true },
    { a .. one .. "1 failed in 0.11s", true },
  }) do
    t.session({ id = "s" .. index })
    t.write("api/shop.py", "x = " .. index)
    t.shell("pytest", { status = "failed", output = row[1] })
    t.shell("cd api && pytest")
    t.equal({ row[1], t.stop().block ~= nil }, row)
  end
  t.session({ id = "earlier" })
  t.write("api/shop.py", "x = 0")
  t.shell("pytest web", FAILED)
  t.shell("pytest", { status = "failed", output = a .. one })
  t.shell("cd api && pytest")
  t.stop():blocks("`pytest web` failed"):lacks("`pytest` failed")
end)

local OLD_LINT = { status = "failed", output = "F401 `os` imported but unused\n --> old/a.py:1:8\nFound 1 error." }
local OWN_LINT = { status = "failed", output = "old/a.py:1:8: F401\nshop/a.py:1:1: F821\nFound 2 errors." }

case("brings up once a linter that fails only on files that the session left alone", function(t)
  t.file("old/a.py", "import os")
  t.write("shop/a.py", "x = 1")
  t.shell("pytest")
  t.shell("ruff check .", OLD_LINT)
  t.stop():blocks("`ruff check .` failed only on files that you did not edit"):lacks("of 3")
  t.stop():allows():notifies("`ruff check .`")
  t.write("shop/a.py", "x = 2")
  t.shell("pytest")
  t.shell("ruff check .", OLD_LINT)
  t.stop():is_silent()
  t.write("shop/a.py", "y")
  t.shell("ruff check .", OWN_LINT)
  t.stop():blocks("1 of 3")
  t.write("shop/a.py", "x = 3")
  t.shell("ruff check old", OLD_LINT)
  t.stop():blocks("2 of 3")
  t.shell("ruff check .", OLD_LINT)
  t.stop():lacks("of 3")
end)

case("insists on a failure in another file that the edit may have caused, or that is not all in sight", function(t)
  t.file("old/a.py", "import os")
  t.file("old/a.js", "")
  t.file("package.json", '{"scripts":{"lint":"eslint .","check":"eslint . && tsc"}}')
  local eslint = "old/a.js\n  1:1  error  No  %s\n\n1 problem (1 error, 0 warnings)"
  for index, row in ipairs({
    { "shop/a.py", "ruff check . | tail -9", OLD_LINT.output, false },
    { "shop/a.js", "npm run lint", eslint:format("@typescript-eslint/no-unused-vars"), false },
    { "shop/a.js", "npm run lint", eslint:format("import/named"), true },
    { "shop/a.js", "npm run check", eslint:format("no-undef"), true },
    { "shop/a.py", "mypy .", "old/a.py:1: error: no", true },
    { "ruff.toml", "ruff check .", OLD_LINT.output, true },
    { "eslint.config.js", "eslint .", eslint:format("no-undef"), true },
    { "shop/my b.py", "ruff check .", "shop/my b.py:1:1: F821\n" .. OLD_LINT.output, true },
    { "bin/tool", "ruff check bin/tool old", "bin/tool:1:1: F821\n" .. OLD_LINT.output, true },
    { "shop/a.py", "ruff check . | tail -3", OLD_LINT.output, true },
    { "shop/a.py", "ruff check . > lint.log; tail -3 lint.log", OLD_LINT.output, true },
    { "shop/a.py", "ruff check .", "... [90 lines truncated] ...\n" .. OLD_LINT.output, true },
    { "shop/a.py", "ruff check --statistics", "1 F401\nFound 1 error.", true },
  }) do
    t.session({ id = "s" .. index })
    t.write(row[1], "x = " .. index)
    t.shell(row[2], { status = row[2]:find("tail") and "ok" or "failed", output = row[3] })
    t.equal({ row[1], row[2], row[3], t.stop():blocks("failed").block:find("1 of 3") ~= nil }, row)
  end
end)

case("brings up once a lint error that an edited file already had, if the edit cannot have made it", function(t)
  local text = "import os\nimport numpy as np\nnp.ones(1)\nb = c == None\nd = 1\n# noqa\n"
  local unused, none = "F401 [*] `os` imported but unused\n --> a.py:1:8\n", "a.py:4:10: E711 Use `is None`\n"
  local eslint = "a.py\n  1:8  error  'os' is defined but never used  no-unused-vars\n"
  t.file("a.py", text)
  t.git("add", "a.py")
  t.git("commit", "-m", "start")
  local function is_old(id, linter, output, old, new)
    t.session({ id = id })
    t.edit("a.py", old, new)
    t.shell(linter, { status = "failed", output = output })
    return t.stop():blocks("failed").block:find("failed only on lines that you did not edit") ~= nil
  end
  for index, row in ipairs({
    { "ruff check .", unused .. none, "d = 1", "import re\nd = None", true },
    { "eslint .", eslint, "d = 1", "d = 2", true },
    { "eslint .", eslint .. "  5:1  error  No  no-var\n", "d = 1", "d = 2", false },
    { "ruff check .", unused .. none, "b = c", "b = e", false },
    { "ruff check .", none, "np.ones(1)", "np.ones(1)\nb = c == None", false },
    { "ruff check .", "a.py:2:8: F401 `numpy` imported but unused", "np.ones(1)", "pass", false },
    { "ruff check .", unused .. "a.py:4:5: F821 Undefined name `c`", "d = 1", "d = 2", false },
    { "ruff check .", "a.py:1:1: C901 too complex", "d = 1", "d = 2", false },
    { "ruff check .", unused, "# noqa", "", false },
    { "mypy .", none, "d = 1", "d = 2", false },
  }) do
    t.file("a.py", text)
    t.equal({ row[1], row[2], row[3], row[4], is_old("s" .. index, table.unpack(row, 1, 4)) }, row)
  end
  -- The last commit is not what the session found.
  t.file("a.py", text .. "os.sync()\n")
  t.equal(is_old("dirty", "ruff check .", unused, "os.sync()", "pass"), false)
end)

local function move(t, from, to, text)
  return t.shell(("git mv %s %s"):format(from, to), { writes = { [from] = false, [to] = text } })
end

case("leaves a moved file's old errors old, and the session's own its own", function(t)
  t.with("build-verify")
  t.file("a.lua", "local a = 1\nlocal = 1\n")
  move(t, "a.lua", "b.lua", "local a = 2\nlocal = 1\n")
  t.shell("busted")
  t.stop():blocks("b.lua:2", "before your first edit"):lacks("of 3")
  t.write("a.lua", "local = 1\n")
  move(t, "a.lua", "c.lua", "local = 1\n")
  t.shell("busted")
  t.stop():blocks("c.lua:1: <name> expected near '=' (lua)", "1 of 3")
  t.file("d.conf", "local = 2\n")
  move(t, "d.conf", "d.lua", "local = 2\n")
  t.stop():blocks("d.lua:1: <name> expected near '=' (lua)")
end)

case("puts down to a move only what it broke in the project, with or without an earlier check", function(t)
  t.with("build-verify")
  t.file("tsconfig.json", "{}")
  local old = "%s.ts(1,7): error TS2322: Type 'string' is not assignable to type 'number'.\n"
  local text = 'const n: number = "x"\nimport "./c"\n'
  for index, row in ipairs({ { true, false }, { false, false }, { true, true }, { false, true } }) do
    local was_checked, breaks, from, to = row[1], row[2], "a" .. index, "src/b" .. index
    t.session({ id = "s" .. index })
    t.file(from .. ".ts", text)
    if was_checked then
      t.program("tsc", { code = 2, stdout = old:format(from) })
      t.write("c.ts", "// " .. index)
    end
    local new = breaks and to .. ".ts(2,8): error TS2307: Cannot find module './c'.\n" or ""
    t.program("tsc", { code = 2, stdout = old:format(to) .. new })
    move(t, from .. ".ts", to .. ".ts", text)
    t.shell("npm test")
    t.equal({ was_checked, t.stop():lacks("TS2322").block ~= nil }, row)
  end
end)
