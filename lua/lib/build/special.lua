-- What single checkers need beyond a row of the table.
local mewkit = require("mewkit")

local M = {}

local JSON_WITH_COMMENTS = {
  "**/*.jsonc",
  "**/{.vscode,.devcontainer,.zed,.claude,.gemini}/**",
  "**/{tsconfig,jsconfig,.eslintrc,.babelrc,.devcontainer,appsettings,launchSettings,.luarc,.oxlintrc}*.json",
  "**/{deno,biome,turbo,nx,rush,typedoc,api-extractor,pyrightconfig,cspell,renovate,language-configuration}.json",
}

---A file whose committed version does not parse either is a template, or in another dialect.
---@param job build.Job
---@param problem_in fun(text: string): string?
---@return string? problem
local function new_problem(job, problem_in)
  local problem = problem_in(job.text or "")
  local committed = problem and mewkit.git.read({ "show", "HEAD:./" .. job.edits[1].path }, { cwd = job.checkout })
  return not (committed and committed:find("%S") and problem_in(committed)) and problem or nil
end

---@param job build.Job
---@return build.Error[]
function M.check_json(job)
  local allows_comments = mewkit.glob.match(JSON_WITH_COMMENTS, job.edits[1].path)
  local problem = new_problem(job, function(text)
    local _, problem = mewkit.json.decode(text)
    if problem and allows_comments then
      _, problem = mewkit.json.decode(require("lib.build.jsonc")(text))
    end
    -- These are limits of our parser, not faults of the file.
    local is_ours = problem
      and mewkit.regex.test("^(recursion limit|number out of|lone leading|unexpected end of hex)", problem)
    return not is_ours and problem or nil
  end)
  local message, line, column = (problem or ""):match("^(.*) at line (%d+) column (%d+)")
  return {
    problem and { path = job.file, line = tonumber(line), column = tonumber(column), message = message or problem },
  }
end

---@param job build.Job
---@return build.Error[]
function M.check_lua(job)
  local problem = new_problem(job, function(text)
    -- A mark of encoding, a #! line and LuaJIT's 64-bit numbers are fine in a file.
    local code = text:gsub("^\u{FEFF}", ""):gsub("^#[^\n]*", ""):gsub("(%x)[Uu]?[Ll][Ll]%f[%W]", "%1")
    return select(2, load(code, "=", "t"))
  end)
  local line, message = (problem or ""):match("^:(%d+): (.*)")
  return { problem and { path = job.file, line = tonumber(line), message = message or problem } }
end

---@param finished mewkit.Finished
---@return build.Error[]?
function M.parse_eslint(finished)
  local results = finished.code ~= 2 and mewkit.json.decode(finished.stdout)
  if type(results) ~= "table" then
    return finished.code ~= 2 and require("lib.build.output").errors(finished) or nil
  end
  local errors = {}
  for _, result in ipairs(results) do
    for _, found in ipairs(result.messages or {}) do
      local rule = type(found.ruleId) == "string" and (" (%s)"):format(found.ruleId) or ""
      errors[#errors + 1] =
        { path = result.filePath, line = found.line, column = found.column, message = found.message .. rule }
    end
  end
  return errors
end

---Node's versions differ on a module in a .js file, so it is told what the text is.
---@param job build.Job
function M.prepare_node(job)
  local text = "\n" .. (job.text or "")
  local looks_like_module = text:find("\n%s?%s?import[%s{*\"']") or text:find("\n%s?%s?export[%s{*]")
  if job.file:find("%.js$") and looks_like_module then
    job.argv, job.stdin = { job.argv[1], "--check", "--input-type=module" }, job.text
  end
end

---@param finished mewkit.Finished
---@param job build.Job
---@return build.Error[]?
function M.parse_node(finished, job)
  local line, message = finished.stderr:match(":(%d+)\r?\n"), finished.stderr:match("\n(SyntaxError: [^\r\n]*)")
  if not message then
    return finished.code == 0 and {} or nil
  end
  -- JSX, Flow and decorators are for a bundler to read.
  local text = "\n" .. (job.text or "")
  if
    message:find("'<'", 1, true)
    or text:find("@flow", 1, true)
    or text:find("\n[ \t]*@%a")
    or text:find("<%u?%w*/>")
  then
    job.problem = "node cannot read JSX, Flow or decorators"
    return nil
  end
  return { { path = job.file, line = tonumber(line), message = message } }
end

---@param job build.Job
function M.prepare_mypy(job)
  local config = "\n" .. (mewkit.fs.read(job.config or "") or "")
  local section = config:match("%[tool%.mypy%](.*)") or config:match("%[mypy%](.*)") or ""
  section = section:match("^(.-)\n%[") or section
  if not mewkit.regex.test([[(?m)^\s*(files|packages|modules)\s*[=:] ?]], section) then
    table.insert(job.argv, ".")
  end
end

---@param finished mewkit.Finished
---@param job build.Job
---@return build.Error[]?
function M.parse_go(finished, job)
  if finished.stderr:find("GOPROXY=off", 1, true) or finished.stderr:find("missing go.sum entry", 1, true) then
    job.problem = "its modules have not been downloaded"
    return nil
  end
  return require("lib.build.output").errors(finished)
end

---@param job build.Job
---@return string? problem
function M.prepare_bash(job)
  local shell = (job.text or ""):match("^#![^\n]*%f[%w](%w*sh)%f[%W]")
  return shell and shell ~= "sh" and shell ~= "bash" and shell ~= "dash" and "it is a script for " .. shell or nil
end

---@param finished mewkit.Finished
---@return build.Error[]?
function M.parse_with_warnings(finished)
  return require("lib.build.output").errors(finished, true)
end

return M
