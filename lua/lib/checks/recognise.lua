-- Tells from a command's words whether it is a check, by the table in runners.lua.
local among = require("lib.among")
local arguments = require("lib.checks.arguments")
local mewkit = require("mewkit")
local names = require("lib.checks.names")
local runners = require("lib.checks.runners")
local shell_line = require("lib.files.shell-line")

local VERSIONED = "python pypy gcc g++ clang clang++ lua luac php ruby pytest"
-- After `run`, these take a task's name as well as a program's.
local TASK_WRAPPERS = "hatch pdm pipenv pixi rye"
local MOST_NESTED = 8

---@type fun(program: string, args: string[], depth: integer): checks.Kind?
local recognise

---@param program string
---@return checks.Runner?
local function runner_of(program)
  local unversioned = program:match("^(.-)%-?[%d.]+$")
  return runners[program] or (among(VERSIONED, unversioned) and runners[unversioned]) or nil
end

---@param args string[]
---@param at integer
---@return string[]
local function after(args, at)
  return table.move(args, at + 1, #args, 1, {})
end

---@param one? checks.Kind
---@param other? checks.Kind
---@return checks.Kind?
local function stronger(one, other)
  return one == "test" and one or other or one
end

---@param command mewkit.Command
---@param depth integer
---@return checks.Kind?
local function command_kind(command, depth)
  local program, args = command.program, command.args
  if among(TASK_WRAPPERS, (command.wrappers[#command.wrappers] or ""):match("^(%a+) run$")) then
    -- Hatch puts a choice from its matrix, and an environment's name, first.
    while program:find("^%+") and args[1] do
      program, args = args[1], after(args, 1)
    end
    local bare = program:match("[^:]*$")
    if runner_of(bare) or bare == "pip" then
      program = bare
    elseif not program:find(".", 1, true) then
      return not arguments.only_ask(args) and names.task(program) or nil
    end
  end
  return recognise(program, args, depth)
end

---The check, if any, that must pass for a line to pass.
---@param line string
---@param depth integer
---@return checks.Kind?
local function line_kind(line, depth)
  local kind
  for _, command in ipairs(mewkit.shell.parse(line).commands) do
    if command.status == "proven" then
      kind = stronger(kind, command_kind(command, depth + 1))
    end
  end
  return kind
end

---The words go through the shell's parser, which knows `sh -c`, `uv run` and their like.
---@param args string[]
---@param from? integer Where another command starts.
---@param depth integer
---@return checks.Kind?
local function inner_kind(args, from, depth)
  return line_kind(shell_line(args, from or #args + 1), depth)
end

---@param args string[]
---@param words? string
---@return integer? position Of what follows the first of the words.
local function following(args, words)
  for at = 1, words and #args - 1 or 0 do
    if among(words, args[at]) then
      return at + 1
    end
  end
end

---What follows a subcommand such as `docker run` or `nix develop`.
---@param runner checks.Runner
---@param args string[]
---@param verb integer
---@param depth integer
---@return checks.Kind?
local function started_kind(runner, args, verb, depth)
  local at = following(args, runner.starts)
  if not runner.starts then
    at = arguments.next_operand(runner, args, verb + 1)
  end
  if not at or arguments.turn_off(runner, args, at - 1) then
    return nil
  elseif not runner.switches then
    return inner_kind(args, at, depth)
  end
  local rest, entry = after(args, at), following(table.move(args, 1, at, 1, {}), "--entrypoint")
  if entry then
    table.insert(rest, 1, args[entry])
  end
  -- An image or service that is named for a check, as `test` or `hadolint/hadolint`, is taken to run it.
  local image = args[at]:match("([^/:]*)[^/]*$")
  local takes_rest = not rest[1] or rest[1]:find("^%-") or (runner_of(image) or {}).tasks == "first"
  return inner_kind(rest, 1, depth) or (takes_rest and recognise(image, rest, depth + 1)) or nil
end

---@param runner checks.Runner
---@param word string
---@return checks.Kind?
local function verb_kind(runner, word)
  if among(runner.test, word) then
    return "test"
  elseif among(runner.check, word) then
    return "check"
  end
end

---@param runner checks.Runner
---@param args string[]
---@param positions integer[]
---@return checks.Kind?
local function any_task_kind(runner, args, positions)
  local kind
  for _, at in ipairs(positions) do
    local task = runner.qualified and args[at]:match("[^:]*$") or args[at]:gsub(",$", "")
    local found = verb_kind(runner, task)
    if not found and runner.tasks and not among(runner.chores, task) then
      found = names.task(task)
    end
    kind = stronger(kind, found)
  end
  return kind
end

---An operand that names a runner, a task or a script.
---@param runner checks.Runner
---@param args string[]
---@param at integer
---@param depth integer
---@return checks.Kind?
local function operand_kind(runner, args, at, depth)
  local word, follows_run = args[at], among(runner.skip, args[at - 1])
  local program = word:match("node_modules/.-([^/]*)%.[cm]?js$") or mewkit.path.name(word)
  if runner_of(program) and (runner.scripts or program == word) then
    return recognise(program, after(args, at), depth + 1)
  elseif (runner.scripts and not follows_run) or word:find("%.[cm]?[jt]sx?$") then
    return names.script(word)
  end
  -- `npm ci` installs, where `npm run ci` runs a task.
  return (word ~= "ci" or follows_run) and names.task(word) or nil
end

---@param runner checks.Runner
---@param args string[]
---@param last integer The last of the runner's own words.
---@return checks.Kind?
local function flag_kind(runner, args, last)
  for at = 1, last do
    local code = runner.calls and args[at - 1] == "-e" and args[at]
    if code and mewkit.regex.test(runner.calls, code) then
      return "test"
    elseif runner.flags and runner.flags[args[at]] then
      return runner.flags[args[at]]
    end
  end
end

function recognise(program, args, depth)
  local runner = runner_of(program)
  -- With operands, `test` is the shell's own.
  if not runner or depth > MOST_NESTED then
    if (program == "test" and #args > 0) or arguments.only_ask(args) then
      return nil
    end
    return names.script(program)
  end
  local positions, line = arguments.operands(runner, args), following(args, runner.line)
  local first, second = args[positions[1]], args[positions[2]]
  if line then
    return line_kind(args[line], depth)
  elseif among(runner.idle, first) or (second and among(runner.idle, first .. "/" .. second)) then
    return nil
  elseif among(runner.runs, first) then
    return not following(args, "--help") and started_kind(runner, args, positions[1], depth) or nil
  elseif runner.wraps then
    return inner_kind(args, positions[1], depth)
  end
  -- The options after a script are the script's.
  local last = runner.scripts and positions[1] or #args
  if arguments.only_ask(args) or arguments.turn_off(runner, args, last) then
    return nil
  end
  local kind = flag_kind(runner, args, last) or runner.is
  if kind or not first then
    return kind or runner.bare
  elseif runner.tasks == "any" or first == runner.chains then
    return any_task_kind(runner, args, positions)
  end
  kind = verb_kind(runner, first)
  if not kind and (runner.tasks or runner.scripts) then
    return operand_kind(runner, args, positions[1], depth)
  end
  return kind
end

---@param command mewkit.Command
---@return checks.Kind?
return function(command)
  return command_kind(command, 0)
end
