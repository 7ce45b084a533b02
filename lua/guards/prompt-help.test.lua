local commands = require("lib.prompt-commands")
local test = require("mewkit.test")

test("##help lists every command, and stops a prompt that says nothing else", function(t)
  for _, command in ipairs(commands.ALL) do
    t.prompt(" ##Help\r\n"):halts(command.usage, command.does):lacks("(off")
  end
  t.prompt("##help me fix the build"):allows():notifies("##approve")
end)

test("works with the gates and memory off, and says what is off", function(t)
  t.config({ features = { gates = false, memory = false } })
  t.prompt("##help"):halts("(off: features.gates)", "(off: features.memory)")
  t.prompt("##aprove"):notifies("`##approve [PLAN]`")
end)

test("a near miss names the right command", function(t)
  for prompt, usage in pairs({
    ["##aprove"] = "##approve [PLAN]",
    ["##Approved"] = "##approve [PLAN]",
    ["##apporve\nand go on"] = "##approve [PLAN]",
    ["## approve"] = "##approve [PLAN]",
    ["##approve?"] = "##approve [PLAN]",
    ["##gate off"] = "##gates off|on",
    ["## gates off"] = "##gates off|on",
    ["##budget=20"] = "##budget DOLLARS",
    ["##decision use SQLite"] = "##decision: TEXT",
    ["##Decision : use SQLite"] = "##decision: TEXT",
    ["##notes: staging resets"] = "##note: TEXT",
    ["##hlep"] = "##help",
    ["please ##approve"] = "##approve [PLAN]",
    ["Looks good.\n##approve"] = "##approve [PLAN]",
    ["fix it ##gates off"] = "##gates off|on",
  }) do
    t.prompt(prompt):allows():notifies("did nothing", usage, "at the start")
  end
end)

test("leaves headings, pasted text and real commands in peace", function(t)
  for _, prompt in ipairs({
    "## Approve flow",
    "## Decision: use SQLite",
    "## notes\n- one",
    "##Overview",
    "##Notes",
    "##Decision\nWe use SQLite.",
    "###",
    "### approve",
    "##",
    "echo ${name##note}",
    "see\n```\n##approve\n```",
    "<task-notification>\n##approve",
    "##approve",
    "##note: staging resets",
  }) do
    t.prompt(prompt):is_silent()
  end
end)

test("says that a second command in one prompt did nothing", function(t)
  t.prompt("##budget 50\r\n##gates off"):allows():notifies("`##gates`", "did nothing")
  t.prompt("\n##approve\n## Notes\n```\n##gates off\n```"):is_silent()
end)
