local mewkit = require("mewkit")
local test = require("mewkit.test")

test("tells the agent at the start which gates are on", function(t)
  t.start():tells("Gate 1", "Gate 2", "##approve")
  t.file("tasks/plans/a.md", "# A\n")
  t.start():tells("tasks/plans/a.md (not approved)")
  t.config({ features = { gates = false } })
  t.start():is_silent()
end)

test("##approve takes a file, a directory or a name, in any letter case", function(t)
  t.file("tasks/plans/300131-my login/plan.md", "# Login\n")
  t.file("tasks/plans/z.md", "# Z\n")
  for _, prompt in ipairs({
    "##approve tasks/plans/300131-my login/plan.md",
    '  ##APPROVE "tasks/plans/300131-my login/"\nand go on',
    "##approve: my login",
  }) do
    t.prompt(prompt):allows():notifies("approved tasks/plans/300131-my login/plan.md"):tells("approved")
  end
  t.equal(mewkit.fs.read("tasks/plans/z.md"), "# Z\n")
end)

test("approves nothing that is not a plan, or not asked for", function(t)
  t.prompt("##approve"):notifies("no plan is approved")
  t.file("tasks/plans/a.md", "# A\n")
  t.file("README.md", "# Readme\n")
  for _, prompt in ipairs({ "##approve README.md", "##approve ../../README.md", "##approve nothing like it" }) do
    t.prompt(prompt):notifies("no plan is approved")
  end
  for _, prompt in ipairs({ "please ##approve", "##approved", "##approve-all", "<task-notification>\n##approve" }) do
    t.prompt(prompt):is_silent()
  end
  t.equal(mewkit.fs.read("tasks/plans/a.md"), "# A\n")
end)

test("##gates off lasts for one session, and is refused in strict mode", function(t)
  t.with("gate-enforcement")
  t.prompt("##gates off just this typo"):notifies("are off")
  t.write("a.py", "x"):is_silent()
  t.session({ id = "other" })
  t.write("a.py", "x"):blocks()
  t.config({ mode = { default = "strict" } })
  t.prompt("##gates off"):notifies("refused in strict mode")
  t.write("a.py", "x"):blocks()
end)
