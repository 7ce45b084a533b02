-- What the session has cost, and its cap. Owns the state keys `spend` and `budget:*`.
local cost = require("lib.session.cost")
local mewkit = require("mewkit")

local M = {}

-- A host may start its first tools before it has created the transcript, but not this many seconds before.
local TRANSCRIPT_DUE = 10

---@return number
local function cap()
  return mewkit.state.get("budget:cap")
    or mewkit.config.setting("MEOWKIT_BUDGET_CAP")
    or mewkit.config.setting("MEOWKIT_BUDGET_BLOCK")
end

---What budget-tracker last counted.
---@return mewkit.Spend? spend nil where budget-tracker is switched off.
function M.get()
  return mewkit.state.get("spend")
end

---Counts the session afresh.
---@param prices? table<string, mewkit.Price>
---@return mewkit.Spend? spend
---@return string? failure
function M.count(prices)
  local rows, failure = mewkit.usage.get()
  if not rows then
    return nil, failure
  end
  local spend = cost.of(rows, prices)
  spend.cap = cap()
  spend.capped = spend.usd >= spend.cap
  return spend
end

---Counts the session, and publishes the result for other handlers.
---@param prices? table<string, mewkit.Price>
---@return mewkit.Spend
function M.refresh(prices)
  local spend, failure = M.count(prices)
  if not spend then
    error("the cap is not enforced, as the cost cannot be counted: " .. failure, 0)
  end
  mewkit.state.set("spend", spend)
  return spend
end

---Sets this session's cap, whatever the settings say.
---@param usd number
---@return boolean saved
function M.set_cap(usd)
  local _, failure = mewkit.state.set("budget:cap", usd)
  return not failure
end

---Whether someone chose the cap, and so relies on it.
---@return boolean
function M.has_own_cap()
  local chosen = mewkit.state.get("budget:cap") or mewkit.config.setting("MEOWKIT_BUDGET_CAP")
  return chosen ~= nil or mewkit.env.get("MEOWKIT_BUDGET_BLOCK") ~= nil
end

---Whether the model has answered by now, and the host has left nothing to count it by.
---@param event mewkit.Event
---@param spend mewkit.Spend
---@return boolean
function M.is_uncountable(event, spend)
  if next(spend.models) or mewkit.usage.has_transcript() then
    return false
  end
  if event.name ~= "PreToolUse" then
    return event.name == "Stop"
  end
  local first_tool = mewkit.state.get("budget:first-tool") or os.time()
  mewkit.state.set("budget:first-tool", first_tool)
  return os.time() - first_tool >= TRANSCRIPT_DUE
end

---True only the first time in the session, whichever hook gets there.
---@param notice string
---@return boolean
function M.first_time(notice)
  local key, first = "budget:" .. notice, false
  if not mewkit.state.get(key) then
    mewkit.state.update(key, function(done)
      first = not done
      return true
    end)
  end
  return first
end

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

---Keeps the session's row in the cost log.
---@param event mewkit.Event
---@return string? failure
function M.log(event)
  if not mewkit.config.setting("features.costTracking") then
    return nil
  end
  local spend, uncounted = M.get(), nil
  if not spend then
    spend, uncounted = M.count()
  end
  if not spend then
    return uncounted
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

return M
