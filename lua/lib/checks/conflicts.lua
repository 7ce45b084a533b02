-- The conflict markers that git left in files. One that either side already had is meant, as in a fixture.
local Repository = require("lib.git.repository")
local among = require("lib.among")
local mewkit = require("mewkit")
local records = require("lib.checks.record")
local shipping = require("lib.git.shipping")

local KEY = "seen-conflicts"
local MOST_ERRORS = 20
-- These change the index only as `git add` does, and no file but those that they name.
local FOLLOWED = "add status diff cd echo printf cat tail"
local MESSAGES = { disk = "unresolved conflict", index = "unresolved conflict in what is staged" }

---@param checkout string
---@param path string
---@param blobs table<string, string> By stage: "2" is our side, and "3" theirs.
---@param source "disk"|"index"
---@return integer? line
local function marker_in(checkout, path, blobs, source)
  local function show(name)
    return name and mewkit.git.read({ "show", name }, { cwd = checkout }) or ""
  end
  local text = "\n" .. (source == "index" and show(":0:./" .. path) or mewkit.fs.read(checkout .. "/" .. path) or "")
  local sides
  for at, marker in text:gmatch("()\n([<>][<>][<>][<>][<>][<>][<>] [^\r\n]*)") do
    local ours = not sides and show(blobs["2"])
    -- Git remembers a conflict after its commit.
    if ours and ours ~= show("HEAD:./" .. path) then
      return nil
    end
    sides = sides or ours .. show(blobs["3"])
    if not sides:find(marker, 1, true) then
      return select(2, text:sub(1, at --[[@as integer]]):gsub("\n", ""))
    end
  end
end

---@param steps checks.Step[]
---@param at integer The position of a commit.
---@param checkout string
---@return checks.Error[] errors In what it would record. None that a command before it may resolve.
return function(steps, at, checkout)
  local earlier, may_mend = {}, false
  for _, step in ipairs(table.move(steps, 1, at - 1, 1, {})) do
    local git = step.command.git
    if not (step.kind or among(FOLLOWED, git and git.subcommand or step.command.program)) then
      return {}
    end
    earlier[#earlier + 1] = git
    may_mend = may_mend or (step.edits[1] or step.command.writes[1] or step.command.unnamed_writes[1]) ~= nil
  end
  -- `git add` moves a conflict from the first list to the second.
  local listed = mewkit.git.read({ "ls-files", "-z", "--unmerged", "--resolve-undo" }, { cwd = checkout }) or ""
  local paths, blobs, errors = {}, {}, {}
  for blob, stage, path in listed:gmatch("(%x+) (%d)\t([^\0]+)") do
    paths[#paths + 1] = not blobs[path] and path or nil
    blobs[path] = blobs[path] or {}
    blobs[path][stage] = blobs[path][stage] or blob
  end
  local repository = paths[1] and Repository.open(checkout)
  if not repository then
    return {}
  end
  local source_of = shipping.source(repository, assert(steps[at].command.git), earlier)
  for _, path in ipairs(paths) do
    local source = not errors[MOST_ERRORS] and source_of(repository.prefix .. path)
    local line = source and not (may_mend and source == "disk") and marker_in(checkout, path, blobs[path], source)
    errors[#errors + 1] = line and { checker = "git", path = path, line = line, message = MESSAGES[source] } or nil
  end
  -- A conflict comes with no edit, which is what otherwise earns another refusal.
  if errors[1] and mewkit.state.get(KEY) ~= mewkit.text.hash(listed) then
    mewkit.state.set(KEY, mewkit.text.hash(listed))
    records.send_back_again()
  end
  return errors
end
