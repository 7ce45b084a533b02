-- In test-first mode, refuses source edits until a test run has failed. The next commit closes the gate again.
local mewkit = require("mewkit")
local tdd = require("lib.tdd")

-- No test can run before these are right.
local SETUP = {
  "**/{package.json,tsconfig*.json,Cargo.toml,go.mod,pyproject.toml,pytest.ini,tox.ini,setup.cfg,requirements*.txt}",
  "**/{Gemfile,pom.xml,build.gradle*,.gitignore,jest.config.*,vitest.config.*,playwright.config.*}",
}
-- The run failed, but no test did.
local NEVER_RAN = {
  "^Exit code 12[467]",
  "command not found",
  ": not found",
  "cd: [^\n]*No such file",
  "No module named '?pytest",
  "[Mm]issing script",
  "no test specified",
  "No rule to make target",
  "could not find `Cargo.toml`",
  "no tests ran",
  "No tests found",
  "No test files found",
  "unrecognized arguments",
  "Command timed out",
}

---@param event mewkit.Event
---@return string
local function head(event)
  return mewkit.git.read({ "rev-parse", "HEAD" }, { cwd = event.project_root }) or ""
end

---@param step proof.Step A check.
---@param tool mewkit.Tool
---@return boolean
local function is_red(step, tool)
  local summaries, output = require("lib.proof.summaries"), tool.output or ""
  local sets_status = step.command.status == "proven"
  if sets_status and tool.status == "ok" then
    return false
  elseif summaries.tests_failed(output) then
    return true
  end
  for _, pattern in ipairs(NEVER_RAN) do
    if output:find(pattern) then
      return false
    end
  end
  -- A test of code that does not exist yet fails by not compiling.
  local failed = (sets_status and tool.status == "failed") or summaries.build_failed(output)
  return step.kind == "test" and failed and not summaries.has_summary("test", output)
end

---@param event mewkit.Event
local function observe(event)
  for _, step in ipairs(require("lib.proof.call").steps(event)) do
    local git = step.command and step.command.git
    if step.kind and is_red(step, event.tool) then
      tdd.set_red(head(event))
    elseif git and git.subcommand == "commit" and step.command.status == "proven" and event.tool.status == "ok" then
      tdd.set_red(nil)
    end
  end
end

---@param event mewkit.Event
---@param state tdd.State
---@return mewkit.Verdict?
local function judge(event, state)
  local files, refused = require("lib.files"), {}
  for _, step in ipairs(require("lib.proof.call").steps(event)) do
    for _, edit in ipairs(step.edits) do
      local is_source = files.kind(edit) == "source" and not mewkit.glob.match(SETUP, edit.path)
      if is_source and not require("lib.test-markers").is_test_work(edit) then
        refused[#refused + 1] = edit.path
      end
    end
  end
  -- HEAD also shows a commit that the user made, or one whose status was hidden.
  if #refused == 0 or (state.red and state.red == head(event)) then
    return nil
  end
  return {
    block = table.concat({
      ("TDD mode is on, and no test has been seen to fail, so %s stays closed."):format(files.listed(refused, 5)),
      "Write a test for the change and run it. Once it fails, source edits are open until the next commit.",
      "The user can turn this off by typing --no-tdd.",
    }, "\n"),
  }
end

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  local state = tdd.state(event)
  local judges = event.name == "PreToolUse" and event.edits[1] ~= nil
  local observes = event.name == "PostToolUse" and event.command ~= nil
  if state and (judges or observes) and tdd.is_on(event, state) then
    return judges and judge(event, state) or observes and observe(event) or nil
  end
end
