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
  t.write("a.ts", "one"):tells("not checked", "timed out after 2 s"):lacks(MARK)
  t.wait(60)
  t.program("tsc", { code = 1, stderr = "Error: out of memory" })
  t.write("a.ts", "one"):tells("not checked", "out of memory"):lacks(MARK)
end)

case("backs off from a slow checker, and catches up later", function(t)
  t.program("tsc", { seconds = 25 })
  edit(t):is_silent()
  edit(t):is_silent()
  edit(t):tells("not checked", "slow")
  for _ = 1, 12 do
    t.wait(5)
    edit(t):is_silent()
  end
  t.equal(#t.runs(), 2)
  t.wait(60)
  tsc_finds(t, problem("src/a.ts", 1, "made meanwhile"))
  edit(t, "src/b.ts"):tells("made meanwhile")
end)

case("does not rest after a single slow run that filled a cache", function(t)
  for _, seconds in ipairs({ 25, 1, 25, 1 }) do
    t.program("tsc", { seconds = seconds })
    edit(t):is_silent()
  end
  t.equal(#t.runs(), 4)
end)

case("copes with thousands of errors", function(t)
  tsc_finds(t, old_problems("old.ts", 5000, 0))
  edit(t):tells("4997 other errors")
  tsc_finds(t, old_problems("old.ts", 5001, 0))
  edit(t):tells("1 new error", "old 5001")
end)

case("spends at most a minute on one call", function(t)
  for _, name in ipairs({ "a", "b", "c", "d" }) do
    t.file(name .. "/tsconfig.json", "{}")
    t.file(name .. "/x.ts", "")
  end
  t.program("tsc", { seconds = 25 })
  local started = mewkit.time.now()
  t.shell("sed -i s/a/b/ */x.ts"):tells("c/x.ts was not checked", "d/x.ts was not checked")
  t.equal(math.floor(mewkit.time.now() - started + 0.5), 60)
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
  for name, checker in pairs(require("lib.build.checkers")) do
    for _, glob in ipairs(checker.files) do
      local stem, extensions = glob:match("^%*%*/(.*)%.{?([%w,]+)}?$")
      for extension in (checker.argv and extensions or ""):gmatch("%w+") do
        tried = tried + 1
        t.session({ id = "s" .. tried })
        t.program(checker.argv[1], false)
        t.file(("%s/%s"):format(name, checker.root and checker.root[1] or "none"), "")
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
