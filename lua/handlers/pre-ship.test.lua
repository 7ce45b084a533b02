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
