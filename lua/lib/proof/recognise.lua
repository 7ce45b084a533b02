-- Tells from a command's words whether it is a check, by the table in runners.lua.
local among = require("lib.among")
local files = require("lib.files")
local runners = require("lib.proof.runners")

local NEVER = "-h -help --help help --version version --dry-run --list --init --watch --watchAll --exit-zero"
local TEST_WORDS = "test tests unittest unittests runtest runtests spec specs e2e pytest jest vitest rspec coverage"
local CHECK_WORDS = "build compile assemble check checks verify validate ci lint linter typecheck typechecks types "
  .. "tsc mypy eslint ruff clippy vet rubocop analyze analyse phpstan"
-- A task with one of these words in its name only prepares, tidies or formats.
local IDLE_WORDS = "clean watch install setup prepare deps dependencies serve server seed generate gen create init "
  .. "fmt format prettier spotless list db data up down publish deploy update updates"
local FILLER_WORDS = "run all unit integration smoke local quick full type py js and"
local VERSIONED = "python pypy gcc g++ clang clang++ lua luac php ruby pytest"

---@param name string Such as `test:unit` or `:app:testDebugUnitTest`.
---@return proof.Kind? kind
---@return boolean is_plain It has no word but those of checks.
local function task_kind(name)
  local kind, is_plain = nil, true
  for word in name:gsub("(%l)(%u)", "%1 %2"):lower():gmatch("%w+") do
    if among(IDLE_WORDS, word) then
      return nil, false
    elseif among(TEST_WORDS, word) then
      kind = "test"
    elseif among(CHECK_WORDS, word) then
      kind = kind or "check"
    else
      is_plain = is_plain and among(FILLER_WORDS, word)
    end
  end
  return kind, is_plain
end

---`run_tests.sh` and `test_cart.py` are checks; `build_index.py` is not.
---@param path string
---@return proof.Kind?
local function script_kind(path)
  local name = path:match("[^/\\]*$")
  local kind, is_plain = task_kind(name:match("^(.+)%.%w+$") or name)
  return (is_plain or files.is_test(name)) and kind or nil
end

---@param program string
---@return proof.Runner?
local function runner_of(program)
  local unversioned = program:match("^(.-)%-?[%d.]+$")
  return runners[program] or (among(VERSIONED, unversioned) and runners[unversioned]) or nil
end

---@param runner proof.Runner
---@param args string[]
---@return integer[] positions Of the operands, up to any `--`.
local function operands(runner, args)
  local found, at = {}, 1
  while args[at] and args[at] ~= "--" do
    if among(runner.valued, args[at]) or (#found == 0 and among(runner.skip_two, args[at])) then
      at = at + 1
    elseif not (args[at]:find("^[-+]") or args[at]:find("=", 1, true) or args[at]:find("^%d+$")) then
      found[#found + 1] = (#found > 0 or not among(runner.skip, args[at])) and at or nil
    end
    at = at + 1
  end
  return found
end

---@param runner proof.Runner
---@param args string[]
---@return boolean
local function checks_nothing(runner, args)
  for _, arg in ipairs(args) do
    if among(NEVER, arg) or among(runner.unless, arg) or among(runner.unless, arg:match("^(%-[%w-]+)=")) then
      return true
    end
  end
  return #args == 1 and args[1] == "-v" and runner.is == "check"
end

---@param runner proof.Runner
---@param word string
---@return proof.Kind?
local function verb_kind(runner, word)
  return (among(runner.test, word) and "test") or (among(runner.check, word) and "check") or nil
end

---@param program string
---@param args string[]
---@return proof.Kind?
local function recognise(program, args)
  local runner = runner_of(program)
  if checks_nothing(runner or {}, args) then
    return nil
  elseif not runner then
    -- With operands, `test` is the shell's own.
    return (program ~= "test" or #args == 0) and script_kind(program) or nil
  end
  for _, arg in ipairs(args) do
    if runner.flags and runner.flags[arg] then
      return runner.flags[arg]
    end
  end
  local positions = operands(runner, args)
  local first = args[positions[1]]
  if runner.is or not first then
    return runner.is or runner.bare
  end

  ---@param at integer
  ---@return proof.Kind?
  local function command_at(at)
    local name = args[at]:match("[^/]*$")
    return runner_of(name) and recognise(name, table.move(args, at + 1, #args, 1, {})) or nil
  end

  if among(runner.runs, first) then
    -- An image may be named like a runner, as in `docker run node npm test`.
    for at = positions[1] + 1, math.min(#args, positions[1] + 30) do
      local kind = not among(runner.runs, args[at]) and args[at]:match("[^/]*$") ~= program and command_at(at)
      if kind or among("install add which", args[at]) then
        return kind or nil
      end
    end
    return nil
  elseif runner.scripts then
    local is_task = among(runner.skip, args[positions[1] - 1])
    return is_task and task_kind(first) or command_at(positions[1]) or script_kind(first)
  elseif runner.tasks == "any" then
    local kind
    for _, at in ipairs(positions) do
      local found = verb_kind(runner, args[at]) or task_kind(args[at])
      kind = kind == "test" and kind or found or kind
    end
    return kind
  elseif runner.tasks then
    -- `npm ci` installs, where `npm run ci` runs a task.
    local is_task = first ~= "ci" or among(runner.skip, args[positions[1] - 1])
    if runner_of(first) and not verb_kind(runner, first) then
      return command_at(positions[1])
    end
    return verb_kind(runner, first) or (is_task and task_kind(first)) or nil
  end
  return verb_kind(runner, first)
end

return recognise
