local mewkit = require("mewkit")
local test = require("mewkit.test")

local PLAN = "tasks/plans/300131-login/plan.md"
local TEXT = "---\ntitle: Login\n---\n\n# Login\n\n- [ ] Form\n- [x] Sketch\n1. [ ] Session\n"

local function approved(t, text)
  t.with("gate-control")
  t.file(PLAN, text or TEXT)
  t.prompt("##approve"):notifies("approved " .. PLAN)
end

local function rewrite(t, old, new)
  t.file(PLAN, (mewkit.fs.read(PLAN) or ""):gsub(old, new, 1))
end

test("refuses source without a plan, by tool or shell, and names the ways out", function(t)
  t.write("src/a.ts", "x")
    :blocks("@@GATE_BLOCK@@", "src/a.ts", "tasks/plans/", "##approve", "##gates off", "--no-gates")
  for _, path in ipairs({
    "docs/../src/a.ts",
    "src/api_legacy/a.ts",
    ".claude/worktrees/f/app.py",
    "requirements.txt",
    "latest.py",
  }) do
    t.write(path, "x"):blocks()
  end
  for _, command in ipairs({ "cat > src/a.ts", "echo x | tee src/a.ts", "sed -i s/a/b/ src/a.ts", "rm src/a.ts" }) do
    t.shell(command):blocks()
  end
end)

test("leaves prose, tests, plans, memory, ignored files and other places free", function(t)
  t.file(".gitignore", "dist/\n")
  for path in
    ([[README.md docs/a.html tests/test_a.py a_test.go src/a.spec.ts pkg/tests/x.rs src/FooTest.java dist/a.js
    C:\Users\dev\.claude\plans\a.md tasks/plans/x/plan.md tasks/contracts/x-sprint-1.md .meowkit/memory/fixes.json /elsewhere/a.py]]):gmatch(
      "%S+"
    )
  do
    t.write(path, "x"):is_silent()
  end
  t.shell("make 2>&1 > /dev/null; cargo test > test.log"):is_silent()
end)

test("opens on approval, not on a status field", function(t)
  t.file(PLAN, "---\nstatus: approved\n---\n# Login\n")
  t.write("src/a.ts", "x"):blocks(PLAN .. " is not approved")
  approved(t)
  t.write("src/a.ts", "x"):is_silent()
end)

test("ticks and other drafts keep the approval", function(t)
  approved(t)
  rewrite(t, "%- %[ %]", "- [x]")
  rewrite(t, "1%. %[ %]", "1. [X]")
  t.file("tasks/plans/300201-other/plan.md", "# Other\n")
  t.file("tasks/plans/README.md", "# Plans\n")
  t.write("src/a.ts", "x"):is_silent()
end)

test("any other change voids it", function(t)
  for old, new in pairs({ Form = "Form and payments", ["title: Login"] = "title: All" }) do
    approved(t)
    rewrite(t, old, new)
    t.write("src/a.ts", "x"):blocks("has changed since")
  end
end)

test("a plan with a BOM, CRLF or no front matter is approved and keeps its form", function(t)
  approved(t, "\239\187\191" .. TEXT:gsub("\n", "\r\n"))
  t.contains(mewkit.fs.read(PLAN), "\239\187\191---\r\ntitle: Login\r\napproval:\r\n")
  t.write("src/a.ts", "x"):is_silent()
  t.file(PLAN, (mewkit.fs.read(PLAN) or ""):gsub("\r", ""))
  t.write("src/a.ts", "x"):is_silent()
  approved(t, "# Bare\n\n---\n\nText")
  t.write("src/a.ts", "x"):is_silent()
end)

test("MeowKit's receipt opens nothing by itself, and ours has the same hash", function(t)
  local body = "\n# Add cart totals\n\n- [ ] Sum line items in cents\n- [ ] Show the total\n"
  local receipt = "plan_hash: 287220661ec3cfc344bdc4adc09ea0239eca922434db568eaf2efd0fd091ca04\n"
  t.file(PLAN, "---\napproval:\n  approved_by: dev\n  " .. receipt .. "---\n" .. body)
  t.write("src/a.ts", "x"):blocks("not approved in this checkout")
  t.file("tasks/plans/300201-newer-draft/plan.md", "# Draft\n")
  t.file("session-state/active-plan.json", '{"slug": "300201-newer-draft"}')
  t.write("src/a.ts", "x"):blocks("newer-draft")

  t.with("gate-control")
  t.file(PLAN, "---\ntitle: x\n---\n" .. body)
  t.prompt("##approve login")
  t.contains(mewkit.fs.read(PLAN), receipt)
  t.contains(mewkit.fs.read("session-state/active-plan.json"), PLAN)
end)

test("a project with contracts needs a signed one, except at LEAN and MINIMAL density", function(t)
  approved(t)
  t.file("tasks/contracts/300131-old-login-sprint-1.md", "---\nstatus: signed\n---\n")
  t.write("src/a.ts", "x"):blocks("@@CONTRACT_GATE_BLOCK@@", "login-sprint-1.md")
  for _, model in ipairs({ "claude-opus-4-6", "claude-haiku-5-5" }) do
    t.session({ id = model, model = model })
    t.write("src/a.ts", "x"):is_silent()
  end
  t.session({ model = "claude-sonnet-4-6" })
  local contract = "tasks/contracts/300131-login-sprint-1.md"
  t.file(contract, "---\nstatus: amended\ngenerator_signed: 2030-01-31\nevaluator_signed: pending\n---\n")
  t.write("src/a.ts", "x"):blocks("is not signed")
  t.file(contract, "---\r\nstatus: Signed\r\n---\r\n")
  t.write("src/a.ts", "x"):is_silent()
end)

test("density never opens the gate", function(t)
  t.env("MEOWKIT_AUTOBUILD_MODE", "MINIMAL")
  t.write("src/a.ts", "x"):blocks()
end)

test("with presence only, a plan need only exist", function(t)
  t.env("MEOWKIT_GATE1_PRESENCE_ONLY", "1")
  t.write("src/a.ts", "x"):blocks()
  t.file("tasks/plans/small.md", "# Small\n")
  t.write("src/a.ts", "x"):allows():notifies("PRESENCE_ONLY")
  t.write("src/a.ts", "y"):is_silent()
end)

test("modes and the config turn it off", function(t)
  for mode, gated in pairs({
    strict = true,
    fast = true,
    ["cost-saver"] = true,
    audit = false,
    architect = false,
    document = false,
  }) do
    t.env("MEOWKIT_MODE", mode)
    t.equal(t.write("src/a.ts", "x").block ~= nil, gated)
  end
  t.env("MEOWKIT_MODE", nil)
  t.config({ features = { gates = false } })
  t.write("src/a.ts", "x"):is_silent()
end)

test("reports source that a script changed, and holds the stop once", function(t)
  t.file("src/a.py", "1")
  t.shell("sh fix.sh", { writes = { ["src/a.py"] = "2", ["README.md"] = "x", ["tests/a.py"] = "x" } })
    :allows()
    :tells("src/a.py", "no plan is approved")
    :notifies("src/a.py", "##undo")
    :lacks("README")
    :lacks("tests/")
  t.stop():blocks("src/a.py")
  t.stop():is_silent()
end)

test("says nothing of by-products, of a change that was put back, or under an approved plan", function(t)
  t.shell("make", { writes = { app = "\0", ["Cargo.lock"] = "x", ["src/__pycache__/a.pyc"] = "x" } }):is_silent()
  t.file("src/a.py", "1")
  t.shell("sh fix.sh", { writes = { ["src/a.py"] = "2" } }):tells()
  t.shell("sh unfix.sh", { writes = { ["src/a.py"] = "1" } }):is_silent()
  t.stop():is_silent()
  approved(t)
  t.shell("sh fix.sh", { writes = { ["src/a.py"] = "2" } }):is_silent()
  t.stop():is_silent()
end)

test("cleaning up, and directories of free files, need no plan", function(t)
  t.file(".gitignore", "/dist/*\n")
  for _, path in ipairs({ "dist/a.js", "tests/a.py", "docs/a/b.md", "src/__pycache__/a.pyc" }) do
    t.file(path, "")
  end
  t.shell("rm -rf dist build node_modules tests src/__pycache__ && git diff > changes.patch"):is_silent()
  t.shell("rm -r docs/a"):is_silent()
  t.shell("rm -rf src"):blocks()
  t.write("Makefile", "all:"):blocks()
end)

test("tells tests and prose from source that is named like them", function(t)
  for path in
    ([[app/src/androidTest/java/Login.kt src/commonTest/kotlin/Cart.kt src/Cart.cy.tsx features/login.feature
    integration_test/app.dart MyAppUITests/Login.swift cypress/support/commands.ts spec/support/helper.rb
    src/app.e2e-spec.ts lib/cart_spec.lua CartSpec.scala pkg/LICENSE-MIT TODO tasks/reports/data.json]]):gmatch(
      "%S+"
    )
  do
    t.equal({ path, t.write(path, "x").block }, { path })
  end
  for path in
    ([[openapi_spec.py src/spec/parser.rs spec/parser.go src/specs/index.ts api.spec.yaml abTest.ts src/AbTest.tsx
    src/main/java/SpeedTest.java src/ab_test/split.py bin/todo scripts/changelog tasks/reports/gen.py]]):gmatch(
      "%S+"
    )
  do
    t.write(path, "x"):blocks(path)
  end
end)

test("sees writes through an inline script's loop or function", function(t)
  for _, command in ipairs({
    "python3 - <<'E'\ndef put(p, s):\n    open(p, 'w').write(s)\nput('src/a.py', 'x')\nE",
    "python3 - <<'E'\nfor p in ['README.md', 'src/a.py']:\n    Path(p).write_text('x')\nE",
  }) do
    t.equal({ command, t.shell(command).block ~= nil }, { command, true })
  end
  for _, command in ipairs({
    'T=$(mktemp); sed -i s/a/b/ "$T"',
    'D=$(mktemp -d) && cd "$D" && sed -i s/a/b/ a.py',
    'sed -i s/a/b/ "$TMPDIR/a.py" /tmp/scratch/$name; make > "$OUT"',
    "for f in $(git ls-files '*.md'); do echo x >> $f; done",
    "git ls-files 'tests/*.py' | xargs sed -i s/a/b/",
    'for f in $(git ls-files); do wc -l "$f" > "/tmp/counts/$f"; lint "$f" > "$f.log"; done',
    "find . -name '*.pyc' -mtime +1 -delete",
    "git ls-files | grep '\\.md$' | xargs sed -i s/a/b/",
    "for f in $(grep -rl old docs/*.md); do sed -i s/a/b/ $f; done",
    "python3 -c \"open(tempfile.mktemp(), 'w').write(open('src/a.py').read())\"",
    "python3 - <<'E'\nfor p in Path('src').rglob('*.py'):\n    open('/tmp/all', 'a').write(p.read_text())\nE",
    "python3 - <<'E'\nfor p in glob.glob('docs/*.md'):\n    open(p, 'w')\nE",
  }) do
    t.equal({ command, t.shell(command).block }, { command })
  end
end)

test("MeowKit's pointer cannot bring an old approval back", function(t)
  local pointer, old = "session-state/active-plan.json", ('{"path": "%s"}'):format(PLAN)
  approved(t)
  t.file("tasks/plans/300201-pay.md", "# Pay\n")
  t.write(pointer, '{"slug": "300201-pay"}'):is_silent()
  mewkit.process.run({ "touch", "-t", "203701010000", pointer })
  t.write(pointer, old):blocks("##approve " .. PLAN)
  t.shell("rm " .. pointer):blocks()

  t.prompt("##approve pay")
  t.file("tasks/plans/300201-pay.md", mewkit.fs.read("tasks/plans/300201-pay.md") .. "More\n")
  for _, text in ipairs({ old, '{"slug": "nothing"}', "" }) do
    t.file(pointer, text)
    mewkit.process.run({ "touch", "-t", "203701010000", pointer })
    t.write("src/a.ts", "x"):blocks("300201-pay.md has changed")
  end
end)

test("`status:` is progress, and any other change is pointed out at the edit", function(t)
  approved(t, "---\nstatus: draft\n---\n- [ ] Form\n- [ ] Session\n")
  t.edit(PLAN, "status: draft", "status: in-progress"):is_silent()
  t.edit(PLAN, "[ ] Form", "[x] Form"):is_silent()
  t.write("src/a.ts", "x"):is_silent()
  t.edit(PLAN, "Session", "Payments"):tells("voids its approval", "##approve " .. PLAN)
  t.write("src/a.ts", "y"):blocks("has changed")
end)

test("a backup or a picture is not source", function(t)
  t.file("src/a.py", "1")
  t.file("logo.png", "1")
  t.shell("cp README.md README.md.bak; cp src/a.py src/a.py.orig; curl -o Shot.PNG localhost/a"):is_silent()
  t.shell("mv src/a.py src/a.py.bak"):blocks("src/a.py")
  t.shell("cp src/a.py.orig src/a.py"):blocks("src/a.py")
  t.shell("rm logo.png"):blocks("logo.png")
end)

test("a bare ##approve means this session's plan, and each session keeps its own", function(t)
  t.with("gate-control")
  for _, name in ipairs({ "one", "two" }) do
    t.session({ id = name })
    t.write("tasks/plans/" .. name .. ".md", "- [ ] Step\n")
  end
  for _, name in ipairs({ "one", "one", "two" }) do
    t.session({ id = name })
    t.prompt("##approve"):notifies("approved tasks/plans/" .. name .. ".md")
  end
  t.edit("tasks/plans/two.md", "Step", "Leap")
  t.write("src/a.ts", "x"):blocks("two.md has changed")
  t.session({ id = "one" })
  t.write("src/a.ts", "x"):is_silent()
end)
