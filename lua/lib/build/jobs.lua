-- Works out which checkers an edit calls for, where each one runs, and with what program.
local files = require("lib.files.kind")
local index = require("lib.build.checkers")
local mewkit = require("mewkit")
local nearest = require("lib.files.nearest")

local M = {}

---@class (exact) build.Job
---@field checker build.Checker
---@field key string The same for every check of the same thing.
---@field checkout string
---@field edits build.Edit[]
---@field root string Where it runs.
---@field config? string The file that marks the root.
---@field file? string The one file that it checks; nil for a whole project.
---@field text? string That file's content.
---@field copy? string A file that it reads in that one's place.
---@field argv string[]
---@field find fun(program: string): string?
---@field project_root string
---@field variants? string[][] It runs once with each of these added to `argv`.
---@field retry? fun(finished: mewkit.Finished): boolean Whether to run again, once this has adjusted the job.
---@field leaves_out? fun(edit: mewkit.Edit): string? Why a run did not look at that file.
---@field stdin? string
---@field env? table<string, string> Beside the checker's own.
---@field base? string What the paths in its output start from, if not the root.
---@field needs? table<string, string> Files to write in its cache before the run, by path.
---@field question? string[] A command to run last, whose output is the `answer`.
---@field answer? string
---@field stopped_at? string An error that kept the run from looking for others.
---@field is_repeat? boolean No new edit calls for it.
---@field problem? string Why it cannot tell.

local KEYS = { files = "list", argv = "list", root = "list", optional = "boolean", timeout = "number", env = "table" }
local LOCAL_PROGRAMS = { "node_modules/.bin", ".venv/bin", "venv/bin", ".venv/Scripts", "vendor/bin" }

---A row of the index, laid over its tool.
---@param name string
---@return table<string, any>
local function row_of(name)
  local listed = index[name] or {}
  local row = { name = name, is_own = not listed.tool }
  for _, layer in ipairs({ listed.tool or {}, listed }) do
    for key, value in pairs(layer) do
      row[key] = value
    end
  end
  return row
end

---@param name string
---@param given any The project's entry in `options.checkers`.
---@return build.Checker
local function configured(name, given)
  local function refuse(cause)
    error(("options.checkers.%s %s"):format(name, cause), 0)
  end
  if type(given) ~= "table" then
    refuse("must be false, or a table with `files` and `argv`")
  end
  local row = row_of(name)
  -- What adjusts a built-in command would not fit another one.
  if given.argv then
    row.prepare, row.check, row.quick, row.wants = nil, nil, nil, nil
  end
  for key, value in pairs(given) do
    if KEYS[key] == "list" and key ~= "argv" and type(value) == "string" then
      value = { value }
    end
    if not KEYS[key] then
      refuse(("has the unknown key `%s`; the keys are files, argv, root, optional, timeout and env"):format(key))
    elseif KEYS[key] == "list" and not (type(value) == "table" and type(value[1]) == "string") then
      refuse(("needs a list of texts for `%s`"):format(key))
    elseif KEYS[key] ~= "list" and type(value) ~= KEYS[key] then
      refuse(("needs a %s for `%s`"):format(KEYS[key], key))
    end
    row[key] = value
  end
  if not (row.files and (row.argv or row.check)) then
    refuse("needs `files` and `argv`")
  end
  return row
end

---@param checker build.Checker
---@return boolean
local function checks_one_file(checker)
  return not checker.argv or table.concat(checker.argv, " "):find("{file}", 1, true) ~= nil
end

---Quick ones first, so that a slow one cannot use up their time. A row comes after the one that can stand in for it.
---@param row build.Checker
---@return string
local function rank(row)
  if row.unless then
    return "2" .. row.name
  elseif row.quick then
    return "0" .. row.name
  end
  return (checks_one_file(row) and "1" or "3") .. row.name
end

---The index's rows with the project's laid over them, in the order in which they run.
---@param own any `options.checkers`.
---@param is_needed? fun(globs: string[]): boolean Spares the loading of the other tools.
---@return build.Checker[]
function M.checkers(own, is_needed)
  own = own or {}
  if type(own) ~= "table" or own[1] then
    error("options.checkers must be a table by name, such as { mix = { files = ..., argv = ... } }", 0)
  end
  local rows = {}
  for name, listed in pairs(index) do
    if (own[name] == nil or own[name] == true) and (not is_needed or is_needed(listed.files)) then
      table.insert(rows, row_of(name))
    end
  end
  for name, given in pairs(own) do
    if given and not (given == true and index[name]) then
      table.insert(rows, configured(name, given))
    end
  end
  table.sort(rows, function(a, b)
    return rank(a) < rank(b)
  end)
  return rows
end

---A project's own copy of a program comes before the one on PATH.
---@param program string
---@param root string
---@param checkout string
---@return string?
local function find_program(program, root, checkout)
  if program:find("/", 1, true) then
    return mewkit.process.which(mewkit.path.join(root, program))
  end
  local _, found = nearest.search(root .. "/", checkout, function(directory)
    for _, bin in ipairs(LOCAL_PROGRAMS) do
      local found = mewkit.fs.exists(directory .. "/" .. bin)
        and mewkit.process.which(mewkit.path.join(directory, bin, program))
      if found then
        return found
      end
    end
  end)
  if found then
    return found
  elseif mewkit.process.which(program) then
    return program
  elseif program == "python3" then
    return find_program("python", root, checkout)
  end
end

---A directory that is gone is known only by its name.
---@param edit mewkit.Edit
---@return boolean
local function is_directory(edit)
  local stat = mewkit.fs.stat(edit.file)
  if stat then
    return stat.kind == "directory"
  end
  return edit.kind == "delete" and not edit.path:find("%.%a%w*$") and not files.is_leftover(edit.path)
end

---@param checker build.Checker
---@param edit mewkit.Edit
---@param project_root string
---@return build.Job? job nil when the project does not use the checker there.
function M.job(checker, edit, project_root)
  local checkout = edit.checkout or project_root
  local root, marker = nearest.marked(edit.file .. (is_directory(edit) and "/" or ""), checkout, checker.root or {})
  local config = marker and root .. "/" .. marker
  if (not root and checker.optional) or (checker.wants and not checker.wants(edit, config)) then
    return nil
  end
  local problem
  if checker.root and not root then
    problem = "there is no " .. checker.root[1]:match("^[^#]*")
  end
  root = root or checkout
  local file = checks_one_file(checker) and edit.file or nil
  local by_directory = table.concat(checker.argv or {}, " "):find("{directory}", 1, true)
    and mewkit.path.parent(edit.file)
  return {
    checker = checker,
    key = checker.name .. ":" .. (file or by_directory or root),
    checkout = checkout,
    project_root = project_root,
    edits = {},
    root = root,
    config = config,
    file = file,
    argv = table.move(checker.argv or {}, 1, #(checker.argv or {}), 1, {}),
    problem = problem,
    find = function(program)
      -- A new worktree has no packages of its own yet.
      local twin = mewkit.path.join(project_root, mewkit.path.within(checkout, root) or ".")
      return find_program(program, root, checkout) or find_program(program, twin, project_root)
    end,
  }
end

---@param job build.Job
---@param edit mewkit.Edit
---@return boolean
local function is_called_for(job, edit)
  local is_project_wide = not job.file and not job.problem
  if mewkit.glob.match(job.checker.files, edit.path) then
    return is_project_wide or mewkit.fs.exists(edit.file)
  end
  -- Moving or removing a directory can break any project around it, but no single file's syntax.
  return is_project_wide and job.config ~= nil and job.key == job.checker.name .. ":" .. job.root
end

---@param event mewkit.Event
---@param edits mewkit.Edit[]
---@param own any `options.checkers`.
---@return build.Job[]
function M.plan(event, edits, own)
  local directories = {}
  for _, edit in ipairs(edits) do
    directories[edit] = event.command and is_directory(edit)
  end
  local function concerns(globs, edit)
    return directories[edit] or mewkit.glob.match(globs, edit.path)
  end
  local function is_needed(globs)
    for _, edit in ipairs(edits) do
      if concerns(globs, edit) then
        return true
      end
    end
    return false
  end

  local jobs, by_key = {}, {}
  for _, checker in ipairs(M.checkers(own, is_needed)) do
    for _, edit in ipairs(edits) do
      local job = concerns(checker.files, edit) and M.job(checker, edit, event.project_root)
      if job and is_called_for(job, edit) then
        if not by_key[job.key] then
          by_key[job.key] = job
          table.insert(jobs, job)
        end
        table.insert(by_key[job.key].edits, edit)
      end
    end
  end
  return jobs
end

---@param checker build.Checker
---@param is_there fun(linter: string): any
---@return boolean
function M.is_replaced(checker, is_there)
  for linter in (checker.unless or ""):gmatch("%S+") do
    if is_there(linter) then
      return true
    end
  end
  return false
end

---@param record build.Record
---@param event mewkit.Event
---@param own any `options.checkers`.
---@return build.Job? job nil when its checker, its project or its file has gone.
function M.again(record, event, own)
  local function is_needed(globs)
    return globs == (index[record.checker] or {}).files
  end
  for _, checker in ipairs(M.checkers(own, is_needed)) do
    local job = checker.name == record.checker and M.job(checker, record.edits[1], event.project_root)
    if job and not job.problem and mewkit.fs.exists(job.file or job.root) then
      job.edits, job.is_repeat = record.edits, true
      return job
    end
  end
end

return M
