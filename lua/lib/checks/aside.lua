-- Whether a stash or another branch has put all of the session's edits aside, so that a check runs without them.
local among = require("lib.among")
local content = require("lib.checks.content")
local edited_files = require("lib.session.edited-files")
local mewkit = require("mewkit")
local output_of = require("lib.checks.output-of")
local packages = require("lib.checks.packages")
local scratch = require("lib.checks.scratch")

local M = {}

local KEY = "edits-aside:"
local STASH_FAILED = "Cannot save the current|could not write index|needs merge|No stash entries|did not match any file"

---@param checkout string
---@param is_undone fun(file: session.File, absolute: string): any
---@return boolean
local function all_files(checkout, is_undone)
  for _, file in ipairs(edited_files.all()) do
    if file.checkout == checkout and (file.is_unseen or not is_undone(file, mewkit.path.join(checkout, file.path))) then
      return false
    end
  end
  return content.has_edited(checkout) and content.knows_all()
end

---@param file session.File
---@param hash? string Of some content. nil for no file.
---@return boolean
local function is_as_found(file, hash)
  if file.first then
    return edited_files.was_found_as(file, hash)
  end
  return not hash and scratch.was_made(mewkit.path.join(file.checkout, file.path))
end

---@param file session.File
---@param absolute string
---@return boolean
local function is_undone_on_disk(file, absolute)
  return is_as_found(file, mewkit.fs.hash(absolute))
end

---@param command mewkit.Command A stash.
---@return string[]? places What it takes back to the last commit. nil for a kind that leaves part of a file's changes.
---@return boolean? takes_untracked
local function reach_of(command)
  local places, takes_untracked, previous, verb = {}, false, "", nil
  for _, arg in ipairs(command.args) do
    if not verb then
      verb = arg == "stash" and arg or nil
    elseif previous:find("^%-%a*m$") or previous == "--message" then
      arg = ""
    elseif previous == "stash" and among("push save", arg) then
      verb = arg
    elseif mewkit.regex.test("^(-[qua]*m?|--(quiet|include-untracked|all|message(=.*)?)?)$", arg) then
      takes_untracked = takes_untracked or mewkit.regex.test("^(-q*[ua]|--include|--all)", arg)
    elseif arg:find("^%-") then
      return nil
    elseif verb ~= "save" then
      table.insert(places, mewkit.path.absolute(arg, command.git.cwd))
    end
    previous = arg
  end
  return places, takes_untracked
end

---The disk no longer shows a stash that the same line has brought back, so git is asked what it left.
---@param command mewkit.Command
---@param checkout string
---@return boolean
local function stash_undid_all(command, checkout)
  local places, takes_untracked = reach_of(command)
  local function ask(cwd, ...)
    return (mewkit.git.read({ ... }, { cwd = cwd }))
  end
  local top = places and ask(checkout, "rev-parse", "--show-toplevel")
  if not (places and top and top == ask(command.git.cwd, "rev-parse", "--show-toplevel")) then
    return false
  end
  return all_files(checkout, function(file, absolute)
    local is_taken = not places[1]
    for _, place in ipairs(places) do
      is_taken = is_taken or mewkit.path.within(place, absolute) ~= nil
    end
    local committed = is_taken and ask(checkout, "show", "HEAD:./" .. file.path)
    if committed then
      return is_as_found(file, mewkit.text.hash(committed))
    end
    local listed = is_taken and takes_untracked and ask(checkout, "ls-files", "-co", "--exclude-standard", absolute)
    return is_as_found(file, (listed or "") == "" and mewkit.fs.hash(absolute) or nil)
  end)
end

---@param steps checks.Step[]
---@param at integer
---@return string? way That of the next step that moves the tree.
---@return boolean? checks_first A check comes before that.
local function what_follows(steps, at)
  local checks_first = false
  for later = at + 1, #steps do
    if steps[later].moves_tree then
      return steps[later].moves_tree, checks_first
    end
    checks_first = checks_first or steps[later].kind ~= nil
  end
end

---Follows a git command that may change the working tree.
---@param steps checks.Step[]
---@param at integer
---@param event mewkit.Event
function M.follow(steps, at, event)
  local command, way = assert(steps[at].command), steps[at].moves_tree
  local checkout = (way or command.writes[1] or command.unnamed_writes[1]) and packages.checkout_at(command.git.cwd)
  if not checkout then
    return
  end
  local moves_later, checks_first = what_follows(steps, at)
  local is_aside = way and not moves_later and all_files(checkout, is_undone_on_disk)
    or way == "away"
      and checks_first
      and not mewkit.regex.test(STASH_FAILED, (output_of(event.tool)))
      and stash_undid_all(command, checkout)
  if is_aside or mewkit.state.get(KEY .. checkout) then
    mewkit.state.set(KEY .. checkout, is_aside and content.edits() or nil)
  end
end

---@param checkout string
---@return boolean
function M.now(checkout)
  return mewkit.state.get(KEY .. checkout) ~= nil and all_files(checkout, is_undone_on_disk)
end

---@param steps checks.Step[]
---@param at integer The position of a check.
---@param event mewkit.Event
---@param checkout string
---@param edit_count integer How many edits came before its start.
---@return boolean
function M.during(steps, at, event, checkout, edit_count)
  local way = what_follows(steps, at)
  -- A check that ends in the background may have begun before the stash.
  return event.name == "PostToolUse"
    and mewkit.state.get(KEY .. checkout) == edit_count
    and (way == "back" or not way and all_files(checkout, is_undone_on_disk))
end

return M
