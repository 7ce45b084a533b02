-- What a task runs, as the project's package.json, Makefile, justfile, Taskfile, composer.json or deno.json has it.
local among = require("lib.among")
local arguments = require("lib.checks.arguments")
local invocation = require("lib.checks.invocation")
local mewkit = require("mewkit")
local package_scripts = require("lib.files.package-scripts")
local runners = require("lib.checks.runners")
local shell_line = require("lib.files.shell-line")

local M = {}

-- Make variables that choose no tests.
M.COSMETIC_VARIABLES = "V VERBOSE CI"
M.JUSTFILES = { "justfile", "Justfile", ".justfile" }
local TASKFILES = { "Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml" }
-- Others, such as `dir`, `sources` and `ignore_error`, change what runs or what may fail.
local COSMETIC_TASK_KEYS = "desc summary aliases silent"
local MOST_NESTED = 4

---Gives lines that each get a shell of their own, or nil when they are not known.
---@alias checks.Reader fun(command: mewkit.Command, tasks: table<integer, string>, directory: string): string[]?

---@param command mewkit.Command
---@param at integer The task's place.
---@return string words Those that go to the task.
local function passed_on(command, at)
  return " " .. shell_line(command.args, command.args[at + 1] == "--" and at + 2 or at + 1)
end

---@param command mewkit.Command
---@param options string
---@return boolean
local function has_option(command, options)
  for _, arg in ipairs(command.args) do
    if arg == "--" then
      break
    elseif among(options, arg:match("^[^=]*")) then
      return true
    end
  end
  return false
end

---@param directory string
---@param names string[]
---@return string text Of the first that exists, with its continued lines joined.
local function text_of(directory, names)
  local text
  for _, name in ipairs(names) do
    text = text or mewkit.fs.read(mewkit.path.join(directory, name))
  end
  return "\n" .. (text or ""):gsub("\r", ""):gsub("\\\n%s*", " ") .. "\n"
end

---@param text string
---@param from integer Where a recipe's heading ends.
---@return string[] lines One that starts with `-` may fail.
local function indented(text, from)
  local lines = {}
  for line in text:sub(from):gmatch("[^\n]+") do
    local marks, rest = line:match("^%s+([-@+]*)(.*)")
    if not (marks or line:find("^#")) then
      break
    end
    lines[#lines + 1] = marks and rest .. (marks:find("-", 1, true) and " || true" or "")
  end
  return lines
end

---@type checks.Reader
local function npm(command, tasks, directory)
  local at, task = next(tasks)
  -- Other packages' scripts may be those that run.
  if
    not at or has_option(command, "-F --filter -w --workspace workspace -r --recursive -ws --workspaces workspaces")
  then
    return nil
  end
  local scripts, lines = package_scripts(directory), {}
  for _, name in ipairs({ "pre" .. task, task, "post" .. task }) do
    local script = type(scripts[name]) == "string" and scripts[name] or nil
    lines[#lines + 1] = name == task and (script or task) .. passed_on(command, at) or script
  end
  return lines
end

---@type checks.Reader
local function run_all(_, tasks, directory)
  local lines = {}
  for _, task in pairs(tasks) do
    local pattern = "^" .. task:gsub("%p", "%%%0"):gsub("%%%*%%%*", ".*"):gsub("%%%*", "[^:]*") .. "$"
    for name in pairs(package_scripts(directory)) do
      lines[#lines + 1] = tostring(name):find(pattern) and shell_line({ "npm", "run", name }) or nil
    end
  end
  return lines
end

---@param file string
---@param key string
---@param task string?
---@return any
local function json_task(file, key, task)
  local manifest = mewkit.json.decode(mewkit.fs.read(file) or "", { comments = true })
  return type(manifest) == "table" and type(manifest[key]) == "table" and manifest[key][task] or nil
end

---@type checks.Reader
local function composer(command, tasks, directory)
  local at, task = next(tasks)
  local script, lines = json_task(directory .. "/composer.json", "scripts", task), {}
  for index, line in ipairs(type(script) == "table" and script or { script }) do
    line = tostring(line):gsub("^@(php )", "%1"):gsub("^@composer ", "@"):gsub("^@", "composer ")
    lines[index] = line .. passed_on(command, assert(at))
  end
  return lines
end

---@type checks.Reader
local function deno(command, tasks, directory)
  local at, task = next(tasks)
  local script = at and command.args[1] == "task" and json_task(directory .. "/deno.json", "tasks", task)
  return at and type(script) == "string" and { script .. passed_on(command, at) } or nil
end

---@param text string A Makefile's.
---@param name string
---@return string? value nil when conditions, additions or another file may decide it.
local function make_variable(text, name)
  local definitions = mewkit.regex.find_all(([[(?m)^[ \t]*(?:export +)?%s *([:?+!]*)= *([^#\n]*)]]):format(name), text)
  if not definitions[1] then
    return not text:find("\n%-?include ") and "" or nil
  end
  return not (definitions[2] or definitions[1][1]:find("[+!]")) and definitions[1][2] or nil
end

---@type checks.Reader
local function make(command, tasks, directory)
  local text, given, unused, again = text_of(directory, { "GNUmakefile", "Makefile", "makefile" }), {}, {}, "make"
  for _, arg in ipairs(command.args) do
    local name, value = arg:match("^([%a_][%w_]*)=(.*)")
    if name and not among(M.COSMETIC_VARIABLES, name) then
      given[name], unused[name], again = value, true, again .. " " .. shell_line({ arg })
    end
  end
  given.MAKE = again
  local at, task = next(tasks)
  if not task or has_option(command, "-f --file") or text:find("\n%.ONESHELL") then
    return nil
  end
  local needs, from = text:match("\n" .. task:gsub("%p", "%%%0") .. " *:([^\n]*)()")
  local lines = needs and indented(text, from) or {}
  if next(tasks, at) then
    needs, lines, unused = "", {}, {}
    for _, each in pairs(tasks) do
      needs = needs .. " " .. each
    end
  end
  for need in (needs or ""):gsub("[#=;].*", ""):gmatch("%S+") do
    table.insert(lines, 1, again .. " " .. shell_line({ need }))
  end
  for index, line in ipairs(lines) do
    for _ = 1, MOST_NESTED do
      line = line:gsub("%f[$]%$[({]([%w_]+)[)}]", function(name)
        unused[name] = nil
        local value = given[name] or command.env[name] or make_variable(text, name)
        -- What the lines name is kept in session state.
        return value and mewkit.scrub(name .. "=" .. value):match("=(.*)")
      end)
    end
    lines[index] = line:gsub("%$%$", "$")
  end
  -- What such a variable does to the recipe is not known.
  return not next(unused) and lines or nil
end

---@param text string A justfile's.
---@param name string
---@return { name: string, is_many: boolean, default: string? }[]? parameters
---@return string needs
---@return integer from Where its heading ends.
local function just_heading(text, name)
  local value = [[(?:"([^"\n]*)"|'([^'\n]*)')]]
  local heading = ([[\n@?%s((?: +[*+]?\$?[\w-]+(?:=%s)?)*) *:([^=\n].*|)\n]]):format(mewkit.regex.escape(name), value)
  local found, parameters = mewkit.regex.find(heading, text), {}
  for index, it in ipairs(found and mewkit.regex.find_all([[([*+]?)\$?([\w-]+)(?:=]] .. value .. ")?", found[1]) or {}) do
    parameters[index] = { name = it[2], is_many = it[1] ~= "", default = (it[3] or "") .. (it[4] or "") }
  end
  return found and parameters, found and found[4] or "", found and found.last or 0
end

---@type checks.Reader
local function just(command, _, directory)
  local text, args = text_of(directory, M.JUSTFILES), command.args
  local first = arguments.next_operand(runners.just, args, 1)
  local parameters, needs, from = just_heading(text, args[first] or " ")
  local is_elsewhere = text:find("working%-directory") or text:find("no%-cd")
  if
    not (first and parameters)
    or is_elsewhere
    or has_option(command, "-f --justfile -d --working-directory --set")
  then
    return nil
  end
  local values, at, lines = {}, first + 1, indented(text, from)
  for _, parameter in ipairs(parameters) do
    local last = parameter.is_many and #args or math.min(at, #args)
    values[parameter.name], at = args[at] and table.concat(args, " ", at, last) or parameter.default, last + 1
  end
  if args[at] then
    return { "just " .. shell_line(table.move(args, first, at - 1, 1, {})), "just " .. shell_line(args, at) }
  end
  lines = (lines[1] or ""):find("^#!") and { table.concat(lines, "\n") } or lines
  for index, line in ipairs(lines) do
    lines[index] = line:gsub("{{%s*([%w_-]+)%s*}}", function(name)
      return values[name] or text:match("\n" .. name:gsub("%p", "%%%0") .. " *:= *[\"']([^\"'\n]*)[\"'] *\n")
    end)
  end
  -- A dependency with arguments stands in brackets.
  for need in needs:gsub("#.*", ""):gsub("%b()", ""):gmatch("[%w_-]+") do
    table.insert(lines, "just " .. need)
  end
  return lines
end

---@param step any A Taskfile's task, or a command or a list inside one.
---@param lines string[] Gets what it runs.
---@param is_name? boolean A string names another task.
---@return boolean is_known
local function task_lines(step, lines, is_name)
  if type(step) ~= "table" then
    table.insert(
      lines,
      is_name and shell_line({ "task", tostring(step) }) .. " -- {{.CLI_ARGS}}" or "set -e\n" .. tostring(step)
    )
    return true
  end
  for key, value in pairs(step) do
    local is_item = type(key) == "number"
    local names = is_item and is_name or among("deps task", tostring(key))
    local runs = is_item or names or among("cmd cmds", key)
    if not (runs and task_lines(value, lines, names) or among(COSMETIC_TASK_KEYS, tostring(key))) then
      return false
    end
  end
  return true
end

---@type checks.Reader
local function taskfile(command, tasks, directory)
  local file = mewkit.text.front_matter("---" .. text_of(directory, TASKFILES):gsub("\n%-%-%-\n", "\n") .. "---\n")
  local defined, lines, rest = file and type(file.tasks) == "table" and file.tasks or {}, {}, ""
  for at, arg in ipairs(command.args) do
    if arg == "--" then
      rest = shell_line(command.args, at + 1)
      break
    elseif not (tasks[at] and defined[arg] and task_lines(defined[arg], lines)) then
      return nil
    end
  end
  for index, line in ipairs(lines) do
    lines[index] = line:gsub("{{%s*%.CLI_ARGS%s*}}", (rest:gsub("%%", "%%%%")))
  end
  return lines
end

---@type table<string, checks.Reader>
local READERS = {
  npm = npm,
  make = make,
  just = just,
  task = taskfile,
  composer = composer,
  deno = deno,
  ["run-s"] = run_all,
  ["run-p"] = run_all,
  ["npm-run-all"] = run_all,
}

---@param command mewkit.Command
---@param directory string That of the file which defines its tasks.
---@return string[] lines Each gets a shell of its own there. None when they are not known.
function M.lines(command, directory)
  local program, tasks = invocation.tasks_of(command)
  return READERS[program] and READERS[program](command, tasks, directory) or {}
end

return M
