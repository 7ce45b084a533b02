-- What kind of file a path is. Every gate and check draws its line from here.
local among = require("lib.among")
local has_any = require("lib.files.has-any")
local hosts = require("lib.files.hosts")
local mewkit = require("mewkit")

local M = {}

---"data" is a tool's own; "settings" are those of a host or of mewkit.
---@alias mewkit.FileKind "outside"|"data"|"plan"|"prose"|"log"|"ignored"|"settings"|"test"|"source"

local PROSE = "md mdx markdown txt rst adoc asciidoc org"
local BUILD_INPUTS =
  { "/cmakelists%.txt$", "requirements[^/]*%.txt$", "requirements/[^/]*%.txt$", "/constraints[^/]*%.txt$" }
local PROSE_NAMES = "readme license licence changelog changes authors contributors notice copying contributing todo"
-- Under docs/, pages and pictures are prose too; code is still code.
local DOCUMENT = "html htm svg png jpg jpeg gif webp pdf drawio mmd puml csv tex"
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
local TEST_NAMES = { "^test_.*%.%w+$", "^tests?%.%w+$", "%.tftest%.hcl$", "^conftest%.py$" }
-- Only some languages call a test a spec, or name it `CartTest`.
local SPEC_LANGUAGES = "js jsx mjs cjs ts tsx mts cts coffee rb lua cr exs sh"
local SPEC_NAMES = { "[._]spec%.", "[._]e2e[.-]", "%.cy%.[jt]sx?$" }
local CLASS_NAMES = { "^%u%w*[%l%d]Tests?%.", "^%u%w*[%l%d]Spec%.[skgh]", "%lIT%." }
local CLASS_LANGUAGES = "java kt scala groovy cs fs vb php swift m mm cc cpp hs"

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
  local name = mewkit.path.name(path)
  local lower = name:lower()
  local extension = lower:match("%.(%w+)$")
  if is_in_test_directory(path, extension) or among(TEST_EXTENSIONS, extension) or has_any(lower, TEST_NAMES) then
    return true
  elseif among(SPEC_LANGUAGES, extension) and has_any(lower, SPEC_NAMES) then
    return true
  elseif among(CLASS_LANGUAGES, extension) and has_any(name, CLASS_NAMES) and not path:find("src/main/", 1, true) then
    return true
  end
  return lower:find("[._-]tests?%.[%w.]+$") ~= nil and not lower:find("^ab%-test")
end

---Whether a file or a directory above it has one of `names`, or the file one of `extensions`.
---@param path string
---@param names string
---@param extensions? string
---@return boolean
function M.has_part(path, names, extensions)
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
  return M.has_part(path, LITTER, LITTER_EXTENSIONS)
    or hosts.is_local_setting(path)
    or has_any(hosts.below("directories", path) or "", { "^worktrees/[^/]+/?$" })
    or has_any("/" .. path, { "/%.coverage%.[^/]+$", "~$" })
end

---Whether a path is what tools leave behind, so that deleting it is no work on the code.
---@param path string
---@return boolean
function M.is_leftover(path)
  return M.has_part(path, LITTER, LITTER_EXTENSIONS) or M.has_part(path, "node_modules", "tmp bak out")
end

---Whether a path is a program's text that someone wrote, rather than data or a tool's output.
---@param path string
---@return boolean
function M.is_program(path)
  local before_source = ("/" .. path):match("^(.-)/src/") or path
  return among(PROGRAM, path:lower():match("%.(%w+)$")) and not M.has_part(before_source, GENERATED)
end

---`README` and `pkg/LICENSE-MIT` are prose; `bin/todo` is a script.
---@param path string
---@return boolean
local function has_prose_name(path)
  local name = mewkit.path.name(path)
  local word = name:lower():match("^%a+$") or name:lower():match("^(licen[cs]e)%-[%w-]+$")
  return among(PROSE_NAMES, word)
    and (name:find("^%u") ~= nil or among("readme license licence", word))
    and not M.has_part(path, "bin sbin script scripts")
end

---The kind that a path from a checkout's root has by its name alone.
---@param path string
---@return mewkit.FileKind
function M.kind_by_name(path)
  path = (hosts.below("directories", path) or ""):match("^worktrees/[^/]+/(.+)$") or path
  local lower = path:lower()
  local top, second = lower:match("^([^/]+)/?([^/]*)")
  local name, extension = mewkit.path.name(lower), mewkit.path.extension(lower)
  local is_program = among(PROGRAM, extension)
  if among(".meowkit .git", top) or (top == "session-state" and not is_program) then
    return "data"
  elseif top == "tasks" and among("plans reviews contracts reports active wikis", second) and not is_program then
    return "plan"
  elseif among(PROSE, extension) and not has_any("/" .. lower, BUILD_INPUTS) then
    return "prose"
  elseif not extension and has_prose_name(path) then
    return "prose"
  elseif among("docs doc", top) and (among(DOCUMENT, extension) or second == "") then
    return "prose"
  elseif among("log patch diff", extension) and not lower:find("patches/") then
    return "log"
  elseif name:find("%.log%.%d+$") or name == "nohup.out" then
    return "log"
  elseif top == ".meowkit.config.json" or hosts.below("directories", path) or hosts.below("settings", path) then
    return "settings"
  elseif M.is_test(path) then
    return "test"
  end
  return "source"
end

---The kind of what a directory holds. A name with no extension that is not a file may be one, or have been one.
---@param place mewkit.Place
---@return mewkit.FileKind
local function kind_as_directory(place)
  if mewkit.path.extension(place.path) then
    return "source"
  end
  local stat, is_deleted = mewkit.fs.stat(place.file), (place --[[@as mewkit.Edit]]).kind == "delete"
  if (stat and stat.kind ~= "directory") or not (stat or is_deleted) then
    return "source"
  elseif mewkit.git.is_ignored(place.file .. "/") then
    return "ignored"
  elseif place.path:lower():find("^docs?/") then
    return "prose"
  end
  return M.kind_by_name(place.path .. "/any")
end

---@param place mewkit.Place
---@return mewkit.FileKind
local function judge(place)
  if not place.checkout then
    return "outside"
  end
  local kind = M.kind_by_name(place.path)
  if M.is_code(kind) and mewkit.git.is_ignored(place.file) then
    return "ignored"
  elseif kind == "source" then
    return kind_as_directory(place)
  end
  return kind
end

-- Several handlers ask about the same edit.
---@type table<mewkit.Place, mewkit.FileKind>
local known = setmetatable({}, { __mode = "k" })

---@param place mewkit.Place An edit, or what `mewkit.fs.locate` gives.
---@return mewkit.FileKind
function M.kind(place)
  known[place] = known[place] or judge(place)
  return known[place]
end

---Whether a change to a file of this kind needs checking and review.
---@param kind mewkit.FileKind
---@return boolean
function M.is_code(kind)
  return kind == "source" or kind == "test" or kind == "settings"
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
  if #paths > limit then
    return ("%s and %d more"):format(table.concat(shown, ", "), #paths - limit)
  end
  return table.concat(shown, ", ")
end

return M
