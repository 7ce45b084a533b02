-- What single checkers need beyond a row of the table.
local mewkit = require("mewkit")
local nearest = require("lib.nearest")

local M = {}

local JSON_WITH_COMMENTS = {
  "**/*.jsonc",
  "**/{.vscode,.devcontainer,.zed,.claude,.gemini}/**",
  "**/{tsconfig,jsconfig,.eslintrc,.babelrc,.devcontainer,appsettings,launchSettings,.luarc,.oxlintrc}*.json",
  "**/{deno,biome,turbo,nx,rush,typedoc,api-extractor,pyrightconfig,cspell,renovate,language-configuration}.json",
}

---@param job build.Job
---@param ... string
local function add_args(job, ...)
  table.move({ ... }, 1, select("#", ...), #job.argv + 1, job.argv)
end

---Blanks comments and trailing commas, and keeps every line where it was.
---@param text string
---@return string
local function without_comments(text)
  local string_pattern = [["(?:[^"\\\n]|\\.)*"]]
  local pieces, at = {}, 1
  for _, found in ipairs(mewkit.regex.find_all(string_pattern .. [[|(//.*|/\*(?s:.*?)\*/)]], text)) do
    if found[1] ~= "" then
      pieces[#pieces + 1], at = text:sub(at, found.first - 1) .. found.text:gsub("[^\n]", " "), found.last + 1
    end
  end
  local bare = table.concat(pieces) .. text:sub(at)
  return mewkit.regex.replace("(" .. string_pattern .. [[)|,(\s*[\]}])]], bare, "${1}${2}")
end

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
      _, problem = mewkit.json.decode(without_comments(text))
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

---@param job build.Job
function M.prepare_cargo(job)
  local workspace = nearest.marked(job.root .. "/", job.checkout, { "Cargo.toml#[workspace" })
  -- Cargo prints paths from the workspace, and an edit can break any of its members.
  job.base = workspace or job.root
  job.key, job.config = "cargo:" .. job.base, job.base .. "/Cargo.toml"
  add_args(job, "--workspace", "--keep-going")
  local lock, target = job.base .. "/Cargo.lock", job.base .. "/target"
  if mewkit.fs.exists(lock) then
    add_args(job, "--locked")
  else
    job.litter = lock
  end
  -- The project's own build directory is warm, but must not be the first thing that git sees of it.
  if
    not (mewkit.env.get("CARGO_TARGET_DIR") or mewkit.fs.exists(target) or mewkit.git.is_ignored(target .. "/debug"))
  then
    add_args(job, "--target-dir", "{cache}")
  end
end

---@param finished mewkit.Finished
---@param job build.Job
---@return build.Error[]?
function M.parse_cargo(finished, job)
  local message, path, line = finished.stderr:match("^(error: [^\n]*)\n%s*%-%-> ([^\n]-Cargo%.toml):(%d+)")
  if message then
    return { { path = job.root .. "/" .. path, line = tonumber(line), message = message } }
  end
  -- A library is compiled twice, once for its tests.
  local errors, once, seen = require("lib.build.output").errors(finished), {}, {}
  for _, found in ipairs(errors or {}) do
    local key = table.concat({ found.path, found.line, found.column or 0, found.message }, ":")
    once[#once + 1], seen[key] = not seen[key] and found or nil, true
  end
  return errors and once
end

---@param job build.Job
function M.prepare_tsc(job)
  local config = mewkit.json.decode(without_comments(mewkit.fs.read(job.root .. "/tsconfig.json") or ""))
  local projects = { "tsconfig.json" }
  -- A file that only lists other projects, as Vite makes it, checks nothing by itself.
  if type(config) == "table" and type(config.references) == "table" and not config.include then
    if type(config.files) == "table" and not config.files[1] then
      for index, reference in ipairs(config.references) do
        projects[index] = type(reference) == "table" and reference.path or nil
      end
    end
  end
  -- Plain tsc cannot import a .vue file.
  job.argv[1] = job.find("vue-tsc")
      and nearest.marked(job.root .. "/", job.checkout, { 'package.json#"vue-tsc"' })
      and "vue-tsc"
    or job.argv[1]
  job.variants = {}
  for index, project in ipairs(projects) do
    job.variants[index] = { "--project", project, "--tsBuildInfoFile", ("{cache}/%d.tsbuildinfo"):format(index) }
  end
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
    add_args(job, ".")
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
