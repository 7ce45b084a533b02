-- Keeps the session's cost in the state `spend`, warns once, and halts the agent at the cap.
local mewkit = require("mewkit")

---@param usd number
local function money(usd)
  return (usd > 0 and usd < 0.01) and ("$%.4f"):format(usd) or (("$%.2f"):format(usd):gsub("%.00$", ""))
end

---True only the first time in the session, whichever hook gets there.
---@param key string
local function first_time(key)
  local first = false
  if not mewkit.state.get(key) then
    mewkit.state.update(key, function(done)
      first = not done
      return true
    end)
  end
  return first
end

---Obeys a prompt that starts with `##budget N`.
---@param prompt string
---@return string? reply
local function obey(prompt)
  local rest = prompt:sub(1, 200):lower():match("^%s*##budget%f[^%w_-][: \t]*(.*)")
  if not rest then
    return nil
  end
  local amount = rest:match("^%$?(%d*%.?%d+)[.,;!]?%f[%s\0]")
  if not amount then
    return "To change the cap, give it in US dollars, as in `##budget 150`."
  end
  local _, unsaved = mewkit.state.set("budget:cap", tonumber(amount))
  return unsaved and "The cap was not changed." or "The user has set the cap for this session."
end

---Grows whenever any count does.
---@param rows mewkit.UsageRow[]
local function size(rows)
  local sum = 0
  for _, row in ipairs(rows) do
    sum = sum + row.input + row.cache_read + row.cache_write_5m + row.cache_write_1h + row.output + row.web_searches
  end
  return sum
end

---Brings `spend` up to date. Between tool calls the price table is loaded only if the counts have changed.
---@param event mewkit.Event
---@param prices? table<string, mewkit.Price>
---@return mewkit.Spend
local function refresh(event, prices)
  local rows, failure = mewkit.usage.get()
  if not rows then
    error("the cap is not enforced, as the cost cannot be counted: " .. failure, 0)
  end
  local setting = mewkit.config.setting
  local cap = mewkit.state.get("budget:cap") or setting("MEOWKIT_BUDGET_CAP") or setting("MEOWKIT_BUDGET_BLOCK")
  local counted, spend = size(rows), mewkit.state.get("spend")
  if spend and spend.counted == counted and spend.cap == cap and event.name == "PreToolUse" then
    return spend
  end
  spend = require("lib.cost").of(rows, prices) --[[@as table]]
  spend.counted, spend.cap, spend.capped = counted, cap, spend.usd >= cap
  mewkit.state.set("spend", spend)
  return spend
end

---@param event mewkit.Event
---@param options { prices?: table<string, mewkit.Price> }
---@return mewkit.Verdict?
return function(event, options)
  local reply = event.prompt and obey(event.prompt)
  local spend = refresh(event, options.prices)
  if event.name == "SessionEnd" then
    return nil
  end

  local verdict, notices = {}, {}
  local standing = ("This session has cost about %s; its cap is %s."):format(money(spend.usd), money(spend.cap))
  local way_out = ("type `##budget %.0f` to raise this session's cap"):format((spend.usd * 1.5) // 1 + 1)
  if spend.capped and event.name == "PreToolUse" then
    local advice = ("No more tools will run. The user can %s."):format(way_out)
    verdict.halt = ("@@BUDGET_BLOCK@@\n%s %s\n@@END_BUDGET@@"):format(standing, advice)
  end
  if spend.capped then
    notices[1] = ("%s%s No more tools will run: %s."):format(reply and reply .. " " or "", standing, way_out)
  elseif reply then
    notices[1] = reply .. " " .. standing
    verdict.context = notices[1] .. " Tools can be used."
  elseif spend.usd >= mewkit.config.setting("MEOWKIT_BUDGET_WARN") and first_time("budget:warned") then
    notices[1] = standing
    verdict.context = ("@@BUDGET_WARN@@\n%s Finish what matters most first.\n@@END_BUDGET@@"):format(standing)
  end

  for _, model in ipairs(spend.estimated_models) do
    if first_time("budget:estimated:" .. model) then
      local rate = require("lib.cost").fallback(options.prices)
      local notice = "mewkit has no price for the unknown model %s, so its cost is estimated at %s in and %s out for a"
        .. " million tokens. Set its price in budget-tracker's `options.prices`."
      table.insert(notices, notice:format(model, money(rate.input), money(rate.output)))
    end
  end
  verdict.notify = notices[1] and table.concat(notices, "\n")
  return verdict
end
