-- Which checkout a person means by `##approve review`, in a session that has worked in several.
local mewkit = require("mewkit")
local Repository = require("lib.git.repository")
local snapshot = require("lib.gates.approved-code")

local M = {}

local WAITING = "review-waiting-in"
local WORKED = "source-written-in"

---@param checkout? string Where a commit or a push was refused; nil once that is approved.
function M.await_in(checkout)
  mewkit.state.set(WAITING, checkout)
end

---@param checkout? string Where the session writes source.
function M.note_work_in(checkout)
  if mewkit.state.get(WORKED) ~= checkout then
    mewkit.state.set(WORKED, checkout)
  end
end

---@param event mewkit.Event
---@return string? checkout Another one, where the session last wrote source and code is still uncommitted.
local function work_elsewhere(event)
  local checkout = mewkit.state.get(WORKED)
  local repository = checkout and checkout ~= event.root and mewkit.fs.exists(checkout) and Repository.open(checkout)
  return repository and snapshot.pending(repository)[1] and checkout or nil
end

---@param event mewkit.Event
---@return string checkout The one whose commit was last refused, or else where the work is.
function M.of_review(event)
  local checkout = mewkit.state.get(WAITING) or work_elsewhere(event)
  return checkout and event.root == event.project_root and mewkit.fs.exists(checkout) and checkout or event.root
end

return M
