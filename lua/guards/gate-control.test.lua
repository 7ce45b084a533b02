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
  for _, prompt in ipairs({ "##approved", "##approve-all", "##approve?", "please ##approve", "Fine.\n##approve" }) do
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

test("##approve may be followed by words for the agent", function(t)
  t.file("tasks/plans/a.md", "# A\n")
  for _, prompt in ipairs({
    "##approve, go ahead",
    "##approve. Start with the form",
    "##approve!",
    "##approve and continue",
    "##approve the plan and update README.md",
    "##approve please",
    "##approve - looks good",
    "##approve go ahead",
    "##approve, review the form afterwards",
  }) do
    t.prompt(prompt):notifies("approved tasks/plans/a.md")
  end
  t.prompt("##approve, tasks/plans/missing.md please"):notifies("no plan is approved")
  t.prompt("##approve, review"):notifies("has no review")
end)

test("a name among other words approves that plan, and a mistyped one approves none", function(t)
  for _, name in ipairs({ "300101-login", "300102-start-page", "300103-search", "300104-search-and-replace", "z" }) do
    t.file("tasks/plans/" .. name .. ".md", "# Plan\n")
  end
  for _, words in ipairs({
    " logn",
    " logn and continue",
    ", logn",
    " - logn",
    ", 300101-logn",
    " the logn plan",
    " start pg",
    " search and replce",
    " reviw",
    ", reviw",
  }) do
    t.prompt("##approve" .. words):notifies("no plan is approved")
  end
  t.prompt("##approve logn"):notifies("did you mean `login`?")
  for _, words in ipairs({ " login and continue", " the Login plan, thanks", ", login", " `login` please", " login." }) do
    t.prompt("##approve" .. words):notifies("approved tasks/plans/300101-login.md")
  end
  t.prompt("##approve — login"):notifies("approved tasks/plans/300101-login.md")
  t.prompt("##approve start page"):notifies("approved tasks/plans/300102-start-page.md")
  t.prompt("##approve search and replace"):notifies("approved tasks/plans/300104-search-and-replace.md")
  t.prompt("##approve the review and commit"):notifies("has no review")
  t.equal(mewkit.fs.read("tasks/plans/z.md"), "# Plan\n")
end)

test("##approve means the new draft, though an approved plan was ticked after it", function(t)
  local function tick(path)
    t.file(path, ((mewkit.fs.read(path) or ""):gsub("%[ %]", "[x]", 1)))
    mewkit.process.run({ "touch", "-t", "203701010000", path })
  end
  t.file("tasks/plans/abandoned.md", "# Abandoned\n")
  mewkit.process.run({ "touch", "-t", "200101010000", "tasks/plans/abandoned.md" })
  t.file("tasks/plans/old.md", "- [ ] One\n")
  t.prompt("##approve"):notifies("approved tasks/plans/old.md")
  t.file("tasks/plans/new.md", "# New\n")
  tick("tasks/plans/old.md")
  t.prompt("##approve"):notifies("approved tasks/plans/new.md")
  t.prompt("##approve"):notifies("approved tasks/plans/new.md")
end)
