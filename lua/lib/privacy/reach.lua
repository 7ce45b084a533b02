-- The ways in which a call can reach a secret file. Each public function gives the first such file, or nil.
local among = require("lib.among")
local has_any = require("lib.files.has-any")
local home_directory = require("lib.files.home")
local mewkit = require("mewkit")
local protected = require("lib.privacy.protected")
local secret_files = require("lib.privacy.secret-files")
local sweeps = require("lib.git.sweep")

local M = {}

local RUNS_ELSEWHERE = "ssh docker docker-compose podman nerdctl lxc kubectl oc vagrant heroku fly flyctl adb"
local MOST_GLOB_CHOICES, MOST_OPTIONS = 64, 16
-- In bytes. More text than this is not judged word by word.
local LONG_TEXT = 1 << 16

---@generic Item
---@param list Item[]
---@param judge fun(item: Item, ...: any): privacy.Secret?
---@param ... any Passed on.
---@return privacy.Secret?
local function first(list, judge, ...)
  for _, item in ipairs(list) do
    local secret = judge(item, ...)
    if secret then
      return secret
    end
  end
end

---@param text string
---@param cwd string
---@return privacy.Secret?
local function named_in(text, cwd)
  local seen = {}
  for word in text:gmatch(secret_files.PATH_CHARACTER .. "+") do
    if not seen[word] and #word < 1000 then
      seen[word] = true
      local path = word:gsub("\\%.", "."):gsub("\\$", ""):gsub("\\", "/"):gsub("%*$", "")
      local kind = protected.kind(path)
      -- `process.env` and `row.key` are code, unless there is such a file.
      local is_path = has_any(path, { "/", "^%.", "^id_" }) or word == text
      if kind and (is_path or mewkit.fs.exists(mewkit.path.join(cwd, path))) then
        return { name = word, kind = kind }
      end
    end
  end
end

---Named in a part of the command that could not be followed.
---@param event mewkit.Event
---@return privacy.Secret?
function M.named(event)
  if not (event.opaque and event.command) then
    return nil
  end
  local texts = mewkit.shell.parse(event.command).unclear
  local whole = table.concat(texts, " ")
  if #whole > LONG_TEXT then
    texts = { secret_files.suspects(whole) }
  end
  return first(texts, named_in, event.cwd)
end

---`ssh host cat .env` and the like. Where the inner command starts is not known, so each place is tried.
---@param command mewkit.Command
---@return privacy.Secret?
local function read_elsewhere(command)
  if not among(RUNS_ELSEWHERE, command.program) then
    return nil
  end
  local text = table.concat(command.args, " ")
  if #text > LONG_TEXT then
    return named_in(secret_files.suspects(text), command.cwd)
  elseif not named_in(text, command.cwd) then
    return nil
  end
  for start = 2, math.min(#command.args, MOST_OPTIONS) do
    local inner = mewkit.shell.parse(table.concat(command.args, " ", start), "/")
    local secret = first(inner.reads, protected.by_name_or_target)
    if secret then
      return secret
    end
  end
end

---@param event mewkit.Event
---@return privacy.Secret?
function M.read(event)
  local directory, globs = event.reads[1], event.read_globs
  -- A directory of credentials may be searched by a glob that can match only its harmless files.
  if #event.reads == 1 and #globs == 1 and secret_files.is_store(directory) then
    local name = globs[1]:gsub("^%*%*/", "")
    if name == "*.pub" or name:find("^[%w_.-]+$") then
      return protected.by_name_or_target(mewkit.path.join(directory, name))
    end
  end
  return first(event.reads, protected.by_name_or_target) or first(event.commands, read_elsewhere)
end

---A glob can be aimed at secret files, as `.env*` and `*.pem` are, and `*.json` is not.
---@param glob string
---@return privacy.Secret?
local function aimed_at(glob)
  local choices = { glob:sub(1, 500) }
  for at, choice in ipairs(choices) do
    local before, group, after = choice:match("^(.-){([^{}]*)}(.*)$")
    if at > MOST_GLOB_CHOICES or glob:find("^!") then
      return nil
    elseif group then
      for part in (group .. ","):gmatch("([^,]*),") do
        table.insert(choices, before .. part .. after)
      end
    else
      local rooted = choice:gsub("%*%*/", ""):gsub("%[(.)[^%]]*%]", "%1")
      local kind = protected.kind((rooted:gsub("[*?]", ""))) or protected.kind((rooted:gsub("[*?]", "x")))
      if kind then
        return { name = glob, kind = kind }
      end
    end
  end
end

---By the globs with which `grep` or `rg` picks the files that it shows lines from.
---@param command mewkit.Command
---@return privacy.Secret?
local function grepped(command)
  if command.program ~= "rg" and not command.program:find("grep$") then
    return nil
  end
  local globs = {}
  for index, arg in ipairs(command.args) do
    if has_any(arg, { "^%-%a*[lLcq]%a*$", "^%-%-files", "^%-%-count$" }) then
      return nil
    elseif among("-g --glob --iglob --include", command.args[index - 1]) then
      table.insert(globs, arg)
    else
      globs[#globs + 1] = arg:match("^%-%-include=(.*)") or arg:match("^%-%-i?glob=(.*)")
    end
  end
  return first(globs, aimed_at)
end

---@param event mewkit.Event
---@return privacy.Secret?
function M.searched(event)
  return first(event.read_globs, aimed_at) or first(event.commands, grepped)
end

---Nothing is lost where there is no file. The user's own credentials count even then, as a new one stands in for them.
---@param edit mewkit.Edit
---@return boolean
local function is_vacant(edit)
  local is_personal = not edit.checkout and mewkit.path.within(home_directory() or "~", edit.file)
  return not is_personal and not mewkit.fs.exists(edit.file)
end

---`[ -f .env ] || cp .env.example .env` leaves an existing file alone.
---@param edit mewkit.Edit
---@param line string
---@return boolean
local function writes_only_if_missing(edit, line)
  if edit.kind ~= "write" or not mewkit.fs.exists(edit.file) then
    return false
  end
  local name = mewkit.path.name(edit.file):gsub("%p", "%%%0")
  local test = "%-[fes] +[\"']?[%w_./-]-" .. name .. "[\"']? *"
  return has_any(line:sub(1, 2000), { test .. "%]?%]? *||", "! +" .. test .. "[%];&]", "! +test +" .. test })
end

---Creating a secret file is no change to one.
---@param event mewkit.Event
---@return privacy.Secret?
function M.changed(event)
  return first(event.edits, function(edit)
    local secret = edit.kind ~= "delete" and protected.by_name_or_target(edit.file)
    if not secret or writes_only_if_missing(edit, event.command or "") then
      return nil
    end
    local only_adds = edit.kind == "write" or (edit.added and (edit.removed or "") == "")
    if not (only_adds and is_vacant(edit)) then
      return secret
    end
  end)
end

---Rails makes its development key again when the file is gone.
---@param file string
---@return boolean
local function is_made_again(file)
  return has_any(file, { "/tmp/local_secret%.txt$", "/tmp/development_secret%.txt$" })
end

---Whether a call only removes such files. A move would keep the content under a plain name.
---@param event mewkit.Event
---@return boolean
local function only_clears(event)
  for _, command in ipairs(event.commands) do
    for _, write in ipairs(command.writes) do
      if is_made_again(write.path) and not among("rm find unlink", command.program) then
        return false
      end
    end
  end
  return #event.commands > 0
end

---Deleting a link leaves its target alone.
---@param event mewkit.Event
---@return privacy.Secret?
function M.deleted(event)
  return first(event.edits, function(edit)
    if is_made_again(edit.file) and only_clears(event) then
      return nil
    end
    -- A name with a variable or a glob left in it may stand for a file that is there.
    if edit.kind == "delete" and (edit.path:find("[$`*?]") or not is_vacant(edit)) then
      return protected.by_name(edit.file)
    end
  end)
end

---@param event mewkit.Event
---@return privacy.Secret?
function M.staged(event)
  return first(event.commands, function(command)
    local git = command.git
    if not git or git.subcommand ~= "add" or git.flags.n or git.flags["dry-run"] then
      return nil
    end
    return first(git.operands, function(path)
      -- Of a link, git takes only the name.
      if not path:find("^:") then
        return protected.by_name(mewkit.path.join(git.cwd, path))
      end
    end)
  end)
end

---@param directory string
---@param sweep? mewkit.Command A git command that takes only some of the files.
---@return privacy.Secret?
local function directly_in(directory, sweep)
  if not mewkit.fs.locate(directory).checkout then
    return nil
  end
  return first(mewkit.fs.list(directory) or {}, function(name)
    local file = mewkit.path.join(directory, name)
    local secret = protected.by_name(file)
    if secret and not is_made_again(file) and (not sweep or sweeps(sweep, file)) then
      return secret
    end
  end)
end

---Deleted along with its directory, or by `git clean -x` or `git stash --all`.
---@param event mewkit.Event
---@return privacy.Secret?
function M.swept(event)
  return first(event.commands, function(command)
    if command.git and among("clean stash", command.git.subcommand) then
      return directly_in(command.git.cwd, command)
    elseif command.git or command.program == "mv" then
      return nil
    end
    return first(command.writes, function(write)
      if write.kind == "delete" then
        return directly_in(write.path)
      end
    end)
  end)
end

return M
