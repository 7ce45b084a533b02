-- A runner that rejects a word of its own command line has checked nothing, unless the session took away what it names.
-- A word inside a script or a config is the project's fault.
local among = require("lib.among")
local edited_files = require("lib.session.edited-files")
local invocation = require("lib.checks.invocation")
local mewkit = require("mewkit")
local scratch = require("lib.checks.scratch")
local summaries = require("lib.checks.summaries")

local COMPLAINTS = {
  [[(?i:unknown|unrecogni[sz]ed|invalid|bad|no such) (?:compiler |command-line )?(?:option|flag|choice)]],
  [[flag provided but not defined|^error: invalid value]], -- go, clap
  [[does not contain th\w+ features?|^error: (?:no \w+ target named|package ID specification|profile)]], -- cargo
  [[No workspaces found:\n.*--workspace=|TS5058: The specified path does not exist|Failed to load custom Reporter from]],
}
local REJECTED = "(?m)(?:" .. table.concat(COMPLAINTS, "|") .. [[):? ?['"`]?([^\s'"`,=]+)]]
local MANIFESTS = "Cargo.toml package.json"

---@param file session.File
---@return boolean
local function was_made(file)
  return scratch.was_made(mewkit.path.join(file.checkout, file.path))
end

---@param file session.File
---@param word string
---@return boolean may_have Also when the last commit does not show what the session found.
local function lost_line_with(file, word)
  local was = mewkit.git.read({ "show", "HEAD:./" .. file.path }, { cwd = file.checkout })
  if not was then
    return not was_made(file)
  elseif not edited_files.was_found_as(file, mewkit.text.hash(was)) then
    return true
  end
  local now = "\n" .. (mewkit.fs.read(mewkit.path.join(file.checkout, file.path)) or "") .. "\n"
  for line in was:gmatch("[^\n]+") do
    if line:find(word, 1, true) and not now:find("\n" .. line .. "\n", 1, true) then
      return true
    end
  end
  return false
end

---@param word string
---@param program string A script defines its own options.
---@return boolean
local function was_taken_away(word, program)
  local place = ("(^|/)%s($|[/.])"):format(mewkit.regex.escape(mewkit.path.name(word)))
  for _, file in ipairs(edited_files.all()) do
    local name = mewkit.path.name(file.path)
    local may_define = among(MANIFESTS, name) or name == program
    local is_gone = file.is_deleted and mewkit.regex.test(place, file.path) and not was_made(file)
    if is_gone or may_define and lost_line_with(file, word) then
      return true
    end
  end
  return false
end

---@param command mewkit.Command
---@param output string
---@return string? word
local function rejected(command, output)
  -- Without a config or a file, tsc prints its help.
  if command.program == "tsc" and output:find("tsc: The TypeScript Compiler", 1, true) then
    return "tsconfig.json"
  end
  -- What a task runs may use the task's name.
  local words, _, tasks = {}, invocation.tasks_of(command)
  for at, arg in ipairs(command.args) do
    words[at] = (tasks[at] or arg == "run" or command.args[at - 1] == "run" and arg:find("^%w")) and "" or arg
  end
  for _, found in ipairs(mewkit.regex.find_all(REJECTED, output)) do
    for word in table.concat(words, " "):gmatch("[^%s,=]+") do
      -- A reporter that is there but does not load is broken.
      local is_file = word:find("%.[cm]?[jt]s$") and mewkit.fs.exists(mewkit.path.absolute(word, command.cwd))
      if word:gsub("^%-+", "") == found[1]:gsub("^%-+", "") and not is_file then
        return word
      end
    end
  end
end

---@param command mewkit.Command A check.
---@param output string
---@return boolean is_misuse
return function(command, output)
  -- Cargo says this of a test binary that rejects an option, too.
  output = summaries.plain(output):gsub("\nerror: test failed, to rerun", "\n")
  local word = rejected(command, output)
  return word ~= nil and not summaries.tests_failed(output) and not was_taken_away(word, command.program)
end
