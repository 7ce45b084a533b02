-- Works out which checkers an edit calls for, where each one runs, and with what program.
local mewkit = require("mewkit")
local nearest = require("lib.nearest")

local M = {}

---@class (exact) build.Job
---@field checker build.Checker
---@field key string The same for every check of the same thing.
---@field checkout string
---@field edits mewkit.Edit[]
---@field root string Where it runs.
---@field config? string The file that marks the root.
---@field file? string The one file that it checks; nil for a whole project.
---@field text? string That file's content.
---@field argv string[]
---@field find fun(program: string): string?
---@field project_root string
---@field variants? string[][] It runs once with each of these added to `argv`.
---@field retry? fun(finished: mewkit.Finished): boolean Whether to run again, once this has adjusted the job.
---@field leaves_out? fun(edit: mewkit.Edit): string? Why a run did not look at that file.
---@field stdin? string
---@field base? string What the paths in its output start from, if not the root.
---@field lent? table<string, string> Files that are written for the run, by path.
---@field restore? table<string, string|false> What files hold again after the run; false removes one.
---@field problem? string Why it cannot tell.

local KEYS = { files = "list", argv = "list", root = "list", optional = "boolean", timeout = "number", env = "table" }
local LOCAL_PROGRAMS = { "node_modules/.bin", ".venv/bin", "venv/bin", ".venv/Scripts", "vendor/bin" }

---@param name string
---@param built_in? build.Checker
---@param given any
---@return build.Checker
local function merged(name, built_in, given)
  local function refuse(cause)
    error(("options.checkers.%s %s"):format(name, cause), 0)
  end
  if type(given) ~= "table" then
    refuse("must be false, or a table with `files` and `argv`")
  end
  ---@type table<string, any>
  local row = { name = name, is_own = not built_in }
  for key, value in pairs(built_in or {}) do
    row[key] = value
  end
  -- What adjusts a built-in command would not fit another one.
  if given.argv then
    row.prepare, row.check, row.quick = nil, nil, nil
  end
  for key, value in pairs(given) do
    value = KEYS[key] == "list" and key ~= "argv" and type(value) == "string" and { value } or value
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

---The built-in rows with the project's laid over them. A row comes after the one that can stand in for it.
---@param options table<string, any>
---@return build.Checker[]
function M.checkers(options)
  local built_in, own, rows = require("lib.build.checkers"), options.checkers or {}, {}
  if type(own) ~= "table" or own[1] then
    error("options.checkers must be a table by name, such as { mix = { files = ..., argv = ... } }", 0)
  end
  for name, row in pairs(built_in) do
    row.name = name
    rows[#rows + 1] = (own[name] == nil or own[name] == true) and row or nil
  end
  for name, given in pairs(own) do
    rows[#rows + 1] = given and not (given == true and built_in[name]) and merged(name, built_in[name], given) or nil
  end
  -- Quick ones first, so that a slow one cannot use up their time.
  local rank = {}
  for _, row in ipairs(rows) do
    rank[row] = (row.unless and "2" or row.quick and "0" or M.checks_one_file(row) and "1" or "3") .. row.name
  end
  table.sort(rows, function(a, b)
    return rank[a] < rank[b]
  end)
  return rows
end

---@param checker build.Checker
---@return boolean
function M.checks_one_file(checker)
  return not checker.argv or table.concat(checker.argv, " "):find("{file}", 1, true) ~= nil
end

---A project's own copy of a program comes before the one on PATH.
---@param program string
---@param root string
---@param checkout string
---@return string?
function M.find_program(program, root, checkout)
  if program:find("/", 1, true) then
    return mewkit.process.which(program:find("^/") and program or root .. "/" .. program)
  end
  local _, found = nearest.search(root .. "/", checkout, function(directory)
    for _, bin in ipairs(LOCAL_PROGRAMS) do
      local found = mewkit.fs.exists(directory .. "/" .. bin)
        and mewkit.process.which(("%s/%s/%s"):format(directory, bin, program))
      if found then
        return found
      end
    end
  end)
  return found
    or (mewkit.process.which(program) and program)
    or (program == "python3" and M.find_program("python", root, checkout))
    or nil
end

---A directory that is gone is known only by its name.
---@param edit mewkit.Edit
---@return boolean
local function is_directory(edit)
  local stat = mewkit.fs.stat(edit.file)
  return stat and stat.kind == "directory" or (not stat and edit.kind == "delete" and not edit.path:find("%.%a%w*$"))
end

---@param job build.Job
---@return string directory For the job's caches.
function M.cache(job)
  local name = mewkit.text.hash(job.checker.name .. (job.base or job.root)):sub(1, 12)
  return ("%s/.meowkit/cache/checkers/%s"):format(job.project_root, name)
end

---@param checker build.Checker
---@param edit mewkit.Edit
---@param project_root string
---@return build.Job? job nil when the project does not use the checker there.
function M.job(checker, edit, project_root)
  local checkout = edit.checkout or project_root
  local root, marker = nearest.marked(edit.file .. (is_directory(edit) and "/" or ""), checkout, checker.root or {})
  if not root and checker.optional then
    return nil
  end
  local problem = checker.root and not root and "there is no " .. checker.root[1]:match("^[^#]*") or nil
  root = root or checkout
  local file = M.checks_one_file(checker) and edit.file or nil
  local by_directory = table.concat(checker.argv or {}, " "):find("{directory}", 1, true) and edit.file:match("^(.*)/")
  return {
    checker = checker,
    key = checker.name .. ":" .. (file or by_directory or root),
    checkout = checkout,
    project_root = project_root,
    edits = {},
    root = root,
    config = marker and root .. "/" .. marker,
    file = file,
    argv = table.move(checker.argv or {}, 1, #(checker.argv or {}), 1, {}),
    problem = problem,
    find = function(program)
      -- A new worktree has no packages of its own yet.
      local twin = project_root .. root:sub(#checkout + 1)
      return M.find_program(program, root, checkout) or M.find_program(program, twin, project_root)
    end,
  }
end

---@param edits mewkit.Edit[]
---@param options table<string, any>
---@param project_root string
---@return build.Job[]
function M.plan(edits, options, project_root)
  local jobs, by_key, directories = {}, {}, {}
  for _, edit in ipairs(edits) do
    directories[edit] = is_directory(edit)
  end
  for _, checker in ipairs(M.checkers(options)) do
    for _, edit in ipairs(edits) do
      local is_named = mewkit.glob.match(checker.files, edit.path)
      local job = (is_named or directories[edit]) and M.job(checker, edit, project_root)
      -- Moving or removing a directory can break any project around it, but no single file's syntax.
      local is_whole = job and not job.problem and job.key == checker.name .. ":" .. job.root
      if
        job
        and (is_named and (not job.file and not job.problem or mewkit.fs.exists(edit.file)) or is_whole and job.config)
      then
        jobs[#jobs + 1] = not by_key[job.key] and job or nil
        by_key[job.key] = by_key[job.key] or job
        table.insert(by_key[job.key].edits, edit)
      end
    end
  end
  return jobs
end

return M
