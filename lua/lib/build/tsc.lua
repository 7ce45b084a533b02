-- Fits tsc to a project: the configs to check, and whether they include the edited file.
local jobs = require("lib.build.jobs")
local mewkit = require("mewkit")
local nearest = require("lib.nearest")

local M = {}

---@param first string
---@return table<string, build.TsConfig> projects By file: this one and all that it refers to.
---@return string[] order
local function projects_from(first)
  local read = require("lib.build.tsconfig")
  local projects, order = { [first] = read(first) }, { first }
  for _, file in ipairs(order) do
    for _, reference in ipairs(projects[file].references) do
      if not projects[reference] then
        projects[reference], order[#order + 1] = read(reference), reference
      end
    end
  end
  return projects, order
end

---tsc's own record of each project lists the files that it read.
---@param job build.Job
---@param edit mewkit.Edit
---@param numbers integer[] Of those records.
---@return boolean
local function is_included(job, edit, numbers)
  local ending = (job.checkout == job.project_root and "../" or "/") .. edit.path .. '"'
  for _, number in ipairs(numbers) do
    local record = mewkit.fs.read(("%s/%d.tsbuildinfo"):format(jobs.cache(job), number))
    if not record or record:find(ending, 1, true) or record:find(ending:lower(), 1, true) then
      return true
    end
  end
  -- The record has real paths, and JSON's escapes.
  return mewkit.fs.realpath(edit.file) ~= edit.file or edit.path:find('[\\"&<>]') ~= nil
end

---@param job build.Job
function M.prepare(job)
  -- Plain tsc cannot import a .vue file.
  if job.find("vue-tsc") and nearest.marked(job.root .. "/", job.checkout, { 'package.json#"vue-tsc"' }) then
    job.argv[1] = "vue-tsc"
  end
  local first = job.root .. "/tsconfig.json"
  local projects, order = {}, { first }
  if (mewkit.fs.read(first) or ""):find('"references"', 1, true) then
    projects, order = projects_from(first)
  end
  local numbers, has_dependencies = {}, false
  job.variants = {}
  for number, file in ipairs(order) do
    local project = projects[file] or { references = {} }
    if not project.is_solution then
      local record = ("{cache}/%d.tsbuildinfo"):format(number)
      table.insert(job.variants, { "--project", number == 1 and "tsconfig.json" or file, "--tsBuildInfoFile", record })
      numbers[#numbers + 1], has_dependencies = number, has_dependencies or project.references[1] ~= nil
    end
  end
  if has_dependencies then
    local stand_ins, top = require("lib.build.references").stand_ins(projects, order, jobs.cache(job))
    job.argv, job.variants, job.lent = { job.argv[1], "--build", top, "--pretty", "false" }, nil, stand_ins
  end
  job.leaves_out = function(edit)
    local is_source = edit.path:find("%.[cm]?tsx?$")
    return is_source and not is_included(job, edit, numbers) and "tsconfig.json does not include it" or nil
  end
end

return M
