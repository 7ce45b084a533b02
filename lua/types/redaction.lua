---@meta
-- The secrets that are kept out of tools' results. These functions give names, and never values.

---@class (exact) mewkit.KnownSecret
---@field name string As in the marker `[REDACTED:NAME]`.
---@field file? string Absolute; nil for a variable of the environment.

---@class mewkit.redaction
local redaction = {}

---Every secret whose value is known.
---@return mewkit.KnownSecret[]
function redaction.list() end

---The name of each known value in a text.
---@param text string
---@return string[]
function redaction.values_in(text) end

---The kind of each private key and vendor's token in a text.
---@param text string
---@return string[]
function redaction.formats_in(text) end

---The name of a known value for each part of it that a result would hide, as when it is shortened or wrapped.
---@param text string
---@return string[]
function redaction.parts_in(text) end

---Before a command: whether its output can be redacted on this host, even if it fails.
---@return boolean
function redaction.reaches_result() end
