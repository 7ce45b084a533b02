-- Turns a session's token counts into dollars.
local model_names = require("lib.session.model-names")
local prices = require("lib.session.prices")

---What budget-tracker publishes as the session state `spend`.
---@class mewkit.Spend
---@field usd number
---@field input_tokens integer those neither read from the cache nor written to it
---@field output_tokens integer
---@field cache_read_tokens integer
---@field cache_write_tokens integer
---@field messages integer
---@field models table<string, number> dollars by model
---@field estimated_models string[] those that have no price
---@field cap? number
---@field capped? boolean

local M = {}

local NUMBERS = { "input", "output", "cache_read", "cache_write_5m", "cache_write_1h", "fast" }

---@param list table<string, mewkit.Price>
---@param names string[]
---@return mewkit.Price? price
---@return string? name
local function first_of(list, names)
  for _, name in ipairs(names) do
    if list[name] ~= nil then
      return list[name], name
    end
  end
end

---@param model string
---@param overrides table<string, mewkit.Price>
---@return mewkit.Price?
local function listed(model, overrides)
  local names = model_names.of(model)
  local built_in = first_of(prices.models, names)
  local own, name = first_of(overrides, names)
  if own == nil then
    return built_in
  end
  local function check(holds, expected)
    if not holds then
      error(("options.prices[%q] %s"):format(name, expected), 0)
    end
  end
  check(type(own) == "table", "must be a table such as { input = 3, output = 15 }")
  local price = setmetatable({}, { __index = built_in }) --[[@as mewkit.Price]]
  local known = { long = true }
  for _, key in ipairs(NUMBERS) do
    check(own[key] == nil or (type(own[key]) == "number" and own[key] >= 0), "needs a number, 0 or more, as " .. key)
    known[key] = true
  end
  for key, value in pairs(own) do
    check(known[key], ("has an unknown key `%s`; use %s or long"):format(key, table.concat(NUMBERS, ", ")))
    price[key] = value
  end
  check(price.input and price.output, "needs both input and output")
  local long = price.long
  check(
    not long or (type(long) == "table" and long.over and long.input and long.output),
    "needs over, input and output in long"
  )
  return price
end

---@param row mewkit.UsageRow
---@param price mewkit.Price
---@return number
local function dollars(row, price)
  local prompt = row.input * price.input
    + row.cache_read * (price.cache_read or price.input * 0.1)
    + row.cache_write_5m * (price.cache_write_5m or price.input * 1.25)
    + row.cache_write_1h * (price.cache_write_1h or price.input * 2)
  local output = row.output * price.output
  if price.long and row.prompt_over >= price.long.over then
    prompt, output = prompt * price.long.input, output * price.long.output
  end
  local factor = (row.fast and price.fast or 1) * (row.us_only and prices.us_only or 1)
  return (prompt + output) * factor / 1e6 + row.web_searches * prices.web_search
end

---Drops the noise of floating-point sums.
---@param usd number
local function rounded(usd)
  return math.floor(usd * 1e8 + 0.5) / 1e8
end

---Dollars as people write them: `$30`, `$4.50`, `$0.0012`.
---@param usd number
---@return string
function M.show(usd)
  if usd > 0 and usd < 0.01 then
    return ("$%.4f"):format(usd)
  end
  return (("$%.2f"):format(usd):gsub("%.00$", ""))
end

---The rate for a model that has no price.
---@param overrides? table<string, mewkit.Price>
---@return mewkit.Price
function M.fallback(overrides)
  return assert(listed("default", overrides or {}))
end

---@param rows mewkit.UsageRow[]
---@param overrides? table<string, mewkit.Price> a project's prices, laid over the built-in ones
---@return mewkit.Spend
function M.of(rows, overrides)
  overrides = overrides or {}
  ---@type mewkit.Spend
  local spend = {
    usd = 0,
    input_tokens = 0,
    output_tokens = 0,
    cache_read_tokens = 0,
    cache_write_tokens = 0,
    messages = 0,
    models = {},
    estimated_models = {},
  }
  for _, row in ipairs(rows) do
    local price = listed(row.model, overrides)
    if not price and not spend.models[row.model] then
      table.insert(spend.estimated_models, row.model)
    end
    local usd = dollars(row, price or M.fallback(overrides))
    spend.usd = rounded(spend.usd + usd)
    spend.models[row.model] = rounded((spend.models[row.model] or 0) + usd)
    spend.input_tokens = spend.input_tokens + row.input
    spend.output_tokens = spend.output_tokens + row.output
    spend.cache_read_tokens = spend.cache_read_tokens + row.cache_read
    spend.cache_write_tokens = spend.cache_write_tokens + row.cache_write_5m + row.cache_write_1h
    spend.messages = spend.messages + row.messages
  end
  return spend
end

return M
