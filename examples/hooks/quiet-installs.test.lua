local test = require("mewkit.test")

test("quietens a bare install, and nothing else", function(t)
  t.shell("npm ci"):rewrites("npm ci --no-fund"):allows()
  t.shell("npm install left-pad"):is_silent()
end)
