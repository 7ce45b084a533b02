---@meta

---The sum of a session's responses that share a price. The counts do not overlap.
---@class mewkit.UsageRow
---@field model string as the transcript names it
---@field fast boolean served in fast mode, or at priority
---@field us_only boolean pinned to inference in the United States
---@field prompt_over integer each prompt had more tokens than this: 0, 100000, 128000, 200000, 256000, 272000 or 512000
---@field messages integer
---@field input integer tokens neither read from the cache nor written to it
---@field cache_read integer
---@field cache_write_5m integer
---@field cache_write_1h integer
---@field output integer reasoning included
---@field web_searches integer

---@class mewkit.usage
local usage = {}

---What this session has used so far, subagents included. Reads only what the transcripts have gained.
---@return mewkit.UsageRow[]? rows
---@return string? message
function usage.get() end

---Whether the host has written this session's transcript. It may not have at the first events.
---@return boolean
function usage.has_transcript() end

---Adds or updates this session's row in the cost log. `date`, `session_id` and `days` are filled in.
---@param row { cost_usd: number, [string]: any }
---@return true? done
---@return string? message
function usage.log(row) end
