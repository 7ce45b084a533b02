---@meta

---What `##allow` is made of. Only the guards may call it.
---@class mewkit.refusal
local refusal = {}

---Lets the call that either lane refused last in this session through both, once. If a rule blocked a change
---after that, lifts its hold instead: the result is "kept".
---@return { result: "allowed"|"firm"|"kept"|"none"|"strict", call?: string, by?: string }? outcome
---@return string? problem
function refusal.allow() end
