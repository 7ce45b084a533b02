-- Whether the session's work is broken, unverified or verified.
local aside = require("lib.checks.aside")
local content = require("lib.checks.content")
local failures = require("lib.checks.failures")
local mewkit = require("mewkit")
local records = require("lib.checks.record")

local M = {}

---@alias checks.Error { checker: string, path: string, line?: integer, message: string, is_old?: boolean }

---@class (exact) checks.State
---@field name "broken"|"unverified"|"verified"|"unedited"
---@field errors checks.Error[]
---@field failures checks.Failure[]
---@field record? checks.Record The files that no pass has followed.

---@param failure checks.Failure
---@param restored checks.Scope[]
---@return boolean
local function is_void(failure, restored)
  for _, file in ipairs({ failure.cwd, table.unpack(failure.files) }) do
    if not mewkit.fs.exists(file) then
      return true
    end
  end
  for _, scope in ipairs(failure.edit > 0 and restored or {}) do
    if scope.checkout == failure.checkout and mewkit.path.within(scope.directory, failure.directory) then
      return true
    end
  end
  return failure.edit > 0 and aside.now(failure.checkout)
end

---It runs nothing and changes nothing, so a status line may ask at any time.
---@param errors? checks.Error[] Those of build-verify that still stand.
---@return checks.State
function M.get(errors)
  local record, failed, standing = records.get(), failures.get(), {}
  local restored = (record or failed[1]) and content.restored(record and record.paths or {}) or {}
  for _, scope in ipairs(record and restored or {}) do
    records.clear(assert(record), scope)
  end
  for _, failure in ipairs(failed) do
    standing[#standing + 1] = content.has_edited(failure.checkout) and not is_void(failure, restored) and failure or nil
  end
  local state = { errors = errors or {}, failures = standing, record = record and next(record.paths) and record }
  state.name = (state.errors[1] or standing[1]) and "broken"
    or state.record and "unverified"
    or content.edits() > 0 and "verified"
    or "unedited"
  return state
end

---Makes an undo final, so that later edits do not bring back what it cleared.
---@param state checks.State
function M.keep(state)
  if not state.record and records.get() then
    records.forget()
  end
  if not state.failures[1] and failures.get()[1] then
    failures.change(function(all)
      local kept = {}
      for _, failure in ipairs(all) do
        kept[#kept + 1] = not content.has_edited(failure.checkout) and failure or nil
      end
      return kept
    end)
  end
end

return M
