---@meta

---What `##undo` and `##redo` are made of. Only the guards may call `run` and `news`.
---@class mewkit.undo
local undo = {}

---@class mewkit.UndoRequest
---@field redo? boolean
---@field id? string of a step or a turn; by default the session's latest turn
---@field paths? string[] only these, and what is in them
---@field yes? boolean also when the turn moved HEAD

---@class mewkit.UndoResult
---@field title string which turn it was
---@field question? string what the user must confirm first; nothing was changed
---@field changed string[]
---@field kept string[] each path with its reason
---@field notes string[] sentences on what no undo brings back
---@field force? string the command that would restore those too

---Reverses a turn of this session. Files that others also changed are kept.
---@param request mewkit.UndoRequest
---@return mewkit.UndoResult? result
---@return string? problem
function undo.run(request) end

---Each undo and redo that this session has yet to hear of, oldest first. It is given once.
---@return { redo: boolean, paths: string[] }[]? news
---@return string? problem
function undo.news() end

---The directory that holds the snapshots of every project.
---@return string?
function undo.store() end
