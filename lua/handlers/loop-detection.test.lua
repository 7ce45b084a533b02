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
