-- Judges the files that a call would destroy by where they lie.
local allowed = require("lib.destructive.allowed")
local among = require("lib.among")
local made = require("lib.destructive.made")
local mewkit = require("mewkit")
local places = require("lib.destructive.places")
local unsaved = require("lib.destructive.unsaved")

local M = {}

-- The parts of `.git` that git cannot make again.
local HISTORY = "objects refs logs packed-refs HEAD config modules lfs worktrees"
local MEMORY = ".meowkit/memory"

---Whether a repository has commits that none of its remotes has.
---@param directory string
---@return boolean
local function has_own_commits(directory)
  local args = { "rev-list", "--max-count=1", "--all", "--not", "--remotes", "--tags" }
  return (mewkit.fs.stat(directory .. "/.git") or {}).kind == "directory"
    and (mewkit.git.read(args, { cwd = directory }) or "") ~= ""
end

---@param event mewkit.Event
---@param target destructive.Target
---@param path string From its checkout.
---@return string? kind
local function kind_inside(event, target, path)
  local holder, part = ("/" .. path .. "/"):match("^(.-)/%.git/([^/]*)")
  if holder == "" then
    return (part == "" or among(HISTORY, part)) and not path:find("%.lock$") and not target.names and "repository"
      or nil
  elseif target.some or target.replaced then
    return nil
  elseif target.file == event.project_root then
    return "project"
  elseif mewkit.path.within(MEMORY, path) or path == ".meowkit" then
    return "memory"
  end
  local nested = holder and part == "" and mewkit.path.parent(target.file) or target.file
  return not places.is_generated(path) and has_own_commits(nested) and "repository" or nil
end

---@param event mewkit.Event
---@param target destructive.Target
---@return string? kind
local function kind_outside(event, target)
  local file, stat = target.file, mewkit.fs.stat(target.file)
  local are_disposable = target.names ~= nil
  for _, name in ipairs(target.names or {}) do
    are_disposable = are_disposable and places.is_disposable(event, mewkit.path.join(file, (name:gsub("%*", "x"))))
  end
  if are_disposable or places.is_disposable(event, target.some and not target.names and file .. "/x" or file) then
    return nil
  elseif not stat then
    return not target.written and places.is_precious(file) and "outside" or nil
  elseif stat.kind == "directory" then
    local is_empty = #(mewkit.fs.list(file) or { "unreadable" }) == 0
    return not target.written and (not is_empty or places.is_precious(file) or file == places.home()) and "outside"
      or nil
  elseif made.is_own(file) then
    return nil
  end
  -- New content for a file that another repository tracks is an edit.
  local listing = { "ls-files", "--error-unmatch", "--", file }
  if target.replaced and mewkit.git.read(listing, { cwd = mewkit.path.parent(file) }) then
    return nil
  end
  return (stat.size > 0 or not target.written) and "outside" or nil
end

---@param event mewkit.Event
---@param targets destructive.Target[]
---@return destructive.Loss?
function M.loss(event, targets)
  ---@type table<string, destructive.Target[]>
  local by_checkout = {}
  for _, target in ipairs(targets) do
    if target.unset then
      return { kind = "unset", what = target.file }
    end
    local real, parent = mewkit.fs.realpath(target.file), mewkit.path.parent(target.file)
    -- Deleting a link leaves what it leads to.
    local is_link = parent and real ~= mewkit.path.join(mewkit.fs.realpath(parent), mewkit.path.name(target.file))
    if (not is_link or target.written or target.some) and not allowed.path(event, target.file) then
      target.file = real
      local place, kind = mewkit.fs.locate(real), nil
      if not place.checkout then
        kind = kind_outside(event, target)
      elseif mewkit.fs.exists(real) then
        kind = kind_inside(event, target, place.path)
        if (target.displaced or not target.replaced) and not ("/" .. place.path .. "/"):find("/.git/", 1, true) then
          by_checkout[place.checkout] = by_checkout[place.checkout] or {}
          table.insert(by_checkout[place.checkout], target)
        end
      end
      if kind then
        return { kind = kind, what = (target.some and "files in " or "") .. (kind == "project" and real or place.path) }
      end
    end
  end
  for checkout, inside in pairs(by_checkout) do
    local loss = unsaved.among_targets(event, checkout, inside)
    if loss then
      return loss
    end
  end
end

return M
