---@meta
-- Secrets in text. Both functions use the project's `scrub.patterns`; one that does not compile is left out
-- and reported to the user.

---@class mewkit
local mewkit = {}

---@class (exact) mewkit.Secret
---@field kind string As in the marker `[REDACTED-KIND]`, or "SECRET" when only its surroundings give it away.
---@field line integer Where it starts.

---The text with each secret replaced by a marker, and otherwise byte for byte.
---@param text string
---@return string
function mewkit.scrub(text) end

---Where the secrets are, in order; never what they are.
---@param text string
---@return mewkit.Secret[]
function mewkit.secrets(text) end
