-- The conflict markers that git left in files. One that either side already had is meant, as in a fixture.
local among = require("lib.among")
local mewkit = require("mewkit")
local records = require("lib.checks.record")

local KEY = "seen-conflicts"
local MOST_ERRORS = 20

---@param checkout string
---@param path string
---@param blobs table<string, string> By stage: "2" is our side, and "3" theirs.
---@return integer? line
local function marker_in(checkout, path, blobs)
  local function show(name)
    return name and mewkit.git.read({ "show", name }, { cwd = checkout }) or ""
  end
  local text = "\n" .. (mewkit.fs.read(mewkit.path.join(checkout, path)) or "")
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
---@return checks.Error[] errors None if a command before it may resolve them.
return function(steps, at, checkout)
  for _, step in ipairs(table.move(steps, 1, at - 1, 1, {})) do
    local name = step.command.git and step.command.git.subcommand or step.command.program
    if step.edits[1] or step.command.writes[1] or not (step.kind or among("add status diff cd echo tail", name)) then
      return {}
    end
  end
  -- `git add` moves a conflict from the first list to the second.
  local listed = mewkit.git.read({ "ls-files", "-z", "--unmerged", "--resolve-undo" }, { cwd = checkout }) or ""
  local paths, blobs, errors = {}, {}, {}
  for blob, stage, path in listed:gmatch("(%x+) (%d)\t([^\0]+)") do
    paths[#paths + 1] = not blobs[path] and path or nil
    blobs[path] = blobs[path] or {}
    blobs[path][stage] = blobs[path][stage] or blob
  end
  for _, path in ipairs(paths) do
    local line = not errors[MOST_ERRORS] and marker_in(checkout, path, blobs[path])
    errors[#errors + 1] = line and { checker = "git", path = path, line = line, message = "unresolved conflict" } or nil
  end
  -- A conflict comes with no edit, which is what otherwise earns another refusal.
  if errors[1] and mewkit.state.get(KEY) ~= mewkit.text.hash(listed) then
    mewkit.state.set(KEY, mewkit.text.hash(listed))
    records.send_back_again()
  end
  return errors
end
