-- A check that was given a path that is not there, as after a forgotten `cd`, says nothing of the work.
-- Nor does one that was given a path outside the project, such as a throwaway test.
-- One that could not import some files says nothing of the others.
local among = require("lib.among")
local edited_files = require("lib.session.edited-files")
local mewkit = require("mewkit")
local packages = require("lib.checks.packages")
local summaries = require("lib.checks.summaries")

-- To other runners an operand may be a task, a module, or a part of a test's name.
local TAKE_PATHS = "mypy pyright basedpyright ty pyrefly ruff flake8 pyflakes pycodestyle py_compile tsc eslint oxlint "
  .. "biome stylelint node mocha go rubocop standardrb rspec phpstan phpcs phpunit shellcheck bats luacheck yamllint"
local TEST_FILE = [[(/test_[^/]*|[._](test|spec))\.(py|rb|[cm]?[jt]sx?)$]]

---@param target string
---@return boolean
local function was_removed(target)
  for _, file in ipairs(edited_files.all()) do
    local gone = mewkit.path.join(file.checkout, file.path)
    local holds_it = mewkit.path.within((gone:gsub("%.py$", "")), target)
    if file.is_deleted and (holds_it or mewkit.path.within(target, gone)) then
      return true
    end
  end
  return false
end

---@param part checks.Part
---@param target string
---@param cwd string
---@param checkout string
---@return boolean
local function is_outside(part, target, cwd, checkout)
  -- A test file that an interpreter runs may be named in the runner. Any other script may run the project's checks.
  local program, script = part.runner:match("(%S+) ?(.*)")
  if target == cwd and mewkit.regex.test(TEST_FILE, script) then
    target = mewkit.path.absolute(script, cwd)
  elseif
    not (
      among(TAKE_PATHS .. " pytest unittest deno", program)
      or program:find("^python") and mewkit.regex.test(TEST_FILE, target)
    )
  then
    return false
  end
  local real = mewkit.fs.realpath(target)
  return not (
    packages.checkout_at(target)
    or packages.checkout_at(real)
    or mewkit.path.within(real, mewkit.fs.realpath(checkout))
  )
end

---The runner has to agree, since it may see other files than ours, and a pattern or a variable is no path.
---@param program string
---@param target string
---@param output string
---@return boolean
local function runner_misses(program, target, output)
  if program == "unittest" then
    return summaries.names_no_test(output)
  end
  local name = mewkit.regex.escape(mewkit.path.name(target))
  return among(TAKE_PATHS, program)
    and not target:find("[*?{]")
    -- Go also takes import paths, and names the package that fails so.
    and not (program == "go" and output:find("%.go:%d"))
    and not summaries.tests_failed(output)
    and mewkit.regex.test(([[(?m)(^|[^\w.-])%s/?($|[\s:'"`])]]):format(name), output)
end

---@param targets string[]
---@param output string
---@param cwd string
---@return string[]? files Those among the targets at which the run ended before any test.
local function uncollected(targets, output, cwd)
  local files = summaries.uncollected(output)
  for index, path in ipairs(files or {}) do
    local file, is_ours = mewkit.path.absolute(path, cwd), false
    for _, target in ipairs(targets) do
      is_ours = is_ours or mewkit.path.within(target, file) ~= nil
    end
    if not (files and is_ours and mewkit.fs.exists(file)) then
      return nil
    end
    files[index] = file
  end
  return files
end

---@param parts checks.Part[]
---@param output string
---@param cwd string
---@param checkout string
---@return checks.Part[] left The same, without those paths.
return function(parts, output, cwd, checkout)
  local left = {}
  for _, part in ipairs(parts) do
    local targets, is_in_container = {}, (part.wideners[#part.wideners] or ""):find("^in ")
    for _, target in ipairs(part.targets) do
      local is_wrong = not (is_in_container or mewkit.fs.exists((target:gsub("(%w):[%d:]+$", "%1"))))
        and runner_misses(part.runner:match("%S+"), target, output)
        and not was_removed(target)
      is_wrong = is_wrong or not is_in_container and is_outside(part, target, cwd, checkout)
      targets[#targets + 1] = not is_wrong and target or nil
    end
    part.targets = uncollected(targets, output, cwd) or targets
    left[#left + 1] = targets[1] and part or nil
  end
  return left
end
