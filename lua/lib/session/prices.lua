-- List prices in US dollars for a million tokens. docs/built-ins/budget.md says where they come from.

---@class mewkit.Price
---@field input number
---@field output number
---@field cache_read? number a tenth of `input` unless given
---@field cache_write_5m? number 1.25 times `input` unless given
---@field cache_write_1h? number twice `input` unless given
---@field fast? number what fast mode multiplies every rate by
---@field long? mewkit.LongPrompt

---@class mewkit.LongPrompt
---@field over integer a request whose prompt has more tokens than this costs more as a whole
---@field input number what the input and cache rates are multiplied by
---@field output number what the output rate is multiplied by

local OVER_200K = { over = 200000, input = 2, output = 1.5 }
local OVER_272K = { over = 272000, input = 2, output = 1.5 }

return {
  date = "2026-12-25",
  -- Dollars for one search by the model's own web search tool.
  web_search = 0.01,
  -- What inference that is pinned to the United States multiplies every rate by.
  us_only = 1.1,
  ---@type table<string, mewkit.Price>
  models = {
    -- For a model that is not listed.
    default = { input = 5, output = 25 },

    ["claude-fable-5-2"] = { input = 8, output = 40, cache_read = 0.2, fast = 2 },
    ["claude-fable-5-1"] = { input = 10, output = 50, cache_read = 0.25 },
    ["claude-fable-5"] = { input = 10, output = 50 },
    ["claude-mythos-5-2"] = { input = 8, output = 40, cache_read = 0.2, fast = 2 },
    ["claude-mythos-5-1"] = { input = 10, output = 50, cache_read = 0.25 },
    ["claude-mythos-5"] = { input = 10, output = 50 },
    ["claude-opus-5-6"] = { input = 4, output = 20, cache_read = 0.2, fast = 2 },
    ["claude-opus-5-5"] = { input = 4, output = 20, cache_read = 0.2, fast = 2 },
    ["claude-opus-5"] = { input = 5, output = 25, fast = 2 },
    ["claude-opus-4-8"] = { input = 5, output = 25, fast = 2 },
    ["claude-opus-4-7"] = { input = 5, output = 25, fast = 6 },
    ["claude-opus-4-6"] = { input = 5, output = 25, fast = 6 },
    ["claude-opus-4-5"] = { input = 5, output = 25 },
    ["claude-opus-4-1"] = { input = 15, output = 75 },
    ["claude-opus-4"] = { input = 15, output = 75 },
    ["claude-sonnet-5-6"] = { input = 2, output = 10, cache_read = 0.1 },
    ["claude-sonnet-5-5"] = { input = 2, output = 10, cache_read = 0.1 },
    ["claude-sonnet-5"] = { input = 2, output = 10 },
    ["claude-sonnet-4-6"] = { input = 3, output = 15 },
    ["claude-sonnet-4-5"] = { input = 3, output = 15 },
    ["claude-sonnet-4"] = { input = 3, output = 15 },
    ["claude-3-7-sonnet"] = { input = 3, output = 15 },
    ["claude-3-5-sonnet"] = { input = 3, output = 15 },
    ["claude-haiku-5-5"] = { input = 0.1, output = 0.5, long = { over = 100000, input = 5, output = 5 } },
    ["claude-haiku-4-5"] = { input = 1, output = 5 },
    ["claude-3-5-haiku"] = { input = 0.8, output = 4 },

    ["gpt-6.3-astra"] = { input = 8, output = 40, cache_read = 0.4, fast = 2, long = OVER_272K },
    ["gpt-6.2-astra"] = { input = 8, output = 40, cache_read = 0.4, fast = 2, long = OVER_272K },
    ["gpt-6.2-sol"] = { input = 2, output = 10, cache_read = 0.1, fast = 2, long = OVER_272K },
    ["gpt-6.1-sol"] = { input = 2, output = 10, cache_read = 0.1, fast = 2, long = OVER_272K },
    ["gpt-6.1-terra"] = { input = 1, output = 5, cache_read = 0.05, fast = 2, long = OVER_272K },
    ["gpt-6-astra"] = { input = 10, output = 50, fast = 2, long = OVER_272K },
    ["gpt-6-sol"] = { input = 2, output = 10, fast = 2, long = OVER_272K },
    ["gpt-6-luna"] = { input = 0.1, output = 0.5, fast = 2, long = OVER_272K },
    ["gpt-5.6"] = { input = 5, output = 30, fast = 2, long = OVER_272K },
    ["gpt-5.6-sol"] = { input = 5, output = 30, fast = 2, long = OVER_272K },
    ["gpt-5.6-terra"] = { input = 2, output = 12, fast = 2, long = OVER_272K },
    ["gpt-5.6-luna"] = { input = 0.2, output = 1.2, fast = 2, long = OVER_272K },
    ["gpt-5.5"] = { input = 5, output = 30, fast = 2.5, long = OVER_272K },
    ["gpt-5.4"] = { input = 2.5, output = 15, fast = 2, long = OVER_272K },
    ["gpt-5.4-mini"] = { input = 0.75, output = 4.5, fast = 2 },
    ["gpt-5.3-codex"] = { input = 1.75, output = 14, fast = 2 },
    ["gpt-5.2"] = { input = 1.75, output = 14, fast = 2 },
    ["gpt-5.2-codex"] = { input = 1.75, output = 14 },
    ["gpt-5.1"] = { input = 1.25, output = 10, fast = 2 },
    ["gpt-5.1-codex"] = { input = 1.25, output = 10 },
    ["gpt-5.1-codex-max"] = { input = 1.25, output = 10 },
    ["gpt-5.1-codex-mini"] = { input = 0.25, output = 2 },
    ["gpt-5"] = { input = 1.25, output = 10, fast = 2 },
    ["gpt-5-codex"] = { input = 1.25, output = 10 },
    ["gpt-5-mini"] = { input = 0.25, output = 2, fast = 1.8 },

    ["gemini-4-argon"] = { input = 4, output = 20, cache_read = 0.2 },
    ["gemini-4-carbon"] = { input = 4, output = 20, cache_read = 0.2 },
    ["gemini-4-neon"] = { input = 3, output = 15, cache_read = 0.15 },
    ["gemini-4-hydrogen"] = { input = 1.5, output = 7.5, cache_read = 0.075 },
    ["gemini-3.8-flash"] = { input = 0.75, output = 3.75 },
    ["gemini-3.7-flash"] = { input = 0.75, output = 3.75 },
    ["gemini-3.6-flash"] = { input = 0.75, output = 3.75 },
    ["gemini-3.5-flash"] = { input = 1.5, output = 9 },
    ["gemini-3.5-flash-lite"] = { input = 0.3, output = 2.5 },
    ["gemini-3.1-pro-preview"] = { input = 2, output = 12, long = OVER_200K },
    ["gemini-3.1-pro-preview-customtools"] = { input = 2, output = 12, long = OVER_200K },
    ["gemini-3.1-flash-lite"] = { input = 0.25, output = 1.5 },
    ["gemini-3.1-flash-lite-preview"] = { input = 0.25, output = 1.5 },
    ["gemini-3-pro-preview"] = { input = 2, output = 12, long = OVER_200K },
    ["gemini-3-flash-preview"] = { input = 0.5, output = 3 },
    ["gemini-2.5-pro"] = { input = 1.25, output = 10, long = OVER_200K },
    ["gemini-2.5-flash"] = { input = 0.3, output = 2.5 },
    ["gemini-2.5-flash-lite"] = { input = 0.1, output = 0.4 },
  },
}
