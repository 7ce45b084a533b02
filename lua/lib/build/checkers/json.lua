-- JSON's syntax, with no program.
local mewkit = require("mewkit")
local new_problem = require("lib.build.new-problem")

local JSON_WITH_COMMENTS = {
  "**/*.jsonc",
  "**/{.vscode,.devcontainer,.zed,.claude,.gemini}/**",
  "**/{tsconfig,jsconfig,.eslintrc,.babelrc,.devcontainer,appsettings,launchSettings,.luarc,.oxlintrc}*.json",
  "**/{deno,biome,turbo,nx,rush,typedoc,api-extractor,pyrightconfig,cspell,renovate,language-configuration}.json",
  "**/{opencode,tui,devcontainer,devcontainer-feature,devcontainer-template,wrangler,.swcrc,.markdownlint}.json",
}
-- These are limits of our parsers, not faults of the file.
local OUR_LIMITS = "(?i)recursion limit|nesting depth|out of range|surrogate|unexpected end of hex"

---@param text? string
---@return boolean
local function has_comments(text)
  return text ~= nil
    and select(2, mewkit.json.decode(text)) ~= nil
    and select(2, mewkit.json.decode(text, { comments = true })) == nil
end

---Decided once a session, or the agent's own comment would excuse itself at the next edit.
---@param job build.Job
---@return boolean
local function had_comments(job)
  local edit, key = job.edits[1], "json-comments:" .. mewkit.text.hash(job.file):sub(1, 12)
  local had = mewkit.state.get(key)
  if had == nil then
    had = has_comments(edit.original)
      or has_comments(mewkit.git.read({ "show", "HEAD:./" .. edit.path }, { cwd = job.checkout }))
    mewkit.state.set(key, had)
  end
  return had
end

---@param job build.Job
---@return build.Error[]
local function check(job)
  if not select(2, mewkit.json.decode(job.text)) then
    return {}
  end
  local allows_comments = mewkit.glob.match(JSON_WITH_COMMENTS, job.edits[1].path) or had_comments(job)
  local problem = new_problem(job, function(text)
    local _, problem = mewkit.json.decode(text, { comments = allows_comments })
    if problem and not mewkit.regex.test(OUR_LIMITS, problem) then
      return problem
    end
  end)
  local message, line, column = (problem or ""):match("^(.*) at line (%d+) column (%d+)")
  return {
    problem and { path = job.file, line = tonumber(line), column = tonumber(column), message = message or problem },
  }
end

---@type build.Tool
return { check = check, quick = true }
