local test = require("mewkit.test")

local function case(name, body)
  test(name, function(t)
    t.with("verification-tracker")
    t.file("Cargo.toml", "")
    body(t)
  end)
end

case("sends a commit of unverified edits back once, and again after another edit", function(t)
  t.write("src/a.rs", "one")
  t.shell("git add -A && git -c a=b commit -m work"):blocks("git commit", "src/a.rs", "`cargo test`")
  t.shell("git commit -m work"):allows():notifies("unverified", "src/a.rs")
  t.shell("git push"):allows():notifies("git push")
  t.write("src/a.rs", "two")
  t.shell("git push"):blocks("git push")
end)

case("passes verified work and prose", function(t)
  t.write("README.md", "text")
  t.shell("git commit -am docs"):is_silent()
  t.write("src/a.rs", "one")
  t.shell("cargo test")
  t.shell("git commit -am work && git push"):is_silent()
end)

case("reads the whole line", function(t)
  t.shell("sed -i s/a/b/ src/a.rs && git commit -am work"):blocks("src/a.rs")
  t.write("src/a.rs", "one")
  t.shell("cargo test; git commit -am work"):blocks()
  t.write("src/a.rs", "two")
  t.shell("cargo test && git commit -am work"):is_silent()
end)

case("asks only whether the commit waits for the check, whatever follows it", function(t)
  for line, passes in pairs({
    ["npm test && git commit -am x; git status"] = true,
    ["npm test && git add -A && git commit -m 'a; b' && git push\ngit log -1"] = true,
    ["npm test && git commit -am x 2>&1 | tail -3 || echo failed"] = true,
    ["(npm test && git commit -am \"$(cat <<'E'\na\n\nb\nE\n)\"); git status"] = true,
    ["echo x > try.js && npm test && rm try.js && git commit -am x"] = true,
    ["npm test && echo ok; git commit -am x; git status"] = false,
    ["npm test || git commit -am x; git status"] = false,
    ["npm test | tail && git commit -am x; git status"] = false,
    ["npm test; s=$?; git commit -am x; exit $s"] = false,
    ["git stash && npm test && git stash pop && git commit -am x"] = false,
  }) do
    t.write("src/a.rs", line)
    t.equal({ line, t.shell(line).block == nil }, { line, passes })
  end
end)

case("brings up once a syntax error that the file already had", function(t)
  t.with("build-verify")
  t.file("a.lua", "local a = 1\nlocal = 1\n")
  t.edit("a.lua", "a = 1", "a = 2")
  t.shell("busted && git commit -am x"):blocks("before your first edit")
  t.shell("busted && git commit -am x"):allows():notifies("a.lua:2")
  t.edit("a.lua", "a = 2", "a = 3")
  t.shell("busted && git commit -am y"):is_silent()
end)

case("ignores look-alikes and other repositories", function(t)
  t.write("src/a.rs", "one")
  local commands = { 'echo "git commit"', "git stash push", "git push --dry-run", "git -C /elsewhere commit -m x" }
  for _, command in ipairs(commands) do
    t.shell(command):is_silent()
  end
end)

case("follows the switch, the profile and the density", function(t)
  t.write("src/a.rs", "one")
  local quiet = { MEOWKIT_PRECOMPLETION = "off", MEOWKIT_HOOK_PROFILE = "fast", MEOWKIT_AUTOBUILD_MODE = "MINIMAL" }
  for name, value in pairs(quiet) do
    t.env(name, value)
    t.shell("git commit -am work"):is_silent()
    t.env(name, nil)
  end
  t.env("MEOWKIT_AUTOBUILD_MODE", "LEAN")
  t.shell("git commit -am work"):allows():notifies("unverified")
end)

case("sends broken work back once, unless the line runs the failed check again", function(t)
  t.write("src/a.rs", "one")
  t.shell("make lint")
  t.shell("make test", { status = "failed" })
  t.shell("make lint && git commit -am work"):blocks("broken", "`make test` failed")
  t.shell("git commit -am work"):allows():notifies("broken", "`make test`")
  t.write("src/a.rs", "two")
  t.shell("make test && git commit -am work"):is_silent()
end)

case("sends back a commit while a reported error stands", function(t)
  t.with("build-verify")
  t.write("a.lua", "local = 1")
  t.shell("busted other_spec.lua")
  t.shell("git commit -am work"):blocks("a.lua", "<name> expected")
end)

local SAMPLE = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n"

-- Leaves a.md in conflict, with markers that it holds on purpose above git's own.
local function conflict(t)
  t.file("a.md", SAMPLE .. "\n\none\n")
  t.git("add", "-A")
  t.git("commit", "-m", "start")
  t.file("a.md", SAMPLE .. "\n\ntwo\n")
  t.git("stash")
  t.file("a.md", SAMPLE .. "\n\nthree\n")
  t.git("commit", "-am", "other")
  pcall(t.git, "stash", "pop")
end

case("sends back once a commit of the markers that git left in a file", function(t)
  t.write("src/a.rs", "one")
  t.shell("git commit -am work"):blocks()
  t.shell("cargo test")
  conflict(t)
  t.shell("git add -A && git commit -m x"):blocks("a.md:8", "conflict")
  t.shell("git add -A && git commit -m x"):allows():notifies("a.md:8")
  t.git("add", "-A")
  for index, line in ipairs({ "git commit -m x", "cargo test && git commit -m x", "git rebase --continue" }) do
    t.session({ id = "s" .. index })
    t.shell(line):blocks("a.md:8")
  end
end)

case("passes markers that are meant, and a line that may resolve the conflict first", function(t)
  conflict(t)
  t.shell("git checkout --theirs a.md && git commit -am x"):is_silent()
  t.shell("./resolve && git commit -am x"):is_silent()
  t.file("a.md", SAMPLE .. "\n\nfour\n")
  t.file("b.md", SAMPLE)
  t.shell("git add -A && git commit -m x"):is_silent()
  t.git("commit", "-am", "resolved")
  t.file("a.md", "<<<<<<< ours\n")
  t.shell("git commit -am x"):is_silent()
end)

---@param t mewkit.test.Tester
---@param sent_back string[]
---@param passing string[]
local function judge(t, sent_back, passing)
  for _, line in ipairs(sent_back) do
    t.session({ id = line })
    t.shell(line):blocks("a.md:8")
  end
  t.session({ id = "passing" })
  for _, line in ipairs(passing) do
    t.shell(line):is_silent()
  end
end

local FROM_INDEX = {
  "git commit -m x",
  "git add b.md && git commit -m x",
  "git commit -i b.md -m x",
  "git cherry-pick --continue",
  "git merge --continue",
  "echo mended > a.md && git commit -m x",
}
local FROM_DISK = {
  "git commit -am x",
  "git commit -m x a.md",
  "git add . && git commit -m x",
  "git add -u && git rebase --continue",
}
local NEITHER = { "git commit -m x b.md", "echo mended > a.md && git commit -am x" }

case("sends back markers that are staged, unless the commit takes the mended file", function(t)
  conflict(t)
  t.git("add", "-A")
  t.file("a.md", "mended\n")
  t.shell("git commit -m x"):blocks("staged")
  judge(t, FROM_INDEX, FROM_DISK)
  judge(t, {}, NEITHER)
end)

case("passes markers that are only on disk, unless the commit takes them", function(t)
  conflict(t)
  t.file("a.md", "mended\n")
  t.git("add", "-A")
  t.file("a.md", SAMPLE .. "\n\n<<<<<<< Updated upstream\n")
  judge(t, FROM_DISK, FROM_INDEX)
  judge(t, {}, NEITHER)
end)
