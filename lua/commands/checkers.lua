-- For `mewkit doctor`: the checkers that concern this project, and whether each one can run.
local files = require("lib.files.kind")
local jobs = require("lib.build.jobs")
local mewkit = require("mewkit")

local MOST_FILES = 5000
local MOST_DIRECTORIES = 50

---One file for each directory and extension.
---@return string[]
local function sample_paths()
  local listed = mewkit.git.read({ "ls-files", "-z", "--cached", "--others", "--exclude-standard" })
  if not listed then
    local names = mewkit.fs.list(".") or {}
    for _, name in ipairs(mewkit.fs.list("src") or {}) do
      names[#names + 1] = "src/" .. name
    end
    listed = table.concat(names, "\0")
  end
  local paths, seen = {}, {}
  for path in listed:gmatch("[^\0]+") do
    local key = (path:match("^.*/") or "") .. (path:match("_test%.go$") or path:match("%.%w+$") or "")
    local kind = not seen[key] and #paths < MOST_FILES and files.kind_by_name(path)
    if kind and kind ~= "data" and kind ~= "settings" then
      paths[#paths + 1], seen[key] = path, true
    end
  end
  return paths
end

---@param checker build.Checker
---@param paths string[]
---@param root string
---@return { name: string, available: boolean, detail: string }? row nil when the project has no use for it.
local function describe(checker, paths, root)
  local row, tried = nil, 0
  for _, path in ipairs(paths) do
    if tried < MOST_DIRECTORIES and mewkit.glob.match(checker.files, path) then
      tried = tried + 1
      local job =
        jobs.job(checker, { path = path, file = mewkit.path.join(root, path), checkout = root, kind = "modify" }, root)
      local program = job and not job.problem and job.argv[1] and job.find(job.argv[1])
      if job and (checker.check or program) then
        return {
          name = checker.name,
          available = true,
          detail = program and mewkit.process.which(program) or "built in",
        }
      elseif job and not (row and job.problem) then
        row = { name = checker.name, available = false, detail = job.problem or job.argv[1] .. " is not installed" }
      end
    end
  end
  return row
end

---@param options? table<string, any> Those of build-verify.
---@return { name: string, available: boolean, detail: string }[]
return function(options)
  local paths, root, rows, available = sample_paths(), mewkit.fs.locate(".").file, {}, {}
  for _, checker in ipairs(jobs.checkers(options and options.checkers)) do
    local row = not jobs.is_replaced(checker, function(linter)
      return available[linter]
    end) and describe(checker, paths, root)
    if row then
      available[checker.name] = row.available
      table.insert(rows, row)
    end
  end
  return rows
end
