-- Names the command that would verify a record's files in this project.
local among = require("lib.among")
local mewkit = require("mewkit")
local nearest = require("lib.files.nearest")
local own = require("lib.checks.own")
local package_scripts = require("lib.files.package-scripts")
local records = require("lib.checks.record")
local shell_line = require("lib.files.shell-line")

local MOST_COMMANDS = 3
local MOST_ERRORS = 5
local LOCK_FILES = { ["pnpm-lock.yaml"] = "pnpm", ["yarn.lock"] = "yarn", ["bun.lock"] = "bun", ["bun.lockb"] = "bun" }

---@alias checks.Finder fun(directory: string, checkout: string): string?

---@type checks.Finder
local function package_script(directory, checkout)
  local scripts = package_scripts(directory)
  local _, lock = nearest.marked(directory .. "/", checkout, { "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb" })
  local manager = LOCK_FILES[lock] or "npm"
  for _, name in ipairs({ "test", "check", "typecheck", "type-check", "build", "lint" }) do
    if type(scripts[name]) == "string" and not scripts[name]:find("no test specified", 1, true) then
      return manager .. (name == "test" and manager ~= "bun" and " " or " run ") .. name
    end
  end
end

---@type checks.Finder
local function pytest(directory, checkout)
  local _, lock = nearest.marked(directory .. "/", checkout, { "uv.lock", "poetry.lock", "pdm.lock" })
  return lock and lock:match("^%a+") .. " run pytest" or "pytest"
end

---@param file string
---@param program string
---@return checks.Finder
local function target_of(file, program)
  return function(directory)
    local text = "\n" .. (mewkit.fs.read(mewkit.path.join(directory, file)) or "")
    for _, target in ipairs({ "test", "check", "lint", "build", "all" }) do
      if text:find("\n" .. target .. " *:") then
        return program .. " " .. target
      end
    end
  end
end

local SCRIPT = "js jsx mjs cjs ts tsx mts cts vue svelte"
local JVM = "java kt kts scala groovy"

-- Project files, the command that they imply, and the file extensions that it is best for.
---@type [string[], string|checks.Finder, string?][]
local PROJECTS = {
  { { "Cargo.toml" }, "cargo test", "rs" },
  { { "go.mod" }, "go test ./...", "go" },
  { { "package.json" }, package_script, SCRIPT },
  { { "deno.json", "deno.jsonc" }, "deno test", SCRIPT },
  { { "tsconfig.json" }, "npx tsc --noEmit", SCRIPT },
  { { "manage.py" }, "python manage.py test", "py" },
  { { "pytest.ini", "pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "requirements.txt" }, pytest, "py" },
  { { "gradlew" }, "./gradlew test", JVM },
  { { "mvnw" }, "./mvnw test", JVM },
  { { "pom.xml" }, "mvn test", JVM },
  { { "build.sbt" }, "sbt test", JVM },
  { { ".rspec" }, "bundle exec rspec", "rb" },
  { { "Rakefile" }, "bundle exec rake test", "rb" },
  { { "phpunit.xml", "phpunit.xml.dist" }, "vendor/bin/phpunit", "php" },
  { { "mix.exs" }, "mix test", "ex exs" },
  { { "Package.swift" }, "swift test", "swift" },
  { { "pubspec.yaml#flutter" }, "flutter test", "dart" },
  { { "pubspec.yaml" }, "dart test", "dart" },
  { { "build.zig" }, "zig build test", "zig" },
  { { "Makefile" }, target_of("Makefile", "make") },
  { { "justfile" }, target_of("justfile", "just") },
  { { "CMakeLists.txt" }, "cmake --build build" },
}

-- For a file that no project file governs. A `%s` stands for the file.
local LOOSE = {
  py = "python3 -m py_compile %s",
  js = "node --check %s",
  sh = "bash -n %s",
  rb = "ruby -c %s",
  cs = "dotnet build",
}

---@param word string
---@return string
local function quoted(word)
  return word:find("^[%w_./:=@%%+,-]+$") and word or shell_line({ word })
end

---@param directory string
---@param command string
---@param event mewkit.Event
---@return string
local function run_in(directory, command, event)
  if directory == event.cwd then
    return command
  end
  return ("cd %s && %s"):format(quoted(mewkit.path.within(event.cwd, directory) or directory), command)
end

---@param checkout string
---@param path string
---@return string? directory
---@return string? command
local function command_for(checkout, path)
  local file, extension = mewkit.path.join(checkout, path), mewkit.path.extension(path)
  for _, any_language in ipairs({ false, true }) do
    local directory, command = nearest.search(file, checkout, function(directory)
      for _, project in ipairs(PROJECTS) do
        local markers, found, extensions = project[1], project[2], project[3]
        if (any_language or among(extensions, extension)) and nearest.marker_in(directory, markers) then
          local command = type(found) == "string" and found or found(directory, checkout)
          if command then
            return command
          end
        end
      end
    end)
    if directory then
      return directory, command
    end
  end
  if extension == "py" and nearest.marker_in(checkout, { "tests", "conftest.py" }) then
    return checkout, "pytest"
  elseif LOOSE[extension] and mewkit.fs.exists(file) then
    return checkout, LOOSE[extension]:format(quoted((path:gsub("^%-", "./-"))))
  end
end

local M = {}

---A command as it can be typed again in its directory, with no pipe.
---@param command mewkit.Command
---@param event mewkit.Event
---@return string
function M.as_written(command, event)
  -- As it was written, if that can be found: parsing drops paths, variables and wrappers' options.
  for written in (event.command or ""):gsub("%s*2>&1", ""):gmatch("[^|;&\n]+") do
    local alone = written:find(command.program, 1, true) and mewkit.shell.parse(written, command.cwd)
    local same = alone and not alone.opaque and #alone.commands == 1 and alone.commands[1]
    if same and same.program == command.program and table.concat(same.args) == table.concat(command.args) then
      return written:match("^%s*(.*%S)")
    end
  end
  local words = { command.program }
  for index, arg in ipairs(command.args) do
    words[index + 1] = quoted(arg)
  end
  local wrapper = command.wrappers[#command.wrappers] or ""
  local prefix = (wrapper:find(" ") or wrapper == "npx") and wrapper .. " " or ""
  return prefix .. table.concat(words, " ")
end

---The same, from where the agent is.
---@param command mewkit.Command
---@param event mewkit.Event
---@return string
function M.retyped(command, event)
  return run_in(command.cwd, M.as_written(command, event), event)
end

---What is broken, a line for each thing.
---@param errors checks.Error[]
---@param failed checks.Failure[]
---@param event mewkit.Event
---@return string
function M.what_is_broken(errors, failed, event)
  local lines = {}
  for _, found in ipairs(table.move(errors, 1, MOST_ERRORS, 1, {})) do
    local place = found.path .. (found.line and ":" .. found.line or "")
    local source = found.checker .. (found.is_old and "; it was there before your first edit" or "")
    table.insert(lines, ("%s: %s (%s)"):format(place, mewkit.text.one_line(found.message, 300), source))
  end
  lines[#lines + 1] = errors[MOST_ERRORS + 1] and ("and %d more"):format(#errors - MOST_ERRORS)
  for _, failure in ipairs(table.move(failed, 1, MOST_COMMANDS, 1, {})) do
    local how = failure.excuse == "same" and "failed in the same way without your edits"
      or failure.excuse and ("failed only on %s that you did not edit"):format(failure.excuse)
      or failure.edit == 0 and "failed before your first edit and has not passed since"
      or "failed and has not passed since"
    table.insert(lines, ("`%s` %s."):format(run_in(failure.cwd, failure.command, event), how))
  end
  return table.concat(lines, "\n")
end

---One or two sentences that say what to run.
---@param record checks.Record
---@param event mewkit.Event
---@return string
function M.what_to_run(record, event)
  if record.hidden then
    return ("The last check's exit status could not be seen. Run it again with no pipe and nothing after it: `%s`"):format(
      record.hidden
    )
  end
  local own_line, commands, seen = own.lines()[1], {}, {}
  for _, checkout in ipairs(records.checkouts(record)) do
    for _, path in ipairs(table.move(record.paths[checkout], 1, 20, 1, {})) do
      ---@type string?, string?
      local directory, command = checkout, own_line
      if not own_line then
        directory, command = command_for(checkout, path)
      end
      local line = directory and command and ("`%s`"):format(run_in(directory, command, event))
      if line and not seen[line] and #commands < MOST_COMMANDS then
        commands[#commands + 1], seen[line] = line, true
      end
    end
  end
  local what = #commands > 0 and table.concat(commands, " and ") or "this project's tests, build, type check or linter"
  return ("Run %s and fix what fails."):format(what)
end

return M
