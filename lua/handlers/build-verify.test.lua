local checkers = require("lib.build.checkers")
local mewkit = require("mewkit")
local test = require("mewkit.test")

local MARK = "@@BUILD_VERIFY_ERROR@@"

local function case(name, body)
  test(name, function(t)
    t.file("tsconfig.json", "{}")
    t.clock("2030-01-31T09:00:00Z")
    body(t)
  end)
end

local function problem(path, line, message)
  return ("%s(%d,1): error TS1: %s\n"):format(path, line, message)
end

local function old_problems(path, count, first_line)
  local lines = {}
  for index = 1, count do
    lines[index] = problem(path, first_line + index, "old " .. index)
  end
  return table.concat(lines)
end

local function tsc_finds(t, output)
  t.program("tsc", { code = output == "" and 0 or 2, stdout = output })
end

local edits = 0
local function edit(t, path)
  edits = edits + 1
  return t.write(path or "src/a.ts", "let a = " .. edits)
end

case("is silent on valid code, tells of an error, and remembers its fix", function(t)
  tsc_finds(t, "")
  edit(t):is_silent()
  tsc_finds(t, problem("src/z.ts", 9, "far") .. problem("src/a.ts", 1, "near"))
  edit(t):allows():tells(MARK, "2 new errors\nsrc/a.ts:1:1: error TS1: near\nsrc/z.ts:9:1")
  edit(t):tells("still finds 1"):lacks(MARK):lacks("near")
  t.equal(mewkit.state.get("fixed-errors"), nil)
  tsc_finds(t, "")
  edit(t):is_silent()
  t.equal(mewkit.state.get("fixed-errors")[1], { checker = "tsc", path = "src/a.ts", message = "error TS1: near" })
end)

case("only counts old errors, even when their lines move or a syntax error hides them for a while", function(t)
  tsc_finds(t, old_problems("old.ts", 200, 0))
  edit(t):tells("may be older", "old 3", "197 other errors"):lacks("old 4")
  tsc_finds(t, old_problems("old.ts", 200, 7))
  edit(t):is_silent()
  tsc_finds(t, problem("src/a.ts", 1, "syntax"))
  edit(t):tells("1 new error")
  tsc_finds(t, old_problems("old.ts", 200, 7) .. problem("old.ts", 500, "fresh"))
  edit(t):tells("1 new error", "fresh", "200 older errors")
end)

case("tells a repeated message from its older twin", function(t)
  t.file("b.ts", "one()\n")
  tsc_finds(t, problem("b.ts", 1, "same"))
  edit(t)
  t.file("b.ts", "two()\none()\n")
  tsc_finds(t, problem("b.ts", 1, "same") .. problem("b.ts", 2, "same"))
  edit(t):tells("b.ts:1:1"):lacks("b.ts:2:1")
end)

case("with no earlier check, picks out what the edit broke", function(t)
  t.file("src/lib.ts", "export function total(a) {}\n")
  t.file("src/use.ts", "import { total } from './lib'\ntotal(1)\n")
  tsc_finds(t, old_problems("old.ts", 200, 0) .. problem("src/use.ts", 2, "Expected 2 arguments"))
  t.edit("src/lib.ts", "(a)", "(a, b)"):tells("src/use.ts:2:1", "200 other errors"):lacks("old.ts")
end)

case("puts the edited line before the file's other errors, and trims to fit", function(t)
  t.file("a.ts", ("old()\n"):rep(200) .. "let b = 1\n")
  local long = old_problems("a.ts", 200, 0):gsub("old", ("é"):rep(400))
  tsc_finds(t, long .. problem("a.ts", 201, "fresh"))
  local result = t.edit("a.ts", "= 1", "= oops"):tells("201 errors\na.ts:201:1", "more")
  t.equal({ #result.context < 7000, utf8.len(result.context) ~= nil }, { true, true })
end)

case("does not check unchanged content again, unless any source has changed", function(t)
  tsc_finds(t, "")
  t.write("a.ts", "one")
  t.file("README.md", "prose")
  t.write("a.ts", "one")
  t.equal(#t.runs(), 1)
  t.file("other.ts", "changed with no event")
  t.write("a.ts", "one")
  t.equal(#t.runs(), 2)
end)

case("says once that a missing tool checked nothing, and does not take that for a pass", function(t)
  t.program("tsc", false)
  t.write("a.ts", "one"):tells("a.ts was not checked", "tsc is not installed"):lacks(MARK)
  t.write("a.ts", "one"):is_silent()
  tsc_finds(t, problem("a.ts", 1, "bad"))
  t.write("a.ts", "one"):tells(MARK)
end)

case("takes neither a timeout nor a crash for a result", function(t)
  t.env("MEOWKIT_BUILD_VERIFY_TIMEOUT", "2")
  t.program("tsc", { seconds = 99 })
  t.write("a.ts", "one"):is_silent()
  t.wait(60)
  t.read("a.ts"):tells("not checked", "timed out after 2 s"):lacks(MARK)
  t.program("tsc", { code = 1, stderr = "Error: out of memory" })
  t.write("a.ts", "one"):tells("not checked", "out of memory"):lacks(MARK)
end)

local function seconds_of(action)
  local started = mewkit.time.now()
  action()
  return mewkit.time.now() - started
end

local function slow_tsc_finds(t, output)
  t.program("tsc", { seconds = 10, code = output == "" and 0 or 2, stdout = output })
end

case("waits two seconds for a slow checker, later not at all, and tells with the next event", function(t)
  slow_tsc_finds(t, problem("src/a.ts", 1, "late"))
  local function silent_edit()
    edit(t):is_silent()
  end
  local waited = seconds_of(silent_edit)
  t.equal(waited > 1.5 and waited <= 2, true)
  t.read("src/a.ts"):is_silent()
  t.wait(10)
  t.read("src/a.ts"):allows():tells(MARK, "src/a.ts:1:1: error TS1: late")
  t.read("src/a.ts"):is_silent()
  t.equal(seconds_of(silent_edit), 0)
end)

case("waits as long as `wait` says, and again once the checker has become fast", function(t)
  t.options({ wait = 11 })
  slow_tsc_finds(t, problem("src/a.ts", 1, "one"))
  edit(t):tells("one")
  t.program("tsc", { seconds = 20 })
  edit(t):is_silent()
  t.wait(20)
  t.program("tsc", { seconds = 1 })
  edit(t):is_silent()
  t.wait(1)
  t.read("src/a.ts")
  t.program("tsc", { seconds = 1, code = 2, stdout = problem("src/a.ts", 1, "two") })
  edit(t):tells("two")
end)

case("drops a result about content that has since changed", function(t)
  slow_tsc_finds(t, problem("src/a.ts", 1, "mended meanwhile"))
  edit(t)
  t.wait(10)
  t.file("src/a.ts", "changed with no event")
  slow_tsc_finds(t, "")
  t.read("src/a.ts"):is_silent()
  t.stop():is_silent()
  t.equal(#t.runs(), 2)
end)

case("holds a stop for a running checker, and sends the agent back once with what it finds", function(t)
  slow_tsc_finds(t, problem("old.ts", 1, "older") .. problem("src/a.ts", 1, "late"))
  edit(t)
  edit(t, "src/b.ts")
  t.stop():blocks("src/a.ts:1:1"):lacks("old.ts")
  t.stop():is_silent()
end)

case("tells the user of a checker that outlasts a stop", function(t)
  t.options({ checkers = { tsc = { timeout = 100 } } })
  t.program("tsc", { seconds = 90 })
  edit(t)
  t.stop():allows():notifies("tsc has not finished")
end)

case("gives a subagent's result to the subagent", function(t)
  slow_tsc_finds(t, problem("a.ts", 1, "late"))
  t.session({ agent = "helper" })
  t.write("a.ts", "one")
  t.wait(10)
  t.session({})
  t.read("a.ts"):is_silent()
  t.session({ agent = "helper" })
  t.read("a.ts"):tells("late")
end)

case("says that no type was checked while tsc stops at an older error, and blames none on the fix", function(t)
  t.program("tsc", { code = 2, stdout = "old.ts(1,1): error TS1005: ';' expected.\n" })
  edit(t):tells("src/a.ts was not checked by tsc: it stops at an older error, old.ts:1")
  t.program("tsc", { code = 2, stdout = "far.ts(1,1): error TS2322: hidden\n" })
  edit(t):tells("may be older"):lacks("new error")
end)

case("checks JavaScript only where the config asks for it, and says that tsc cannot read Vue", function(t)
  t.program("node")
  tsc_finds(t, problem("a.js", 1, "typed"))
  t.write("a.js", "one"):is_silent()
  t.file("base.json", '{"compilerOptions": {"checkJs": true}}')
  t.file("tsconfig.json", '{"extends": "./base.json"}')
  t.write("a.js", "two"):tells("a.js:1:1: error TS1: typed")
  tsc_finds(t, "")
  t.write("a.vue", "one"):tells("a.vue was not checked by tsc", "vue-tsc")
end)

case("gives node a module's text without its byte order mark", function(t)
  local job = { file = "a.mjs", text = "\u{feff}#!/usr/bin/env node\n", argv = { "node", "--check", "a.mjs" } }
  require("lib.build.checkers.node").prepare(job)
  t.equal({ job.argv, job.stdin }, { { "node", "--check", "--input-type=module" }, "#!/usr/bin/env node\n" })
end)

case("says that Go left a file out, and asks Go only about one with a constraint", function(t)
  t.file("go.mod", "module a")
  t.program("go", { stdout = mewkit.fs.locate("b.go").file .. "\n" })
  t.write("a.go", "package a"):is_silent()
  t.equal(#t.runs(), 1)
  t.write("a_linux.go", "package a"):is_silent()
  t.write("b.go", "//go:build e2e\npackage a"):tells("b.go was not checked by go: a build constraint")
end)

case("says that a module is behind a feature, unless it is a default one", function(t)
  t.program("cargo")
  t.file("Cargo.toml", '[package]\n[features]\ndefault = ["full"]\nfull = ["on"]\non = []\noff = []\n')
  local gated = '#[cfg(feature = "off")]\npub mod a;\nmod b;\n#[cfg(feature = "on")]\nmod c;\n'
  t.file("src/lib.rs", gated .. '#[cfg(not(feature = "off"))]\nmod d;\n')
  t.file("src/a.rs", "mod inner;")
  for _, name in ipairs({ "b", "c", "d" }) do
    t.write(("src/%s.rs"):format(name), "one"):is_silent()
  end
  t.write("src/a/inner.rs", "one"):tells("not checked by cargo: it is behind the feature `off`")
end)

case("is silent on syntax that only the project's newer Python knows", function(t)
  t.program("python3", { code = 1, stdout = "11\n", stderr = "./a.py:2: invalid syntax" })
  t.file("pyproject.toml", '[project]\nrequires-python = ">=3.12,<3.14"\n')
  t.write("a.py", "\ntype Id = int\n"):is_silent()
  t.write("a.py", "\ndef f(:\n"):tells("a.py:2")
  t.session({ id = "another" })
  t.file("pyproject.toml", '[project]\nrequires-python = ">=3.11,<3.14"\n')
  t.write("a.py", "\ntype Id = int\n"):tells("a.py:2")
end)

case("lets a JSON file have comments if it had them, or if its tool allows them", function(t)
  t.write("opencode.json", "// note\n{}"):is_silent()
  t.write("src/x/devcontainer-feature.json", "// note\n{}"):is_silent()
  t.file("a.json", "// note\n[1]")
  t.edit("a.json", "1", "2"):is_silent()
  t.edit("a.json", "2", "2 3"):tells("a.json:2")
  t.edit("a.json", " 3", ""):is_silent()
  t.file("b.json", "[1]")
  t.edit("b.json", "[", "// note\n["):tells("b.json:1")
  t.edit("b.json", "1", "2"):tells("still finds 1")
end)

case("checks under every model", function(t)
  mewkit.state.set("model:", { id = "claude-haiku-4-5", tier = "TRIVIAL", density = "MINIMAL" })
  t.write("a.json", "{"):tells(MARK)
end)

case("copes with thousands of errors", function(t)
  tsc_finds(t, old_problems("old.ts", 5000, 0))
  edit(t):tells("4997 other errors")
  tsc_finds(t, old_problems("old.ts", 5001, 0))
  edit(t):tells("1 new error", "old 5001")
end)

case("runs the checkers of one call side by side, within one wait", function(t)
  for _, name in ipairs({ "a", "b", "c", "d" }) do
    t.file(name .. "/tsconfig.json", "{}")
    t.file(name .. "/x.ts", "")
  end
  t.program("tsc", { seconds = 25 })
  local started = mewkit.time.now()
  t.shell("sed -i s/a/b/ */x.ts"):is_silent()
  t.equal({ #t.runs(), mewkit.time.now() - started <= 2 }, { 4, true })
  t.stop():is_silent()
  t.equal(math.floor(mewkit.time.now() - started + 0.5), 25)
end)

case("runs from the nearest project file, and in the edit's own worktree", function(t)
  t.git("commit", "--allow-empty", "-m", "start")
  t.git("worktree", "add", ".claude/worktrees/fix")
  t.file(".claude/worktrees/fix/web/tsconfig.json", "{}")
  tsc_finds(t, problem("src/a.ts", 1, "bad"))
  edit(t, ".claude/worktrees/fix/web/src/a.ts"):tells("/.claude/worktrees/fix/web/src/a.ts:1:1")
  t.equal(table.concat(t.runs()[1], " "):find("a.ts", 1, true), nil)
end)

case("runs a linter only where it is configured, and the syntax check otherwise", function(t)
  for _, program in ipairs({ "ruff", "mypy", "python3" }) do
    t.program(program)
  end
  t.file("pyproject.toml", "[project]\n")
  t.write("a.py", "one")
  t.file("pyproject.toml", "[tool.ruff]\n")
  t.write("a.py", "two")
  t.equal({ #t.runs(), t.runs()[1][1], t.runs()[2][1] }, { 2, "python3", "ruff" })
end)

case("checks JSON and Lua with no tool", function(t)
  t.write("a.json", '\u{FEFF}{"a": 1}\r\n'):is_silent()
  t.write("a.json", '{\n"a": 1,\n}'):tells(MARK, "a.json:3")
  t.write(".vscode/settings.json", '{\n// note\n"url": "http://a/*,]", /* b */\n}'):is_silent()
  t.write(".vscode/settings.json", '{\n// note\n"a" 1}'):tells("settings.json:3")
  t.write("a.jsonc", '// limits\n[1e999, "\\ud800"]'):is_silent()
  t.write("a.jsonc", "{a: 1}"):tells("a.jsonc:1:2")
  t.write("a.lua", "#!/usr/bin/env lua\nreturn 1ULL"):is_silent()
  t.write("a.lua", "\nlocal = 1"):tells(MARK, "a.lua:2")
end)

case("leaves a file alone whose committed version is in another dialect", function(t)
  t.file("a.json", "{{ template }}")
  t.git("add", "a.json")
  t.git("commit", "-m", "start")
  t.write("a.json", "{{ other }}"):is_silent()
end)

case("starts a checker for every extension in the table", function(t)
  local tried = 0
  t.program("python", false)
  for name, row in pairs(checkers) do
    local checker = assert(row.tool)
    for _, glob in ipairs(row.files) do
      local stem, extensions = glob:match("^%*%*/(.*)%.{?([%w,]+)}?$")
      for extension in (checker.argv and extensions or ""):gmatch("%w+") do
        tried = tried + 1
        t.session({ id = "s" .. tried })
        t.program(checker.argv[1], false)
        t.file(
          ("%s/%s"):format(name, checker.root and checker.root[1] or "none"),
          '{"compilerOptions": {"checkJs": true}}'
        )
        local path = ("%s/%s.%s"):format(name, stem:gsub("%*", "a"), extension)
        t.write(path, "{}"):tells("not checked by " .. name)
      end
    end
  end
  t.equal(tried > 20, true)
end)

case("takes a project's own checkers, and lets it switch one off", function(t)
  t.options({ checkers = { json = false, mix = { files = "**/*.ex", argv = { "mix", "compile", "{file}" } } } })
  t.write("a.json", "{"):is_silent()
  t.program("mix", { code = 1, stderr = "lib/a.ex:3: undefined function" })
  t.write("lib/a.ex", "one"):tells(MARK, "lib/a.ex:3: undefined function")
  t.equal(t.runs(), { { "mix", "compile", "./lib/a.ex" } })
  t.program("mix", { code = 1, stdout = "something is off" })
  t.write("lib/a.ex", "two"):tells(MARK, "something is off")
end)

case("skips ignored files, failed edits, MINIMAL density and the off switch", function(t)
  t.file(".gitignore", "dist\n")
  t.write("dist/a.json", "{"):is_silent()
  t.file("a.json", "{")
  t.edit("a.json", "a", "b", { status = "failed" }):is_silent()
  for name, value in pairs({ MEOWKIT_AUTOBUILD_MODE = "MINIMAL", MEOWKIT_BUILD_VERIFY = "off" }) do
    t.env(name, value)
    t.write("a.json", "{"):is_silent()
    t.env(name, nil)
  end
  t.write("build/a.json", "{"):tells(MARK)
end)

case("does not take the word of macOS's old bash for a syntax error", function(t)
  local stderr = "./a.sh: line 1: syntax error near unexpected token `&'\n"
  t.program("shellcheck", false)
  t.program("bash", { code = 2, stderr = stderr, stdout = "GNU bash, version 3.2.57(1)-release\n" })
  t.write("a.sh", "make |& cat\n"):tells("not checked by bash", "newer syntax"):lacks(MARK)
  t.program("bash", { code = 2, stderr = stderr, stdout = "GNU bash, version 5.3.3(1)-release\n" })
  t.write("a.sh", "make | & cat\n"):tells(MARK, "a.sh:1")
end)
