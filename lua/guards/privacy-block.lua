-- Refuses calls that would reveal, copy, overwrite or delete a secret file. Naming or listing one is fine.
local among = require("lib.among")
local mewkit = require("mewkit")
local secret_files = require("lib.secret-files")

local REFUSAL = "@@PRIVACY_BLOCK@@\nThis call would %s %s, which is %s. Do not try another way. Use a template such as "
  .. ".env.example, or ask the user to do this step. If it holds no secret, the user can add its path to "
  .. "guards.privacy.allow in .meowkit.config.json (globs; guards.privacy.deny protects more files)."
local QUESTION = "@@PRIVACY_BLOCK@@\nThis call would also delete %s, which is %s. The user can confirm that, run the "
  .. "command themselves, or add the path to guards.privacy.allow in .meowkit.config.json."
local STORE = "a directory of credentials"
local RUNS_ELSEWHERE = " ssh docker docker-compose podman nerdctl lxc kubectl oc vagrant heroku fly flyctl adb "
local MOST_GLOB_CHOICES, MOST_OPTIONS = 64, 16
-- In bytes. More text than this is not judged word by word.
local LONG_TEXT = 1 << 16

---@class privacy.Judge
---@field event mewkit.Event
---@field allow string[]
---@field deny string[]
---@field problem? string
local Judge = {}
Judge.__index = Judge

---A bad glob in the config costs only itself.
---@param key string
---@return string[]
function Judge:globs(key)
  local usable = {}
  for _, glob in ipairs(mewkit.config.setting(key) or {}) do
    if pcall(mewkit.glob.match, glob, "") then
      usable[#usable + 1] = glob:find("^~/") and (mewkit.env.get("HOME") or "~") .. glob:sub(2) or glob
    else
      self.problem = ("mewkit: %s: `%s` is not a valid glob, so it is ignored"):format(key, glob)
    end
  end
  return usable
end

---A glob matches a path from the root, a whole path, or a file's name in any directory.
---@param globs string[]
---@param file string
---@return boolean
local function is_listed(globs, file)
  if #globs == 0 then
    return false
  end
  local place = mewkit.fs.locate(file)
  local match = mewkit.glob.match
  local name = place.file:match("^.*/(.*)$")
  return match(globs, place.path) or match(globs, place.path .. "/") or match(globs, place.file) or match(globs, name)
end

---@param file string
---@return string? kind
function Judge:by_name(file)
  local kind = secret_files.kind(file) or (secret_files.is_store(file) and STORE)
  -- A virtual environment may be called `.env`.
  if kind and kind ~= STORE and (mewkit.fs.stat(file) or {}).kind == "directory" then
    kind = false
  end
  kind = kind or (is_listed(self.deny, file) and "listed in guards.privacy.deny")
  return kind and not is_listed(self.allow, file) and kind or nil
end

---Judges a file by the name given and by where that leads.
---@param file string
---@return string? kind
---@return string file The name that decided.
function Judge:file(file)
  local kind = self:by_name(file)
  if kind then
    return kind, file
  end
  local real = mewkit.fs.realpath(file)
  return real ~= file and self:by_name(real) or nil, real
end

---@param file string
---@return string
local function shown(file)
  return mewkit.text.one_line(mewkit.fs.locate(file).path, 200)
end

---@param verb string
---@param file string
---@return string? refusal
function Judge:refuse(verb, file)
  local kind, secret = self:file(file)
  return kind and REFUSAL:format(verb, shown(secret), kind)
end

---Refuses a search glob that is aimed at secret files, as `.env*` and `*.pem` are, and `*.json` is not.
---@param glob string
---@return string? refusal
function Judge:search_glob(glob)
  local choices, at = { glob:sub(1, 500) }, 1
  while choices[at] and at <= MOST_GLOB_CHOICES and not glob:find("^!") do
    local before, group, after = choices[at]:match("^(.-){([^{}]*)}(.*)$")
    for choice in (group and group .. "," or ""):gmatch("([^,]*),") do
      choices[#choices + 1] = before .. choice .. after
    end
    local rooted = choices[at]:gsub("%*%*/", ""):gsub("%[(.)[^%]]*%]", "%1")
    local kind = not group and (self:by_name((rooted:gsub("[*?]", ""))) or self:by_name((rooted:gsub("[*?]", "x"))))
    if kind then
      return REFUSAL:format("search", "what matches " .. mewkit.text.one_line(glob, 200), kind)
    end
    at = at + 1
  end
end

---`[ -f .env ] || cp .env.example .env` leaves an existing file alone.
---@param command string
---@param file string
---@return boolean
local function writes_only_if_missing(command, file)
  local name = file:match("^.*/(.*)$"):gsub("%p", "%%%0")
  local test = "%-[fes] +[\"']?[%w_./-]-" .. name .. "[\"']? *"
  local start = command:sub(1, 2000)
  return (start:find(test .. "%]?%]? *||") or start:find("! +" .. test .. "[%];&]") or start:find("! +test +" .. test))
    ~= nil
end

---A new secret file loses nothing, unless it would stand in for the user's own credentials.
---@param edit mewkit.Edit
---@return boolean
function Judge:only_creates(edit)
  if edit.kind == "delete" or (edit.kind == "modify" and (edit.removed or not edit.added)) then
    return false
  elseif mewkit.fs.exists(edit.file) then
    return edit.kind == "write" and writes_only_if_missing(self.event.command or "", edit.file)
  end
  return edit.checkout ~= nil or edit.file:find(mewkit.env.get("HOME") or "~", 1, true) ~= 1
end

---Refuses text that could not be followed, if a word in it names a secret file.
---@param text string
---@return string? refusal
function Judge:unclear(text)
  local seen = {}
  for word in text:gmatch(secret_files.PATH_CHARACTER .. "+") do
    if not seen[word] and #word < 1000 then
      seen[word] = true
      local path = word:gsub("\\%.", "."):gsub("\\", "/"):gsub("%*$", "")
      local kind = self:by_name(path)
      -- `process.env` and `row.key` are code, unless there is such a file.
      local is_path = path:find("/") or path:find("^%.") or path:find("^id_") or word == text
      if kind and (is_path or mewkit.fs.exists(self.event.cwd .. "/" .. path)) then
        return REFUSAL:format("run a command that cannot be followed, and that names", word, kind)
      end
    end
  end
end

---Asks before a directory goes that has a secret file directly in it.
---@param directory string
---@param goes? fun(file: string): boolean If only some of its files do.
---@return string? question
function Judge:emptied(directory, goes)
  local names = mewkit.fs.locate(directory).checkout and mewkit.fs.list(directory)
  for _, name in ipairs(names or {}) do
    local kind = self:by_name(directory .. "/" .. name)
    if kind and (not goes or goes(directory .. "/" .. name)) then
      return QUESTION:format(shown(directory .. "/" .. name), kind)
    end
  end
end

---@param command mewkit.Command
---@param git mewkit.GitCall
---@return string? refusal
---@return string? question
function Judge:git(command, git)
  local flags = git.flags
  if flags.n or flags["dry-run"] then
    return nil
  elseif git.subcommand == "clean" or git.subcommand == "stash" then
    local function goes(file)
      return require("lib.git-sweep")(command, file)
    end
    return nil, self:emptied(git.cwd, goes)
  end
  for _, path in ipairs(git.subcommand == "add" and git.operands or {}) do
    local refusal = not path:find("^:") and self:refuse("commit", path:find("^/") and path or git.cwd .. "/" .. path)
    if refusal then
      return refusal
    end
  end
end

---The globs by which `grep` or `rg` picks the files that it shows lines from.
---@param command mewkit.Command
---@return string[]
local function search_globs(command)
  local globs, previous = {}, ""
  for _, arg in ipairs((command.program == "rg" or command.program:find("grep$")) and command.args or {}) do
    if arg:find("^%-%a*[lLcq]%a*$") or arg:find("^%-%-files") or arg == "--count" then
      return {}
    end
    local follows = previous == "-g" or previous == "--glob" or previous == "--iglob" or previous == "--include"
    globs[#globs + 1] = follows and arg or arg:match("^%-%-include=(.*)") or arg:match("^%-%-i?glob=(.*)")
    previous = arg
  end
  return globs
end

---@param list string[]
---@param method fun(judge: privacy.Judge, item: string): string?
---@param judge privacy.Judge
---@return string? objection The first.
local function any(list, method, judge)
  for _, item in ipairs(list) do
    local objection = method(judge, item)
    if objection then
      return objection
    end
  end
end

---Refuses `ssh host cat .env` and the like. Where the inner command starts is not known, so each place is tried.
---@param command mewkit.Command
---@return string? refusal
function Judge:elsewhere(command)
  local args = command.args
  local text = among(RUNS_ELSEWHERE, command.program) and table.concat(args, " ")
  if text and #text > LONG_TEXT then
    return self:unclear(secret_files.suspects(text))
  elseif not text or not self:unclear(text) then
    return nil
  end
  for first = 2, math.min(#args, MOST_OPTIONS) do
    local refusal = any(mewkit.shell.parse(table.concat(args, " ", first), "/").reads, self.read, self)
    if refusal then
      return refusal
    end
  end
end

---@param line string
---@return string? refusal
---@return string? question
function Judge:shell(line)
  local script = mewkit.shell.parse(line)
  local unclear = table.concat(script.unclear, " ")
  local texts = #unclear > LONG_TEXT and { secret_files.suspects(unclear) } or script.unclear
  local refusal, question = any(texts, self.unclear, self), nil
  for _, command in ipairs(script.commands) do
    local git = command.git
    if git then
      local refused, asked = self:git(command, git)
      refusal, question = refusal or refused, question or asked
    end
    refusal = refusal or any(search_globs(command), self.search_glob, self) or self:elsewhere(command)
    for _, write in ipairs(command.program ~= "mv" and not git and command.writes or {}) do
      question = question or (write.kind == "delete" and self:emptied(write.path) or nil)
    end
  end
  return refusal, question
end

---@param file string
---@return string? refusal
function Judge:read(file)
  return self:refuse("reveal or copy", file)
end

---@param tool mewkit.Tool
---@return string? refusal
function Judge:reads(tool)
  local input = tool.input
  if tool.name == "Grep" and (input.output_mode == "count" or input.output_mode == "files_with_matches") then
    return nil
  end
  -- A directory of credentials may be searched by a glob that can match only its harmless files.
  local directory, globs = self.event.reads[1], self.event.read_globs
  if tool.name == "Grep" and directory and #globs == 1 and self:by_name(directory) == STORE then
    local name = globs[1]:gsub("^%*%*/", "")
    if name == "*.pub" or name:find("^[%w_.-]+$") then
      return self:read(directory .. "/" .. name)
    end
  end
  -- A file server's own tools, such as `mcp__filesystem__read_file`.
  local served = tool.name:find("^mcp_.*read") and type(input.path) == "string" and self:read(input.path)
  return served or any(self.event.reads, self.read, self) or any(self.event.read_globs, self.search_glob, self)
end

---@return string? refusal
function Judge:edits()
  for _, edit in ipairs(self.event.edits) do
    local refusal = self:refuse(edit.kind == "delete" and "move or delete" or "change", edit.file)
    -- Deleting a link leaves its target alone.
    local only_unlinks = refusal and edit.kind == "delete" and not self:by_name(edit.file)
    if refusal and not only_unlinks and not self:only_creates(edit) then
      return refusal
    end
  end
end

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  if not event.tool then
    return nil
  end
  local judge = setmetatable({ event = event }, Judge)
  judge.allow, judge.deny = judge:globs("guards.privacy.allow"), judge:globs("guards.privacy.deny")
  local refusal, question = judge:reads(event.tool) or judge:edits(), nil
  if event.command and not refusal then
    refusal, question = judge:shell(event.command)
  end
  return { block = refusal, ask = not refusal and question or nil, notify = judge.problem }
end
