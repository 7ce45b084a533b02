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
-- What editors, hosts and test runs drop in a checkout. It is never code, even in a commit.
local LITTER = "__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .ipynb_checkpoints .nyc_output htmlcov "
  .. ".coverage coverage.xml coverage.out lcov.info .eslintcache .DS_Store Thumbs.db desktop.ini"
local LITTER_EXTENSIONS = "pyc pyo swp swo orig rej profraw gcda gcno tsbuildinfo"
local GENERATED = "node_modules .venv venv .tox target dist build out coverage .next .nuxt .cache .gradle"
local PROGRAM = "py pyi js jsx mjs cjs ts tsx mts cts vue svelte astro rs go rb rake php java kt kts scala groovy swift "
  .. "m mm c h cc cpp cxx hpp cs fs vb dart ex exs erl hs ml clj lua pl pm r jl zig nim sh bash zsh ps1 sql tf proto"

local TEST_DIRECTORIES = "test tests __tests__ __test__ testdata test_data test-data e2e cypress __mocks__ "
  .. "__snapshots__ __fixtures__ androidtest testfixtures test_driver step_definitions unittests"
-- As in `integration_test/` and `unit-tests/`. `ab_test/` is a feature.
local TEST_LEVELS = "unit integration e2e functional acceptance smoke regression system ui api browser"
local TEST_EXTENSIONS = "feature bats robot snap"
-- Only some languages call a test a spec, or name it `CartTest`.
local SPEC_LANGUAGES = "js jsx mjs cjs ts tsx mts cts coffee rb lua cr exs sh"
local CLASS_LANGUAGES = "java kt scala groovy cs fs vb php swift m mm cc cpp hs"

---@param name string
---@return boolean
local function is_build_input(name)
  return name == "cmakelists.txt"
    or name:find("requirements.*%.txt$") ~= nil
    or name:find("^constraints.*%.txt$") ~= nil
end

---@param path string
---@param extension? string
---@return boolean
local function is_in_test_directory(path, extension)
  local in_source = false
  for name in path:gmatch("([^/]+)/") do
    local lower = name:lower()
    if
      among(TEST_DIRECTORIES, lower)
      or among(TEST_LEVELS, lower:match("^(%w-)[_-]?tests?$"))
      or lower:find("%.%a*tests?$")
      or name:find("^%u%w+Tests$")
    then
      return true
    elseif among("spec specs", lower) and not in_source then
      if among(SPEC_LANGUAGES, extension) or not among(PROGRAM, extension) then
        return true
      end
    end
    in_source = in_source or among("src lib pkg internal", lower)
  end
  -- A Gradle source set, such as `src/commonTest/kotlin/`.
  return among("java kotlin groovy scala resources", ("/" .. path):match("/src/%l%w*Test%w*/(%a+)/"))
end

---Whether a path is a test's, by its directory or its name.
---@param path string
---@return boolean
function M.is_test(path)
  local name = path:match("^.*/(.*)$") or path
  local lower = name:lower()
  local extension = lower:match("%.(%w+)$")
  local is_class = name:find("^%u%w*[%l%d]Tests?%.") or name:find("^%u%w*[%l%d]Spec%.[skgh]") or name:find("%lIT%.")
  local is_spec = lower:find("[._]spec%.") or lower:find("[._]e2e[.-]") or lower:find("%.cy%.[jt]sx?$")
  return is_in_test_directory(path, extension)
    or among(TEST_EXTENSIONS, extension)
    or (is_spec ~= nil and among(SPEC_LANGUAGES, extension))
    or (is_class ~= nil and among(CLASS_LANGUAGES, extension) and not path:find("src/main/", 1, true))
    or (
        lower:find("[._-]tests?%.[%w.]+$") and not lower:find("^ab%-test")
        or lower:find("^test_.*%.%w+$")
        or lower:find("^tests?%.%w+$")
        or lower:find("%.tftest%.hcl$")
        or lower:find("^conftest%.py$")
      )
      ~= nil
end

---@param path string
---@param names string
---@param extensions? string
---@return boolean
local function has_part(path, names, extensions)
  for name in path:gmatch("[^/]+") do
    if among(names, name) then
      return true
    end
  end
  return among(extensions, path:match("%.(%w+)$"))
end

---Whether a path is one machine's litter, which needs no review.
---@param path string From a checkout's root.
---@return boolean
function M.is_litter(path)
  return has_part(path, LITTER, LITTER_EXTENSIONS)
    or path == ".claude/settings.local.json"
    or (path:find("^%.claude/worktrees/[^/]+/?$") or ("/" .. path):find("/%.coverage%.[^/]+$") or path:find("~$"))
      ~= nil
end

---Whether a path is what tools leave behind, so that deleting it is no work on the code.
---@param path string
---@return boolean
function M.is_leftover(path)
  return has_part(path, LITTER, LITTER_EXTENSIONS) or has_part(path, "node_modules", "tmp bak out")
end

---Whether a path is a program's text that someone wrote, rather than data or a tool's output.
---@param path string
---@return boolean
function M.is_program(path)
  local before_source = ("/" .. path):match("^(.-)/src/") or path
  return among(PROGRAM, path:lower():match("%.(%w+)$")) and not has_part(before_source, GENERATED)
end

---`README` and `pkg/LICENSE-MIT` are prose; `bin/todo` is a script.
---@param path string
---@return boolean
local function has_prose_name(path)
  local name = path:match("[^/]*$")
  local word = name:lower():match("^%a+$") or name:lower():match("^(licen[cs]e)%-[%w-]+$")
  return among(PROSE_NAMES, word)
    and (name:find("^%u") ~= nil or among("readme license licence", word))
    and not has_part(path, "bin sbin script scripts")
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
  local is_program = among(PROGRAM, extension)
  if among(" .meowkit .git ", top) or (top == "session-state" and not is_program) then
    return "data"
  elseif top == "tasks" and among(" plans reviews contracts reports active wikis ", second) and not is_program then
    return "plan"
  elseif among(PROSE, extension) and not is_build_input(name) and not lower:find("requirements/[^/]*%.txt$") then
    return "prose"
  elseif not extension and has_prose_name(path) then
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
---@param counts? fun(kind: mewkit.FileKind): boolean The kinds of file that matter; code by default.
---@return mewkit.Edit?
function M.unseen_edit(event, command, counts)
  local rewrites = event.opaque and require("lib.unseen-edits")(command, counts or M.is_code)
  local place = rewrites and mewkit.fs.locate(command.cwd .. "/.git")
  local path = ("the files that `%s` is given"):format(command.program == "" and ">" or command.program)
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
