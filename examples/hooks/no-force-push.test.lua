local test = require("mewkit.test")

test("refuses each spelling", function(t)
  t.shell("git push --force"):blocks("--force-with-lease")
  t.shell("git -C app push -uf origin main"):blocks()
  t.shell("git push --mir"):blocks()
  t.shell("make && sudo bash -c 'git push origin +main'"):blocks()
end)

test("passes the safe form, other commands and mere mentions", function(t)
  t.shell("git push --force-with-lease"):is_silent()
  t.shell("git add -f a && git push"):is_silent()
  t.shell("git commit -m 'never git push --force'"):is_silent()
end)
