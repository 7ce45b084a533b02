-- Keeps the session's cost in the state `spend`, warns once, and halts the agent at the cap.
local among = require("lib.among")
local commands = require("lib.prompt-commands")
local cost = require("lib.session.cost")
local mewkit = require("mewkit")
local spending = require("lib.session.spend")

local SCALES = "k m hundred thousand million grand cent cents"
local HALT = "@@BUDGET_BLOCK@@\n%s No more tools will run. The user can %s.\n@@END_BUDGET@@"
local WARNING = "@@BUDGET_WARN@@\n%s Finish what matters most first.\n@@END_BUDGET@@"
local UNCOUNTED = "mewkit cannot enforce the cap of %s: this session has no transcript to count its cost from."
  .. " Run the agent with session persistence on."
local ESTIMATED = "mewkit has no price for the unknown model %s, so its cost is estimated at %s in and %s out for a"
  .. " million tokens. Set its price in budget-tracker's `options.prices`."

---Obeys `##budget N`.
---@param event mewkit.Event
---@return string? reply
local function obey(event)
  local command, argument = commands.given(event)
  if command ~= "budget" then
    return nil
  end
  local digits, next_word = argument:lower():match("^%$?(%d*%.?%d+)[.,;!]?%f[%s\0]%s*(%w*)")
  local amount = tonumber(digits)
  -- The amount of `1 500` or `2 k` goes on after the space.
  if not amount or next_word:find("^%d") or among(SCALES, next_word) then
    return "To change the cap, give it in US dollars, as in `##budget 150`."
  elseif not spending.set_cap(amount) then
    return "The cap was not changed."
  end
  return "The user has set the cap for this session."
end

---@param event mewkit.Event
---@param options { prices?: table<string, mewkit.Price> }
---@return mewkit.Verdict?
return function(event, options)
  local reply = event.prompt and obey(event)
  local spend = spending.refresh(options.prices)
  if event.name == "SessionEnd" then
    return nil
  end

  local verdict, notices = {}, {}
  local standing = ("This session has cost about %s; its cap is %s."):format(cost.show(spend.usd), cost.show(spend.cap))
  if reply then
    standing = reply .. " " .. standing
  end
  if spend.capped then
    local way_out = ("type `##budget %.0f` to raise this session's cap"):format((spend.usd * 1.5) // 1 + 1)
    table.insert(notices, ("%s No more tools will run: %s."):format(standing, way_out))
    if event.name == "PreToolUse" then
      verdict.halt = HALT:format(standing, way_out)
      -- On some hosts no later hook comes.
      spending.log(event)
    end
  elseif reply then
    table.insert(notices, standing)
    verdict.context = standing .. " Tools can be used."
  elseif spend.usd >= mewkit.config.setting("MEOWKIT_BUDGET_WARN") and spending.first_time("warned") then
    table.insert(notices, standing)
    verdict.context = WARNING:format(standing)
  elseif spending.has_own_cap() and spending.is_uncountable(event, spend) and spending.first_time("uncounted") then
    table.insert(notices, UNCOUNTED:format(cost.show(spend.cap)))
  end

  for _, model in ipairs(spend.estimated_models) do
    if spending.first_time("estimated:" .. model) then
      local rate = cost.fallback(options.prices)
      table.insert(notices, ESTIMATED:format(model, cost.show(rate.input), cost.show(rate.output)))
    end
  end
  if #notices > 0 then
    verdict.notify = table.concat(notices, "\n")
  end
  return verdict
end
