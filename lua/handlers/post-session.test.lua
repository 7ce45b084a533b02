local mewkit = require("mewkit")
local test = require("mewkit.test")

local LOG = ".meowkit/telemetry/cost-log.json"

local function rows()
  return mewkit.json.decode(mewkit.fs.read(LOG) or "[]") --[[@as table]]
end

local function spent(t, usd)
  t.usage({ { model = "claude-haiku-4-5", input = 10000 }, { model = "claude-sonnet-5", output = usd * 100000 } })
end

test("keeps one row for each session", function(t)
  t.env("MEOWKIT_RUN_ID", "nightly")
  spent(t, 1)
  t.stop():is_silent()
  spent(t, 2)
  t.stop()
  t.session({ id = "other" })
  t.event("SessionEnd")
  t.equal(#rows(), 2)
  local row = rows()[1]
  t.equal({ row.session_id, row.run_id, row.model }, { "test", "nightly", "claude-sonnet-5" })
  t.equal({ row.cost_usd, row.tokens_in, row.tokens_out }, { 2.01, 10000, 200000 })
end)

test("puts each day's share down to that day", function(t)
  t.clock("2030-01-10T10:00:00Z")
  spent(t, 1)
  t.stop()
  local first = rows()[1].date:sub(1, 10)
  t.wait(86400)
  spent(t, 4)
  t.stop()
  local row = rows()[1]
  t.equal({ row.days[first], row.days[row.date:sub(1, 10)] }, { 1.01, 3 })
end)

test("writes no row for a session that used nothing, or with cost tracking off", function(t)
  t.stop():is_silent()
  t.config({ features = { costTracking = false } })
  spent(t, 1)
  t.stop():is_silent()
  t.equal(rows(), {})
end)

test("leaves a log that does not parse alone, and says so", function(t)
  t.file(LOG, "<<<<<<< HEAD")
  spent(t, 1)
  t.stop():allows():notifies("cost-log.json", "repair")
  t.equal(mewkit.fs.read(LOG), "<<<<<<< HEAD")
end)
