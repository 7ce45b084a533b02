-- Tells whether a command is a formatter or a fixer that would rewrite code.
local among = require("lib.among")
local files = require("lib.files.kind")
local mewkit = require("mewkit")

-- These rewrite their files unless they are told only to look.
local ALWAYS = "black isort rustfmt stylua swiftformat scalafmt ktfmt pint csharpier"
-- These only print, unless they have one of their flags.
local WITH_FLAG = {
  ["gofmt goimports gofumpt golines shfmt prettier"] = "-w",
  ["clang-format autopep8 yapf autoflake google-java-format"] = "-i --in-place --replace",
  ["rubocop"] = "-a -A -x",
  ["ktlint"] = "-F --format",
  ["biome"] = "--apply --apply-unsafe",
}
local WRITES = "--write --fix --fix-only --autocorrect --autocorrect-all --auto-correct"
local LOOKS = "--check -check --check-only --diff --dry-run --verify-no-changes --test --lint --help --version "
  .. "--output=none --emit=stdout"
local VERBS = "fmt format fix reformat prettify"
-- Their operands name tasks, whose files are not in sight.
local TASK_RUNNERS = "npm pnpm yarn bun make just task rake nx turbo composer mvn gradle gradlew"
local NO_TASKS = "test install i add remove uninstall update why view info"
-- What `yarn TOOL` and `pnpm TOOL` often start.
local PACKAGED = "prettier eslint stylelint biome markdownlint jest vitest mocha"
-- To these, `format` and `--fix` are only text.
local NEVER = "git gh echo printf grep egrep fgrep rg ag ack find fd ls cat head tail wc sed awk jq cd mkdir touch "
  .. "test [ diff man which pytest jest vitest mocha rspec unittest mypy"
local VALUED = "--config --ignore-path --log-level --parser --line-length --profile --ext --select"

---@param name string Such as `format`, `lint:fix` or `format-all.sh`, and not `format:check` or `test:format`.
---@return boolean
local function is_rewriting_task(name)
  local rewrites = false
  for word in name:gmatch("%a+") do
    if among("check test verify diff", word) then
      return false
    end
    rewrites = rewrites or among(VERBS, word)
  end
  return rewrites
end

---@param command mewkit.Command
---@return string[] operands
---@return fun(flags: string): boolean has
local function split(command)
  local operands, given = {}, {}
  for index, arg in ipairs(command.args) do
    given[arg] = true
    if not arg:find("^[-+]") and not among(VALUED, command.args[index - 1]) then
      table.insert(operands, arg)
    end
  end
  return operands,
    function(flags)
      for flag in flags:gmatch("%S+") do
        if given[flag] then
          return true
        end
      end
      return false
    end
end

---@param command mewkit.Command
---@param paths string[] With none, a formatter takes the whole directory.
---@return boolean
local function takes_code(command, paths)
  for _, path in ipairs(#paths > 0 and paths or { "." }) do
    local place = mewkit.fs.locate(mewkit.path.join(command.cwd, path))
    -- A directory above the project holds it.
    if path:find("[$`]") or path:find("%.%./?$") or files.is_code(files.kind(place)) then
      return true
    elseif not place.checkout and mewkit.path.within(place.file, command.cwd) then
      return true
    end
  end
  return false
end

---@param command mewkit.Command
---@return boolean
local function rewrites_code(command)
  local program, args = command.program, command.args
  if among(TASK_RUNNERS, program) and among(PACKAGED, args[1]) then
    local inner = { program = args[1], args = table.move(args, 2, #args, 1, {}) }
    return rewrites_code(setmetatable(inner, { __index = command }))
  end
  if among(NEVER, program) then
    return false
  end
  local operands, has = split(command)
  local writes, is_told = has(WRITES), false
  for programs, flags in pairs(WITH_FLAG) do
    if among(programs, program) then
      writes, is_told = writes or has(flags), true
    end
  end
  if has(LOOKS) and not has("--write") then
    return false
  elseif among(TASK_RUNNERS, program) then
    for _, task in ipairs(operands) do
      writes = writes or (not among(NO_TASKS, operands[1]) and not task:find("[./]") and is_rewriting_task(task))
    end
    return writes
  end
  local verb = among("run task", operands[1]) and not has("--") and operands[2] or operands[1]
  local script = among("sh bash", program) and operands[1] or program
  if not is_told and not among(ALWAYS, program) and is_rewriting_task(mewkit.path.name(script)) then
    return true
  end
  writes = writes or among(ALWAYS, program) or (not is_told and among(VERBS, verb))
  if among(VERBS, operands[1]) or among("check lint", operands[1]) then
    table.remove(operands, 1)
  end
  return writes and takes_code(command, operands)
end

return rewrites_code
