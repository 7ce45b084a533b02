-- What kind of file a path is. Every gate and check draws its line from here.
local among = require("lib.among")
local mewkit = require("mewkit")

local M = {}

---"data" is a tool's own; "settings" are those of a host or of mewkit.
---@alias mewkit.FileKind "outside"|"data"|"plan"|"prose"|"log"|"ignored"|"settings"|"test"|"source"

local PROSE = " md mdx markdown txt rst adoc asciidoc org "
local PROSE_NAMES = " readme license licence changelog changes authors contributors notice copying contributing todo "
-- Under docs/, pages and pictures are prose too; code is still code.
local DOCUMENT = " html htm svg png jpg jpeg gif webp pdf drawio mmd puml csv tex "
local LEFTOVERS = "__pycache__ .pytest_cache .mypy_cache .ruff_cache .coverage node_modules .DS_Store"
local TEST_DIRECTORIES = " test tests __tests__ spec specs testdata e2e __mocks__ __snapshots__ "

---@param name string
---@return boolean
local function is_build_input(name)
  return name == "cmakelists.txt"
    or name:find("requirements.*%.txt$") ~= nil
    or name:find("^constraints.*%.txt$") ~= nil
end

---Whether a path is a test's, by its directory or its name.
---@param path string
---@return boolean
function M.is_test(path)
  for directory in path:lower():gmatch("([^/]+)/") do
    if among(TEST_DIRECTORIES, directory) or directory:find("%.tests?$") then
      return true
    end
  end
  local name = path:match("^.*/(.*)$") or path
  local lower = name:lower()
  return (
    lower:find("[._-]tests?%.[%w.]+$")
    or lower:find("[._]spec%.[%w.]+$")
    or lower:find("^test_.*%.%w+$")
    or lower:find("^tests?%.%w+$")
    or name:find("%lTests?%.%w+$")
    or lower:find("^conftest%.py$")
  ) ~= nil
end

---Whether a path is what tools leave behind, so that deleting it is no work on the code.
---@param path string
---@return boolean
function M.is_leftover(path)
  for name in path:gmatch("[^/]+") do
    if among(LEFTOVERS, name) or among("pyc tmp bak orig out", name:match("%.(%w+)$")) then
      return true
    end
  end
  return false
end

---The kind that a path from a checkout's root has by its name alone.
---@param path string
---@return mewkit.FileKind
function M.kind_by_name(path)
  path = path:match("^%.claude/worktrees/[^/]+/(.+)$") or path
  local lower = path:lower()
  local top, second = lower:match("^([^/]+)/?([^/]*)")
  local name = lower:match("^.*/(.*)$") or lower
  local extension = name:match("^.+%.(%w+)$")
  if among(" .meowkit session-state .git ", top) then
    return "data"
  elseif top == "tasks" and among(" plans reviews contracts reports active wikis ", second) then
    return "plan"
  elseif among(PROSE, extension) and not is_build_input(name) and not lower:find("requirements/[^/]*%.txt$") then
    return "prose"
  elseif among(PROSE_NAMES, name:match("^%a+$") or name:match("^(licen[cs]e)%-[%w-]+$")) then
    return "prose"
  elseif among(" docs doc ", top) and (among(DOCUMENT, extension) or second == "") then
    return "prose"
  elseif
    among("log patch diff", extension) and not lower:find("patches/")
    or name:find("%.log%.%d+$")
    or name == "nohup.out"
  then
    return "log"
  elseif among(" .claude .codex .gemini .meowkit.config.json ", top) then
    return "settings"
  end
  return M.is_test(path) and "test" or "source"
end

---The kind of what a directory holds. A name with no extension that is not a file may be one, or have been one.
---@param place mewkit.Place
---@return mewkit.FileKind?
local function kind_as_directory(place)
  local is_deleted = (place --[[@as mewkit.Edit]]).kind == "delete"
  if
    place.path:find("[^/]%.%w+$")
    or (mewkit.fs.stat(place.file) or { kind = is_deleted and "directory" }).kind ~= "directory"
  then
    return nil
  end
  return mewkit.git.is_ignored(place.file .. "/any") and "ignored"
    or place.path:lower():find("^docs?/") and "prose"
    or M.kind_by_name(place.path .. "/any")
end

-- Several handlers ask about the same edit.
---@type table<mewkit.Place, mewkit.FileKind>
local known = setmetatable({}, { __mode = "k" })

---@param place mewkit.Place An edit, or what `mewkit.fs.locate` gives.
---@return mewkit.FileKind
function M.kind(place)
  if not known[place] then
    local kind = place.checkout and M.kind_by_name(place.path) or "outside"
    kind = M.is_code(kind) and mewkit.git.is_ignored(place.file) and "ignored" or kind
    known[place] = kind == "source" and kind_as_directory(place) or kind
  end
  return known[place]
end

---Whether a change to a file of this kind needs checking and review.
---@param kind mewkit.FileKind
---@return boolean
function M.is_code(kind)
  return kind == "source" or kind == "test" or kind == "settings"
end

---An edit that stands for files which a command rewrites but which cannot be named, as in `... | xargs sed -i`.
---@param event mewkit.Event
---@param command mewkit.Command
---@return mewkit.Edit?
function M.unseen_edit(event, command)
  if not event.opaque or command.writes[1] then
    return nil
  end
  local git, flags = command.git, " " .. table.concat(command.args, " ", 1, math.min(#command.args, 10))
  local in_place = among("sed gsed perl ruby", command.program)
    and (flags:find(" %-[%dnplEr]*i") or flags:find(" %-%-in%-place"))
  local patches = command.program == "patch" or (git and git.subcommand == "apply")
  local only_looks = flags:find("--check", 1, true) or flags:find("--dry-run", 1, true) or flags:find("stat ", 1, true)
  local place = (in_place or (patches and not only_looks)) and mewkit.fs.locate(command.cwd .. "/.git")
  local path = ("the files that `%s` is given"):format(command.program)
  return place and place.checkout and { path = path, file = command.cwd, checkout = place.checkout, kind = "modify" }
    or nil
end

---"a, b, c and 4 more", each on one line.
---@param paths string[]
---@param limit integer
---@return string
function M.listed(paths, limit)
  local shown = {}
  for index = 1, math.min(#paths, limit) do
    shown[index] = mewkit.text.one_line(paths[index], 200)
  end
  return table.concat(shown, ", ") .. (#paths > limit and (" and %d more"):format(#paths - limit) or "")
end

return M
