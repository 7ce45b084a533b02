---@meta
-- Prompt injection in text.

---@class mewkit
local mewkit = {}

---@class (exact) mewkit.Finding
---@field kind "override"|"role-spoof"|"persona"|"concealment"|"to-agent"|"exfiltration"|"hidden-text"
---@field line integer
---@field pass string "plain", or the disguise that hid it.
---@field excerpt string Short, printable and without secrets.

---At most one finding for each line and kind, in order of line. It is a filter, not a proof.
---@param text string
---@return mewkit.Finding[]
function mewkit.scan(text) end
