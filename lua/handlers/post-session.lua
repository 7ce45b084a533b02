-- Keeps the session's row in the cost log, and stores what the session taught. A halted run has no Stop, only an end.
local mewkit = require("mewkit")

---@param models table<string, number>
---@return string?
local function dearest(models)
  local best
  for model, usd in pairs(models) do
    if not best or usd > models[best] or (usd == models[best] and model < best) then
      best = model
    end
  end
  return best
end

---@param event mewkit.Event
---@return string? failure
local function log_cost(event)
  ---@type mewkit.Spend?
  local spend = mewkit.state.get("spend")
  -- There is none where budget-tracker is switched off.
  if not spend then
    local rows, failure = mewkit.usage.get()
    if not rows then
      return failure
    end
    spend = require("lib.cost").of(rows)
  end
  local model = dearest(spend.models)
  if not model then
    return nil
  end
  local _, failure = mewkit.usage.log({
    model = model,
    cost_usd = spend.usd,
    tokens_in = spend.input_tokens,
    tokens_out = spend.output_tokens,
    cache_write_tokens = spend.cache_write_tokens,
    cache_read_tokens = spend.cache_read_tokens,
    run_id = mewkit.config.setting("MEOWKIT_RUN_ID"),
    host = event.host,
    models = spend.models,
    estimated_models = spend.estimated_models,
  })
  return failure
end

---@param event mewkit.Event
---@return mewkit.Verdict?
return function(event)
  local notices = {}
  local failure = mewkit.config.setting("features.costTracking") and log_cost(event)
  if failure then
    table.insert(notices, "mewkit: this session's cost was not logged: " .. failure)
  end
  notices[#notices + 1] = require("lib.lessons").store(event)
  return notices[1] and { notify = table.concat(notices, "\n") }
end
