local test = require("mewkit.test")

test("checks the subject, wherever it is given", function(t)
  t.shell("git commit -am 'Fixed stuff'"):blocks("type(scope)")
  t.shell("git commit --message='Fixed stuff'"):blocks()
  t.shell("git commit -F - <<'EOF'\nFixed stuff\nEOF"):blocks()
  t.shell("git commit -m \"$(cat <<'EOF'\nFixed stuff\nEOF\n)\""):blocks()
end)

test("passes a good subject, and a commit that gives none", function(t)
  t.shell("git commit -m 'fix(cart): round totals' -m 'Because of cents.'"):is_silent()
  t.shell("git commit --amend --no-edit"):is_silent()
end)
