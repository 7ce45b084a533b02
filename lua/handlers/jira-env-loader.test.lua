local test = require("mewkit.test")

test("says nothing in a project without Jira", function(t)
  t.start():is_silent()
end)

test("names each variable that is missing or empty", function(t)
  t.file(".claude/.env", "MEOW_JIRA_API_TOKEN=made-up\nMEOW_JIRA_EMAIL=\n")
  t.equal(t.start().context, "[mk:jira] MEOW_JIRA_EMAIL missing\n[mk:jira] MEOW_JIRA_SITE_URL missing")
  t.start():notifies("MEOW_JIRA_EMAIL and MEOW_JIRA_SITE_URL"):lacks("made-up")
end)

test("finds the variables in the environment and in both dotenv files", function(t)
  t.file(".meowkit/.env", "MEOW_JIRA_API_TOKEN='made-up#value'\n")
  t.file(".claude/.env", "MEOW_JIRA_EMAIL=dev@example.com\n")
  t.env("MEOW_JIRA_SITE_URL", "https://jira.example.com")
  t.equal(t.start().context, "[mk:jira] env OK")
  t.equal(t.start().notify, nil)
end)
