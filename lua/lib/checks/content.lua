-- The files that the session has edited, and the contents of them that have passed, so that an undo is recognised.
local edited_files = require("lib.session.edited-files")
local mewkit = require("mewkit")
local packages = require("lib.checks.packages")

local M = {}

local KEY = "checked-content"
local MOST_FILES = 200
local MOST_MOMENTS = 10
local HASH_LENGTH = 12

---A scope's content when a check passed. Files past the first `count` had not been edited yet.
---@class (exact) checks.Moment: checks.Scope
---@field count integer
---@field digest? string nil when it is unknown or has failed since.
---@field time number

---@class (exact) checks.Content
---@field edits integer How many steps have edited.
---@field count integer How many files they have.
---@field checkouts table<string, true> Where.
---@field moments checks.Moment[]
---@field is_full? true

---@return checks.Content
local function get()
  return mewkit.state.get(KEY) or { edits = 0, count = 0, checkouts = {}, moments = {} }
end

---@param apply fun(content: checks.Content)
local function change(apply)
  mewkit.state.update(KEY, function(content)
    content = content or { edits = 0, count = 0, checkouts = {}, moments = {} }
    apply(content)
    return content
  end)
end

---@param file string
---@return string?
local function hash_of(file)
  local hash = mewkit.fs.hash(file)
  return hash and hash:sub(1, HASH_LENGTH)
end

---@return integer count How many steps have edited code in this session.
function M.edits()
  return get().edits
end

---@return boolean knows_all No edited file has gone unrecorded.
function M.knows_all()
  return not get().is_full
end

---@param checkout string
---@return boolean
function M.has_edited(checkout)
  return get().checkouts[checkout] ~= nil
end

---@param edit_count integer
---@return fun(checkout: string, path: string): boolean
function M.edited_after(edit_count)
  local content = get()
  return function(checkout, path)
    local file = edit_count < content.edits and edited_files.find(checkout, path)
    return (file and file.edit or content.is_full and content.edits or 0) > edit_count
  end
end

---@param edits mewkit.Edit[]
---@param is_late? boolean They showed only between calls, so they are taken to precede any check that still runs.
function M.note_edits(edits, is_late)
  local firsts, hashes = {}, {}
  for _, edit in ipairs(table.move(edits, 1, MOST_FILES, 1, {})) do
    hashes[edit] = hash_of(edit.file)
    firsts[edit] = edit.original and mewkit.text.hash(edit.original):sub(1, HASH_LENGTH)
  end
  change(function(content)
    content.edits = content.edits + 1
    for _, edit in ipairs(edits) do
      local file = edited_files.find(edit.checkout, edit.path)
      if not file and content.count >= MOST_FILES then
        content.is_full = true
        return
      elseif not file then
        content.count, content.checkouts[edit.checkout] = content.count + 1, true
        file = { checkout = edit.checkout, path = edit.path, order = content.count, edit = 0, first = firsts[edit] }
      end
      file.is_unseen = hashes[edit] and hashes[edit] == (file.edit == 0 and file.first or file.seen) or nil
      file.seen = hashes[edit]
      file.edit, file.is_deleted = is_late and file.edit or content.edits, edit.kind == "delete" or nil
      edited_files.put(file)
    end
  end)
end

---A name for what a scope's first `count` files hold now.
---@param files session.File[]
---@param scope checks.Scope
---@param count integer
---@param pending table<string, string[]> By checkout, the paths that are unverified.
---@return string? digest nil when that is unknown, or a later file is not as it was at first.
local function digest(files, scope, count, pending)
  local hashes = {}
  for _, file in ipairs(files) do
    if packages.covers(scope, file.checkout, file.path) then
      local hash = hash_of(mewkit.path.join(file.checkout, file.path))
      local now = not file.is_unseen and (hash or file.is_deleted and "gone")
      local listed = "\0" .. table.concat(pending[file.checkout] or {}, "\0") .. "\0"
      local was_scratch = not hash and not file.first and not listed:find("\0" .. file.path .. "\0", 1, true)
      if file.order <= count and now then
        table.insert(hashes, now)
      elseif not was_scratch and (not now or now ~= file.first) then
        return nil
      end
    end
  end
  return not get().is_full and mewkit.text.hash(table.concat(hashes)):sub(1, HASH_LENGTH) or nil
end

---@param scope checks.Scope
---@param is_sound boolean No failure stands, and nothing has been edited since the check began.
function M.note_pass(scope, is_sound)
  local count = get().count
  local moment = { checkout = scope.checkout, directory = scope.directory, count = count, time = mewkit.time.now() }
  moment.digest = is_sound and digest(edited_files.all(), scope, count, {}) or nil
  change(function(content)
    local moments = {}
    for _, old in ipairs(content.moments) do
      local is_replaced = old.directory == moment.directory and (old.digest == moment.digest or not old.digest)
      moments[#moments + 1] = not is_replaced and old or nil
    end
    table.insert(moments, moment)
    content.moments = table.move(moments, math.max(1, #moments - MOST_MOMENTS + 1), #moments, 1, {})
  end)
end

---Content that one check has passed is no longer sound once another fails on it.
function M.note_failure()
  if get().moments[1] then
    change(function(content)
      local files = edited_files.all()
      for _, moment in ipairs(content.moments) do
        moment.digest = digest(files, moment, moment.count, {}) ~= moment.digest and moment.digest or nil
      end
    end)
  end
end

---@param edit mewkit.Edit
---@return checks.Moment? moment The latest pass that speaks for its file.
function M.last_pass(edit)
  local latest
  for _, moment in ipairs(get().moments) do
    latest = packages.covers(moment, edit.checkout, edit.path) and moment or latest
  end
  return latest
end

---@param pending table<string, string[]> By checkout, the paths that are unverified.
---@return checks.Scope[] scopes Those that hold what they held at a pass, or before the session edited them.
function M.restored(pending)
  local files, scopes = edited_files.all(), {}
  for _, moment in ipairs(get().moments) do
    local is_back = moment.digest and digest(files, moment, moment.count, pending) == moment.digest
    scopes[#scopes + 1] = is_back and moment or nil
  end
  for checkout in pairs(pending) do
    local whole = { checkout = checkout, directory = checkout }
    scopes[#scopes + 1] = M.has_edited(checkout) and digest(files, whole, 0, pending) and whole or nil
  end
  return scopes
end

return M
