-- In test-first mode, refuses source edits until a test run has failed. The next commit closes the gate again.
local call = require("lib.checks.call")
local files = require("lib.files.kind")
local markers = require("lib.files.test-markers")
local mewkit = require("mewkit")
local outcome = require("lib.checks.outcome")
local tdd = require("lib.checks.tdd")

-- No test can run before these are right.
local SETUP = {
  "**/{package.json,tsconfig*.json,Cargo.toml,go.mod,pyproject.toml,pytest.ini,tox.ini,setup.cfg,requirements*.txt}",
  "**/{Gemfile,pom.xml,build.gradle*,.gitignore,jest.config.*,vitest.config.*,playwright.config.*}",
}
local CLOSED = [[
TDD mode is on, and no test has been seen to fail, so %s stays closed.
Write a test for the change and run it. Once it fails, source edits are open until the next commit.
The user can turn this off by typing --no-tdd.]]

---@param event mewkit.Event
local function observe(event)
  local steps = call.steps(event)
  for at, step in ipairs(steps) do
    local git = step.command and step.command.git
    if step.kind and outcome.is_red(steps, at, event) then
      tdd.set_red(event, true)
    elseif git and git.subcommand == "commit" and step.command.status == "proven" and event.tool.status == "ok" then
      tdd.set_red(event, false)
    end
  end
end

---@param event mewkit.Event
---@return mewkit.Verdict?
local function judge(event)
  local refused = {}
  for _, step in ipairs(call.steps(event)) do
    for _, edit in ipairs(step.edits) do
      if
        files.kind(edit) == "source"
        and not mewkit.glob.match(SETUP, edit.path)
        and not markers.is_test_work(edit)
      then
        table.insert(refused, edit.path)
      end
    end
  end
  if #refused > 0 and not tdd.is_red(event) then
    return { block = CLOSED:format(files.listed(refused, 5)) }
  end
end

---@param event mewkit.Event
---@return mewkit.Verdict?
return function(event)
  tdd.begin(event)
  if event.name == "PreToolUse" and event.edits[1] and tdd.is_on(event) then
    return judge(event)
  elseif event.name == "PostToolUse" and event.command and tdd.is_on(event) then
    observe(event)
  end
end
