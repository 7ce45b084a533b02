local test = require("mewkit.test")

test("is silent until a wiki has a page", function(t)
  t.start():is_silent()
  t.file("tasks/wikis/eng/candidates.jsonl", '{"id":"eng/cand-1","title":"T","content":"C"}\n')
  t.file("tasks/wikis/eng/pages/.gitkeep", "")
  t.start():is_silent()
end)

test("says in one line how to search and propose, also after a compaction", function(t)
  t.file("tasks/wikis/eng/pages/a.md", "A page.")
  for _, source in ipairs({ "startup", "compact" }) do
    t.start(source):tells("mewkit wiki search", "mewkit wiki propose eng --origin agent"):lacks("\n")
  end
end)

test("names five wikis at most, and only by a proper slug", function(t)
  for _, name in ipairs({ "A `name`", "a", "b", "c", "d", "e", "f" }) do
    t.file("tasks/wikis/" .. name .. "/pages/a.md", "A page.")
  end
  t.start():tells("(a, b, c, d, e, ...)", "propose WIKI")
end)
