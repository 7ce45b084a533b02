local mewkit = require("mewkit")
local test = require("mewkit.test")

local function edit(t, path, number)
  return t.edit(path, "v" .. number - 1, "v" .. number)
end

test("warns at the 4th edit and escalates at every 8th, and is silent in between", function(t)
  for number = 1, 17 do
    local result = edit(t, "src/a.py", number)
    if number == 4 then
      result:tells("@@LOOP_DETECT_WARN@@", "src/a.py", "4 times"):allows()
    elseif number % 8 == 0 then
      result:tells("@@LOOP_DETECT_ESCALATE@@", number .. " times"):allows()
    else
      result:is_silent()
    end
  end
  t.equal(mewkit.state.get("escalated"), { ["src/a.py"] = 16 })
end)

test("counts each file, session and subagent apart", function(t)
  for _, who in ipairs({ {}, { id = "other" }, { agent = "helper" } }) do
    t.session(who)
    for number = 1, 3 do
      edit(t, "a.py", number):is_silent()
      edit(t, "b.py", number):is_silent()
    end
  end
end)

test("says when an edit was undone and redone", function(t)
  t.edit("a.py", "x = 1", "x = 2"):is_silent()
  t.edit("a.py", "x = 2", "x = 1"):is_silent()
  t.edit("a.py", "x = 1", "x = 2"):tells("undone and then redone")
end)

test("sees the same circle in whole-file writes", function(t)
  t.options({ warn = 99 })
  for _, text in ipairs({ "one", "two", "one" }) do
    t.write("a.py", text):is_silent()
  end
  t.write("a.py", "two"):tells("undone and then redone")
end)

test("counts shell edits, but not logs or failed edits", function(t)
  for _ = 1, 3 do
    t.shell("sed -i s/a/b/ a.py > run.log"):is_silent()
    t.edit("a.py", "a", "b", { status = "failed" }):is_silent()
  end
  t.shell("sed -i s/a/b/ a.py > run.log"):tells("a.py has been edited 4 times"):lacks("run.log")
end)

test("has an off switch", function(t)
  t.env("MEOWKIT_LOOP_DETECT", "Off")
  for number = 1, 4 do
    edit(t, "a.py", number):is_silent()
  end
end)

test("counts survive resume and compaction", function(t)
  t.with("project-context-loader")
  for number, source in ipairs({ "resume", "compact", "resume" }) do
    edit(t, "a.py", number)
    t.start(source)
  end
  edit(t, "a.py", 4):tells("4 times")
end)

test("counts what a script changes, and not what it leaves behind", function(t)
  for number = 1, 3 do
    t.shell("sh fix.sh", { writes = { ["a.py"] = "x = " .. number, ["a.lock"] = tostring(number) } }):is_silent()
  end
  t.shell("sh fix.sh", { writes = { ["a.py"] = "x = 4", ["a.lock"] = "4" } }):tells("a.py has been"):lacks("a.lock")
end)

test("is silent about prose, plans, new functions and edits to lines that were there", function(t)
  t.file("a.js", "module.exports = {}\n")
  t.file("b.py", "a = 1\nb = 1\nc = 1\nd = 1\ne = 1\nf = 1\ng = 1\nh = 1\n")
  for number = 1, 8 do
    edit(t, "docs/guide.md", number):is_silent()
    edit(t, "tasks/plans/login.md", number):is_silent()
    local added = ("function f%d() {\n  return 1\n}\nmodule.exports = { f%d,"):format(number, number)
    t.edit("a.js", "module.exports = {", added):is_silent()
    local name = ("abcdefgh"):sub(number, number)
    t.edit("b.py", name .. " = 1", name .. " = 2"):is_silent()
  end
  t.equal(mewkit.state.get("escalated"), nil)
end)

test("counts no formatter's run", function(t)
  t.write("a.js", "f(0)\n")
  for number = 1, 8 do
    local command = number % 2 == 0 and "npx prettier --write a.js" or "npm run format"
    t.shell(command, { writes = { ["a.js"] = ("f(\n%d\n)\n"):format(number) } }):is_silent()
  end
end)

test("counts any edit that follows a failure, and only then speaks of an error", function(t)
  t.file("a.py", "end\n")
  local result
  for number = 1, 4 do
    t.shell("pytest | tail", { output = number .. " failed in 0.1s" }):is_silent()
    result = t.edit("a.py", "end", ("x%d = 1\nend"):format(number))
  end
  result:tells("4 times", "and the error")
  for number = 1, 4 do
    t.shell("grep x b.py", { status = "failed" }):is_silent()
    result = edit(t, "b.py", number)
  end
  result:tells("4 times"):lacks("error")
end)

test("notices a command that fails three times in a row with the same output", function(t)
  local function run(output, status)
    return t.shell("npm test", { status = status or "failed", output = output })
  end
  run("expected 1, got 2 (3 ms)"):is_silent()
  run("expected 1, got 3 (3 ms)"):is_silent()
  run("expected 1, got 3 (4 ms)"):is_silent()
  run("4 passing", "ok"):is_silent()
  run("expected 1, got 3 (5 ms) at 10:00:01"):is_silent()
  t.shell("ls"):is_silent()
  run("expected 1, got 3 (12 ms) at 10:00:09"):is_silent()
  run("expected 1, got 3 (1.2s) at 10:01:00"):tells("@@LOOP_DETECT_WARN@@", "`npm test` has failed 3 times")
  run("expected 1, got 3 (1.2s) at 10:02:00"):is_silent()
  for _ = 1, 3 do
    t.shell("sleep 5; ./is-ready", { status = "failed" }):is_silent()
  end
end)
