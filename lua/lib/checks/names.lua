-- Tells from the name of a task or a script whether it is a check.
local among = require("lib.among")
local files = require("lib.files.kind")

local M = {}

local TEST_WORDS = "test tests unittest unittests runtest runtests spec specs e2e pytest jest vitest rspec coverage cov"
local CHECK_WORDS = "build compile assemble check checks verify validate ci lint linter typecheck typechecks types "
  .. "tsc mypy eslint ruff clippy vet rubocop analyze analyse phpstan"
-- Wherever these stand, the task never ends, or only formats.
local IDLE_WORDS = "watch fmt format prettier spotless"
-- These make a chore of `clean-test` and `test:db:setup`, but not of `test:create-user`.
local CHORES = "clean install setup prepare deps dependencies serve seed generate gen create init list up down update "
  .. "start stop reset teardown drop open"
local LEADING_CHORES = "publish deploy make updates"
local CHORE_OBJECTS = "db database data server env cache fixtures snapshots snapshot browsers all"
local FILLER_WORDS = "run all unit integration smoke local quick full type py js and"

---@param name string Such as `test:unit` or `testDebugUnitTest`.
---@return checks.Kind? kind
---@return boolean is_plain It has no word but those of checks.
function M.task(name)
  local kind, is_plain, is_chore = nil, true, false
  for word in name:gsub("(%l)(%u)", "%1 %2"):lower():gsub("%f[%w]no%W?watch", ""):gmatch("%w+") do
    if among(IDLE_WORDS, word) or (not kind and (among(CHORES, word) or among(LEADING_CHORES, word))) then
      return nil, false
    elseif among(TEST_WORDS, word) then
      kind = "test"
    elseif among(CHECK_WORDS, word) then
      kind = kind or "check"
    else
      is_plain = is_plain and among(FILLER_WORDS, word)
    end
    is_chore = among(CHORES, word) or (is_chore and among(CHORE_OBJECTS, word))
  end
  return not is_chore and kind or nil, is_plain
end

---`run_tests.sh` and `test_setup.py` are checks; `setup_tests.sh` and `build_index.py` are not.
---@param path string
---@return checks.Kind?
function M.script(path)
  local name = path:match("[^/\\]*$")
  local is_test, in_tests = files.is_test(name), files.is_test(path:sub(1, -#name - 1))
  local is_surely_test = name:find("^test_.*%.py$") or name:find("%.test%.") or name:find("[._]spec%.")
  if is_surely_test or (in_tests and (name:find("^test_") or name:find("_test%.") or name:find("^run%.%w+$"))) then
    return "test"
  end
  local kind, is_plain = M.task(name:match("^(.+)%.%w+$") or name)
  return (is_plain or is_test or name:find("^test%-.*%.sh$")) and kind or nil
end

return M
