---@meta
-- Project memory. Every write is validated, scrubbed, scanned and locked; a replay makes the checks and writes nothing.

---@class mewkit.memory
local memory = {}

---@alias mewkit.Store "fixes"|"review-patterns"|"architecture-decisions"|"security-findings"|"quick-notes"

---A note has only `text`.
---@class (exact) mewkit.Draft
---@field text string
---@field context? string
---@field severity? string "critical" and "security" are never pruned.
---@field source? string Who wrote it, such as the handler's name.

---@class (exact) mewkit.Stored
---@field file string From the project's root.
---@field id? string nil for a note, and in a replay.
---@field frequency? integer
---@field repeated boolean The store had it already.
---@field redacted boolean A secret was taken out.
---@field message string All of this in a line for the user.

---@class (exact) mewkit.Remembered
---@field store string
---@field id? string
---@field text string
---@field context string
---@field frequency integer
---@field last_seen? string Such as "2030-01-31".

---@class (exact) mewkit.MemorySummary
---@field total integer Everything that a search can find.
---@field stores table<mewkit.Store, integer>
---@field problems string[] Files that could not be read.
---@field advice? string A suggestion to prune.

---Stores text that starts with `##decision:`, `##pattern:` or `##note:`. For other text both results are nil.
---@param typed string
---@return mewkit.Stored? stored
---@return string? problem
function memory.capture(typed) end

---Adds an entry, or raises the frequency of the one that says the same.
---@param store mewkit.Store
---@param draft mewkit.Draft
---@return mewkit.Stored? stored
---@return string? problem
function memory.add(store, draft) end

---What holds all of the words, in any letter case: the most frequent first, then the newest.
---@param words string
---@return mewkit.Remembered[]
function memory.search(words) end

---@return mewkit.MemorySummary
function memory.summary() end
