-- Whether a linter failed only on what the session left alone. A compiler or a test can be broken from afar,
-- but a linter that judges each file by itself cannot, except through its config.
local among = require("lib.among")
local content = require("lib.checks.content")
local edited_files = require("lib.session.edited-files")
local mewkit = require("mewkit")
local without_old_lint = require("lib.checks.old-lint")

local FILE_BY_FILE = "ruff flake8 pyflakes pycodestyle bandit eslint stylelint rubocop standardrb phpcs luacheck selene "
  .. "shellcheck yamllint"
-- What may set a linter's rules, its version or the files that it is given.
local CONFIG = [[(?i)^\.|\.(toml|cfg|ini)$|config|lint|rubocop|phpcs|^(package\.json|requirements|(make|just|gem)file)]]
-- The rule of an ESLint plugin may follow imports or types. These do not.
local LOCAL_RULE =
  [[^(react|react-hooks|jsx-a11y|prettier|@stylistic)/|/(no-unused-vars|no-explicit-any|ban-ts-comment)$]]

---@param failure checks.Failure
---@param output string
---@return boolean
local function judges_files_alone(failure, output)
  for _, part in ipairs(failure.inner_parts) do
    if not among(FILE_BY_FILE, part.runner:match("%S+")) then
      return false
    end
    for rule in (part.runner == "eslint" and output .. "\n" or ""):gmatch("[ [(](@?[%w-]+/[%w/-]+)[])]?\r?\n") do
      if not mewkit.regex.test(LOCAL_RULE, rule) then
        return false
      end
    end
  end
  return failure.inner_parts[1] ~= nil
end

---@param failure checks.Failure
---@param output string All that it printed.
---@return "files"|"lines"|nil
return function(failure, output)
  output = output:gsub("\27%[[%d;]*%a", "")
  if not (content.knows_all() and judges_files_alone(failure, output)) then
    return nil
  end
  local edited, own_names = {}, {}
  for _, file in ipairs(edited_files.all()) do
    if mewkit.regex.test(CONFIG, mewkit.path.name(file.path)) then
      return nil
    end
    edited[mewkit.path.join(file.checkout, file.path)] = file
    own_names[mewkit.path.name(file.path)] = true
  end
  local rest, has_old = without_old_lint(output, failure.cwd, edited)
  local seen, names_a_file = {}, false
  for word in rest:gmatch("[^%s:]+") do
    if not seen[word] and (word:find("%.%a%w*$") or own_names[word:match("[^/\\]*$")]) then
      local file = mewkit.path.absolute(word, failure.cwd)
      local exists = mewkit.fs.exists(file)
      for own in pairs(edited) do
        -- A path that does not start from here may still be one of ours.
        local name = mewkit.path.name(word)
        if mewkit.path.within(own, file) or (not exists and own:sub(-#name) == name) then
          return nil
        end
      end
      seen[word], names_a_file = true, names_a_file or exists
    end
  end
  return has_old and "lines" or names_a_file and "files" or nil
end
