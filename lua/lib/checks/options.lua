-- Sorts a runner's words into operands, the options that narrow its run, and those that widen it or make it stricter.
local among = require("lib.among")
local packages = require("lib.checks.packages")

local M = {}

---@class (exact) checks.OptionLists
---@field filters? string Their values narrow the run.
---@field switches? string These narrow it, and take no value.
---@field wideners? string Their values make it wider or stricter.
---@field wide_switches? string The same, with no value.
---@field plain_switches? string These choose nothing, and take no value.
---@field cosmetic? string Their values choose no tests.
---@field operands? string Their values are operands.
---@field spellings? table<string, string> The one name under which an option is compared.
---@field clusters? boolean `-vkcart` is `-v -k cart`.

---@type checks.OptionLists
local COMMON = {
  filters = "-k -m -t -g -p -F -w -run -pl --filter --test --tests --bin --test-name-pattern "
    .. "--deselect --ignore --ignore-glob --exclude --project --shard --config --pattern --example --tag --tags --group "
    .. "--testsuite --suite --name",
  switches = "--lib --bins --doc --examples --benches --lf --last-failed --failed --no-run -short --ignored --exact",
  wide_switches = "--workspace --all-targets --all-features --no-default-features --include-ignored --ignored "
    .. "--recursive -race --strict --warnings-as-errors",
  wideners = "--max-warnings --config",
  cosmetic = "--reporter --reporters --tb --color --format --message-format --pool --timeout -timeout -D -W "
    .. "--maxWorkers --workers",
  spellings = {
    ["--package"] = "-p",
    ["-F"] = "--filter",
    ["--all"] = "--workspace",
    ["--grep"] = "-g",
    ["--testNamePattern"] = "-t",
  },
}
local CONFIG = { ["-c"] = "--config", ["--config-file"] = "--config", ["--configuration"] = "--config" }
---A runner's own lists come before the common ones.
---@type table<string, checks.OptionLists>
local OWN = {
  pytest = {
    switches = "--sw --stepwise",
    plain_switches = "-q -v -x -s -l",
    cosmetic = "-p -r -n -o --cov --cov-report --basetemp --rootdir",
    spellings = CONFIG,
    clusters = true,
  },
  unittest = { cosmetic = "-t", clusters = true },
  ["manage.py"] = { cosmetic = "--settings --parallel" },
  tox = { filters = "-e -f", clusters = true },
  nox = { filters = "-s", spellings = { ["--session"] = "-s", ["-e"] = "-s" } },
  mypy = { spellings = { ["--config-file"] = "--config" } },
  go = { cosmetic = "-p -o -coverpkg", wideners = "-tags" },
  cargo = {
    filters = "-E",
    wideners = "--features --target -D",
    wide_switches = "--tests",
    cosmetic = "--target-dir --profile --config -A",
    spellings = { ["-F"] = "--features", ["--deny"] = "-D" },
    clusters = true,
  },
  npm = {
    wide_switches = "-r -ws --workspaces",
    spellings = { ["-w"] = "--filter", ["--workspace"] = "--filter", ["--all"] = "-r", ["--recursive"] = "-r" },
  },
  jest = {
    switches = "-o",
    operands = "--testPathPattern --testPathPatterns",
    cosmetic = "-w --env --outputFile --coverageReporters",
    spellings = CONFIG,
  },
  vitest = {
    cosmetic = "--environment --mode --outputFile --coverage.provider --coverage.reporter",
    spellings = CONFIG,
  },
  playwright = { cosmetic = "--trace --output", spellings = CONFIG },
  mocha = { filters = "-f --fgrep", switches = "-i", cosmetic = "-t -r --require" },
  ng = { filters = "--include" },
  node = { cosmetic = "-r --require --import --loader" },
  tsc = { spellings = { ["-p"] = "--config", ["--project"] = "--config" } },
  eslint = { spellings = CONFIG },
  gradle = { filters = "-x", spellings = { ["--exclude-task"] = "-x" } },
  mvn = { filters = "-Dtest -Dit.test -Dgroups -rf", spellings = { ["--projects"] = "-pl" } },
  rspec = { filters = "-E", spellings = { ["-e"] = "--example", ["-t"] = "--tag" }, clusters = true },
  rails = { spellings = { ["-n"] = "--name" } },
  phpunit = { spellings = CONFIG },
  mix = { wideners = "--include" },
  ctest = { filters = "-R -E -L -LE -I" },
  cmake = { filters = "--target" },
  xcodebuild = { filters = "-scheme -target" },
}
-- An option that no list knows narrows the run when its name has one of these in it...
local NARROWING = "skip exclude ignore only changed invert select affected stale since"
-- ...and none of these, as `--skip-nx-cache` and `--forbid-only` have.
local HARMLESS = "-no- cov cache forbid script engine libcheck extend-select unused"
-- These choose nothing and take no value, so the next word is an operand even if no such file exists.
local PLAIN_SWITCHES = "-- --fix --quiet --no-cache --noEmit"
-- Their values are lists, apart by commas.
local LISTS = "-e -pl -Dtest --features -tags"
local DEFAULT_CONFIGS = ". tsconfig.json pyproject.toml pytest.ini tox.ini setup.cfg mypy.ini phpunit.xml"

---@class (exact) checks.Options
---@field operands { word: string, may_be_value: boolean }[] One may be a value when it follows an unknown option.
---@field filters string[]
---@field wideners string[]

---@param name string
---@param fragments string
---@return boolean
local function mentions(name, fragments)
  for fragment in fragments:gmatch("%S+") do
    if name:lower():find(fragment, 1, true) then
      return true
    end
  end
  return false
end

---Whether an option only names what the runner takes anyway, as `-p .` and `--config jest.config.js` do.
---@param option string
---@param value string
---@return boolean
local function is_default(option, value)
  local name = among("-p --project --config", option) and value:gsub("^%./", "") or "other"
  return name == "" or among(DEFAULT_CONFIGS, name) or name:find("^%a+%.config%.%a+$") ~= nil
end

---@param own checks.OptionLists
---@param arg string
---@return string? option nil for an operand.
---@return string attached
local function split(own, arg)
  local option, attached = (own.clusters and arg or ""):match("^%-[qvxsl]*(%a)=?(.*)")
  if option then
    option = "-" .. option
  else
    option, attached = arg:match("^(%-[^=]*)=?(.*)")
  end
  return (own.spellings or {})[option] or COMMON.spellings[option] or option, attached
end

---@param own checks.OptionLists
---@param option string
---@return checks.OptionLists? lists Those that know it.
local function lists_of(own, option)
  for _, lists in ipairs({ own, COMMON }) do
    for _, words in pairs(lists) do
      if type(words) == "string" and among(words, option) then
        return lists
      end
    end
  end
end

---@param list string[]
---@param option string
---@param value string
local function add(list, option, value)
  for item in value:gmatch(among(LISTS, option) and "[^, ]+" or ".+") do
    list[#list + 1] = not is_default(option, item) and option .. " " .. item or nil
  end
end

---@param program string
---@return boolean
function M.knows(program)
  return OWN[program] ~= nil
end

---@param program string
---@param args string[]
---@param is_operand fun(at: integer): boolean Whether a word is surely no option's value.
---@return checks.Options
function M.read(program, args, is_operand)
  local own, operands, filters, wideners = OWN[program] or {}, {}, {}, {}
  local at, may_be_value = 1, false
  while args[at] do
    local option, value = split(own, args[at])
    local lists, follows_unknown = option and lists_of(own, option), may_be_value
    local next_word = value == "" and args[at + 1] and not args[at + 1]:find("^%-") and args[at + 1]
    may_be_value = false
    if not option then
      table.insert(operands, { word = args[at], may_be_value = follows_unknown })
    elseif lists and among(lists.plain_switches, option) then
      may_be_value = false
    elseif lists and (among(lists.switches, option) or among(lists.wide_switches, option)) then
      filters[#filters + 1] = among(lists.switches, option) and option or nil
      wideners[#wideners + 1] = among(lists.wide_switches, option) and option or nil
    elseif lists or among(packages.DIRECTORY_OPTIONS, option) then
      at, value = next_word and at + 1 or at, next_word or value
      if lists and not among(packages.DIRECTORY_OPTIONS, option) then
        operands[#operands + 1] = among(lists.operands, option) and { word = value } or nil
        add(among(lists.filters, option) and filters or {}, option, value)
        add(among(lists.wideners, option) and wideners or {}, option, value)
      end
    elseif mentions(option, NARROWING) and not mentions(option, HARMLESS) then
      if next_word and not is_operand(at + 1) then
        at, value = at + 1, next_word
      end
      filters[#filters + 1] = value ~= "false" and (value == "" and option or option .. " " .. value) or nil
    else
      may_be_value = value == "" and not among(PLAIN_SWITCHES, option)
    end
    at = at + 1
  end
  return { operands = operands, filters = filters, wideners = wideners }
end

return M
