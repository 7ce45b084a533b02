-- Rewrites a run that chooses packages as one plain run in each: `cargo test -p core` is `cd crates/core && cargo test`.
-- A choice that the project's files do not explain stays in the command, as a filter.
local among = require("lib.among")
local invocation = require("lib.checks.invocation")
local members = require("lib.checks.members")
local mewkit = require("mewkit")
local packages = require("lib.checks.packages")

local M = {}

local MOST_RUNS = 24

---@class (exact) checks.Choosers
---@field named string Options and words that take a package's name or place.
---@field except? string The same, to leave one out.
---@field all? string Those that choose every package.
---@field root? string Those that choose the workspace's own package.

---@type checks.Choosers
local CARGO = { named = "-p --package", except = "--exclude", all = "--workspace --all" }
---@type table<string, checks.Choosers>
local NODE = {
  npm = { named = "-w --workspace", all = "-ws --ws --workspaces" },
  pnpm = { named = "-F --filter", all = "-r --recursive recursive", root = "-w --workspace-root" },
  yarn = { named = "workspace --include", except = "--exclude", all = "workspaces foreach -A --all" },
  bun = { named = "-F --filter", all = "--workspaces" },
  turbo = { named = "-F --filter" },
  lerna = { named = "--scope", except = "--ignore" },
}
-- These name a project by its directory, or by the file there that the runner takes anyway.
local BY_PLACE = { gradle = "-p --project-dir", mvn = "-f --file -pl --projects", tsc = "-p --project" }

---@class (exact) checks.Choice
---@field named string[]
---@field except string[]
---@field all? true
---@field root? true
---@field rest string[] The other arguments.

---@param args string[]
---@param choosers checks.Choosers
---@return checks.Choice
local function read(args, choosers)
  local choice, at = { named = {}, except = {}, rest = {} }, 1
  while args[at] and args[at] ~= "--" do
    local option, value = args[at]:match("^([^=]*)=?(.*)")
    if choosers == CARGO and option:find("^%-p.") then
      option, value = "-p", option:sub(3)
    end
    local list = among(choosers.named, option) and choice.named or among(choosers.except, option) and choice.except
    if list or among(packages.DIRECTORY_OPTIONS, option) then
      at, value = value == "" and at + 1 or at, value == "" and args[at + 1] or value
      table.insert(list and value:find("^!") and choice.except or list or {}, (value:gsub("^!", "")))
    elseif among(choosers.all, option) then
      choice.all = true
    elseif among(choosers.root, option) then
      choice.root = true
    else
      table.insert(choice.rest, args[at])
    end
    at = at + 1
  end
  table.move(args, at, #args, #choice.rest + 1, choice.rest)
  return choice
end

---@param word string A name with or without its scope, a path, or a glob of either.
---@param all checks.Member[]
---@param directory string
---@return checks.Member[]
local function named_by(word, all, directory)
  local place, exact, found = mewkit.path.absolute(word, directory), {}, {}
  local function fits(glob, text)
    return text:find("^" .. glob:gsub("%p", "%%%0"):gsub("%%%*", ".*") .. "$") ~= nil
  end
  for _, member in ipairs(all) do
    exact[#exact + 1] = fits(word, member.name) and member or nil
    found[#found + 1] = (word == member.name:match("^@.-/(.*)") or fits(place, member.directory)) and member or nil
  end
  return exact[1] and exact or found
end

---@param choice checks.Choice
---@param all checks.Member[]
---@param directory string
---@return checks.Member[] chosen Empty if a name is not known.
local function choose(choice, all, directory)
  local is_chosen, chosen = {}, {}

  ---@param word string `web...` is that package and all that it needs.
  ---@param verdict boolean
  ---@return boolean is_known
  local function mark(word, verdict)
    local name = word:match("^(.*[^/])%.%.%.$")
    local found = named_by(name or word, all, directory)
    for _, member in ipairs(found) do
      is_chosen[member] = verdict
      for _, other in ipairs(name and member.needs and all or {}) do
        if member.needs[other.name] and is_chosen[other] ~= verdict then
          mark(other.name .. "...", verdict)
        end
      end
    end
    return found[1] ~= nil
  end

  for _, words in ipairs({ choice.named, choice.except }) do
    for _, word in ipairs(words) do
      if not mark(word, words == choice.named) then
        return {}
      end
    end
  end
  for _, member in ipairs(all) do
    local is_taken = not choice.named[1] and (choice.all or choice.except[1] or member.is_default)
    chosen[#chosen + 1] = (is_chosen[member] or is_taken and is_chosen[member] == nil) and member or nil
  end
  return chosen
end

---@param command mewkit.Command
---@param cwd string
---@param args string[]
---@param program? string
---@return mewkit.Command
local function moved(command, cwd, args, program)
  return setmetatable({ cwd = cwd, args = args, program = program, flags = {} }, { __index = command })
end

---@param command mewkit.Command
---@param directory string
---@param checkout string
---@return mewkit.Command[]
local function in_crates(command, directory, checkout)
  local runs, choice = {}, read(command.args, CARGO)
  choice.named = choice.all and {} or choice.named
  for index, member in ipairs(choose(choice, members.of_cargo(directory, checkout), directory)) do
    runs[index] = moved(command, member.directory, choice.rest)
  end
  return runs
end

---@param command mewkit.Command
---@param directory string
---@param checkout string
---@return mewkit.Command[]
local function in_packages(command, directory, checkout)
  local runs, choice = {}, read(command.args, NODE[command.program])
  local always_spreads = not NODE[command.program].all
  if not (always_spreads or choice.all or choice.root or choice.named[1] or choice.except[1]) then
    return runs
  end
  local all, root = members.of_node(directory, checkout)
  if choice.root and not (choice.all or choice.named[1]) then
    return { moved(command, root or directory, choice.rest) }
  end
  -- Inside a package, turbo keeps to that one.
  if command.program == "turbo" and directory ~= root and not choice.named[1] then
    choice.named[1] = "."
  end
  choice.all = choice.all or always_spreads or nil
  local chosen, _, tasks = choose(choice, all, directory), invocation.tasks_of(moved(command, directory, choice.rest))
  local rest = {}
  for at, arg in ipairs(choice.rest) do
    rest[#rest + 1] = not (tasks[at] or arg == "run" and tasks[at + 1]) and arg or nil
  end
  for _, task in pairs(tasks) do
    local having = {}
    for _, member in ipairs(chosen) do
      having[#having + 1] = member.scripts[task] and member or nil
    end
    -- A task that is no package's script is a program, as in `yarn workspace web vitest`.
    for _, member in ipairs((having[1] or always_spreads) and having or chosen) do
      table.insert(runs, moved(command, member.directory, { "run", task, table.unpack(rest) }, "npm"))
    end
  end
  return runs
end

---@param command mewkit.Command
---@param options string
---@return mewkit.Command[]
local function in_places(command, options)
  local runs, choice = {}, read(command.args, { named = options })
  for word in (#choice.named == 1 and not choice.except[1] and choice.named[1] or ""):gmatch("[^,]+") do
    local place = mewkit.path.absolute(word:gsub("pom%.xml$", "."):gsub("tsconfig%.json$", "."), command.cwd)
    if (mewkit.fs.stat(place) or {}).kind ~= "directory" then
      return {}
    end
    table.insert(runs, moved(command, place, choice.rest))
  end
  return runs
end

---Nx has three ways to say `nx test web`.
---@param command mewkit.Command
---@return mewkit.Command[]?
local function in_nx_projects(command)
  local verb, rest = command.args[1], table.move(command.args, 2, #command.args, 1, {})
  local project, task = (rest[1] or ""):match("^([^:]+):([^:]+)$")
  if verb == "run" and project then
    return { moved(command, command.cwd, { task, project, table.unpack(rest, 2) }) }
  elseif verb == "run-many" then
    local choice = read(rest, { named = "-t --target --targets", all = "--all" })
    return { moved(command, command.cwd, table.move(choice.named, 1, #choice.named, #choice.rest + 1, choice.rest)) }
  end
end

---@param command mewkit.Command
---@param focus? table<string, true> Of very many packages, only these directories get a run, beside the command itself.
---@return mewkit.Command[] runs The command itself, if it chooses no packages.
function M.runs(command, focus)
  local program, directory = invocation.tasks_of(command), packages.directory_of(command)
  local in_members = program == "cargo" and in_crates or NODE[command.program] and in_packages
  local checkout = in_members and packages.checkout_at(directory)
  local runs = checkout and in_members(command, directory, checkout)
    or BY_PLACE[program] and in_places(command, BY_PLACE[program])
    or program == "nx" and in_nx_projects(command)
  if runs and runs[1] and #runs <= MOST_RUNS then
    return runs
  end
  local few = { command }
  for _, run in ipairs(focus and runs or {}) do
    few[#few + 1] = assert(focus)[run.cwd] and run or nil
  end
  return few
end

---The shell's parser peels `pnpm -F web exec` off a command, and the choice of packages with it. This puts that back.
---@param command mewkit.Command
---@param line string
---@param at integer The command's place among those of the line.
---@return mewkit.Command
function M.with_choice(command, line, at)
  local whole = command.wrappers[#command.wrappers] == "pnpm exec"
    and mewkit.shell.parse((line:gsub("(%f[%w]pnpm %-[^;&|\n]-) exec ", "%1 "))).commands[at]
  return whole and whole.program == "pnpm" and moved(command, command.cwd, whole.args, "pnpm") or command
end

return M
