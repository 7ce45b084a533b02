local test = require("mewkit.test")

local function case(name, body)
  test(name, function(t)
    t.env("MEOWKIT_TDD", "1")
    body(t)
  end)
end

local function write_source(t)
  return t.write("src/a.py", "x = 1")
end

test("is off by default", function(t)
  write_source(t):is_silent()
end)

case("refuses source until a test fails, then stays open until the next commit", function(t)
  write_source(t):blocks("src/a.py", "--no-tdd")
  t.shell("echo x > src/a.py"):blocks("src/a.py")
  t.shell("pytest")
  write_source(t):blocks()
  t.shell("pytest > results.json", { status = "failed" }):is_silent()
  write_source(t):is_silent()
  t.shell("pytest")
  t.shell("git commit -m work", { status = "failed" })
  write_source(t):is_silent()
  t.shell("git commit -m work")
  write_source(t):blocks()
end)

case("also closes at a commit that the user makes", function(t)
  t.shell("go test ./...", { status = "failed" })
  write_source(t):is_silent()
  t.git("commit", "--allow-empty", "-m", "work")
  write_source(t):blocks()
end)

case("sees a failure behind a pipe, and a test that does not compile", function(t)
  for index, output in ipairs({ "test result: FAILED. 0 passed; 1 failed", "error[E0425]: cannot find function" }) do
    t.session({ id = "s" .. index })
    t.shell("cargo test 2>&1 | tail", { output = output })
    write_source(t):is_silent()
  end
end)

case("takes no other failure for a failing test", function(t)
  t.shell("cargo build", { status = "failed" })
  t.shell("false", { status = "failed" })
  t.shell("pytest", { status = "failed", output = "Exit code 127\nbash: pytest: command not found" })
  t.shell("pytest", { status = "failed", output = "Exit code 5\nno tests ran in 0.01s" })
  t.shell("pytest && false", { status = "failed", output = "3 passed in 0.01s" })
  t.shell("pytest", { status = "unknown" })
  write_source(t):blocks()
end)

case("stays closed when the line failed before any test ran", function(t)
  local not_loaded = 'ERROR: a (unittest.loader._FailedTest.a)\n  File "/usr/lib/python3/unittest/loader.py", line 1\n%s'
    .. "ModuleNotFoundError\n\nRan 1 test in 0.000s\n\nFAILED (errors=1)"
  for index, run in ipairs({
    { "false && python3 -m unittest", "" },
    { "make test", "false\nmake: *** [Makefile:4: lint] Error 1" },
    { "python3 -m unittest a", not_loaded:format("") },
    { "cd . && python3 -m unittest", "", is_red = true },
    { "make test", "./run\nmake: *** [Makefile:2: test] Error 1", is_red = true },
    { "python3 -m unittest a", not_loaded:format('  File "/app/a.py", line 1\n'), is_red = true },
  }) do
    t.session({ id = "s" .. index })
    t.shell(run[1], { status = "failed", output = run[2] })
    t.equal({ index, write_source(t).block == nil }, { index, run.is_red or false })
  end
end)

case("leaves tests, prose and the runner's setup free", function(t)
  for _, path in ipairs({ "tests/test_a.py", "src/a.test.ts", "a_test.go", "README.md", "web/package.json" }) do
    t.write(path, "text"):is_silent()
  end
end)

case("passes an edit that adds or changes a test inside a source file", function(t)
  local code, tests = "fn a() {}\n", "#[cfg(test)]\nmod tests {\n    #[test]\n    fn one() { assert!(true); }\n}\n"
  t.file("src/lib.rs", code)
  t.write("src/lib.rs", code .. tests):is_silent()
  t.edit("src/lib.rs", "assert!(true)", "assert!(false)"):is_silent()
  t.shell("cat >> src/lib.rs <<'E'\n#[tokio::test]\nasync fn two() {}\nE"):is_silent()
  t.write("src/lib.rs", "fn b() {}\n" .. tests):blocks()
  t.edit("src/lib.rs", "fn a() {}", "// #[test]\nfn b() {}"):blocks()
end)

case("gives way to --no-tdd", function(t)
  t.with("tdd-flag-detector")
  t.prompt("--no-tdd")
  write_source(t):is_silent()
end)

test("obeys a mode file only if it was written during the session", function(t)
  t.with("tdd-flag-detector")
  t.start()
  t.file(".claude/session-state/tdd-mode", "on\r\n")
  write_source(t):blocks()
  t.session({ id = "later" })
  t.start()
  write_source(t):is_silent()
  t.session({})
  t.prompt("--no-tdd")
  write_source(t):is_silent()
end)

case("passes a Rust test that is written on one line", function(t)
  local one = "#[test] fn x() { assert!(one()); }"
  for _, before in ipairs({ "fn a() {}\n", "fn a() {} ", "#[cfg(test)]\nmod my_tests { use super::*; " }) do
    t.file("src/lib.rs", before)
    t.write("src/lib.rs", before .. one .. "\nfn b() {}\n"):is_silent()
    t.edit("src/lib.rs", "one()", "two()"):is_silent()
  end
  t.file("src/lib.rs", one .. "\nfn b() {}\n")
  t.edit("src/lib.rs", "fn b() {}", "fn c() {}"):blocks()
  t.edit("src/lib.rs", "fn b() {}", 'fn b() { say("; #[test]") }'):blocks()
end)
