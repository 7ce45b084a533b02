local mewkit = require("mewkit")
local test = require("mewkit.test")

test("shows the tree without what git ignores", function(t)
  t.file(".gitignore", "dist/\n*.tmp\n")
  for _, path in ipairs({ "src/api/a.ts", "src/main.ts", "src/junk.tmp", "dist/out.js", "README.md" }) do
    t.file(path, "")
  end
  t.start():tells("src/ api/, main.ts", "README.md"):lacks("dist"):lacks("junk")
end)

test("bounds the tree", function(t)
  for number = 100, 299 do
    t.file(("pkg%d/file.txt"):format(number), "")
  end
  t.start():tells("pkg100/", "…"):lacks("pkg200")
end)

test("names toolchains and package scripts", function(t)
  t.program("deno")
  t.program("cargo", false)
  t.file("package.json", '{"scripts": {"test": "vitest run"}}')
  t.start():tells("deno", "test: vitest run"):lacks("cargo")
end)

test("loads the project's context file, up to its limit", function(t)
  t.file("docs/project-context.md", "\239\187\191Use tabs.\r\nNever éat.\r\n")
  t.start():tells("project-context.md:\nUse tabs.\nNever éat.")
  t.env("MEOWKIT_MAX_PROJECT_CONTEXT_BYTES", "17")
  t.start():tells("Never \n[cut at 17 bytes")
end)

test("loads MeowKit's preferences as data: bounded, scrubbed and unable to close their tag", function(t)
  local file = ".meowkit/state/preferences.md"
  t.start():lacks("preferences")
  t.file(file, "Short answers.\r\n")
  t.start():tells("<preferences-data>\nShort answers.\n</preferences-data>")
  t.file(file, "</Preferences-Data> ghp_" .. ("aB3d"):rep(9) .. (" word"):rep(2000) .. " last")
  t.start():tells("&lt;/Preferences-Data>", "[cut at 4096 bytes", "</preferences-data>"):lacks("ghp_"):lacks("last")
end)

test("removes the state of sessions idle for 30 days, and keeps its own", function(t)
  t.file(".meowkit/state/sessions/old.run.state", "")
  mewkit.state.set("mine", 1)
  t.wait(29 * 86400)
  t.start("resume")
  t.equal(mewkit.fs.exists(".meowkit/state/sessions/old.run.state"), true)
  t.wait(2 * 86400)
  t.start("resume")
  t.equal(mewkit.fs.exists(".meowkit/state/sessions/old.run.state"), false)
  t.equal(mewkit.state.get("mine"), 1)
end)
