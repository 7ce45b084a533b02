-- Fits tsc to a project: the configs to check, and whether they include the edited file.
local among = require("lib.among")
local cache_of = require("lib.build.cache")
local mewkit = require("mewkit")
local nearest = require("lib.files.nearest")
local output = require("lib.build.output")
local read_config = require("lib.build.checkers.tsc.tsconfig")
local references = require("lib.build.checkers.tsc.references")

-- While a file does not parse, or an option is wrong, tsc looks at no types.
local PARSER_ERRORS = "1002 1003 1005 1010 1011 1109 1110 1127 1128 1131 1134 1135 1136 1137 1138 1146 1160 1161 1381 "
  .. "1382 1434 1435 1436 1472 17002 17008 17014"
local UNKNOWN_OPTIONS = "5023 5024 5025"

---@param first string
---@return table<string, build.TsConfig> projects By file: this one and all that it refers to.
---@return string[] order
local function projects_from(first)
  local projects, order = { [first] = read_config(first) }, { first }
  for _, file in ipairs(order) do
    for _, reference in ipairs(projects[file].references) do
      if not projects[reference] then
        projects[reference], order[#order + 1] = read_config(reference), reference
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
  local ending = "../" .. edit.path .. '"'
  for _, number in ipairs(numbers) do
    local record = mewkit.fs.read(("%s/%d.tsbuildinfo"):format(cache_of(job), number))
    if not record or record:find(ending, 1, true) or record:find(ending:lower(), 1, true) then
      return true
    end
  end
  -- The record has real paths, and JSON's escapes.
  return mewkit.fs.realpath(edit.file) ~= edit.file or edit.path:find('[\\"&<>]') ~= nil
end

---@param job build.Job
local function prepare(job)
  -- Plain tsc cannot import a .vue file.
  local reads_vue = job.find("vue-tsc") and nearest.marked(job.root .. "/", job.checkout, { 'package.json#"vue-tsc"' })
  if reads_vue then
    job.argv[1] = "vue-tsc"
  end
  local first = assert(job.config)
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
      table.insert(
        job.variants,
        { "--project", number == 1 and mewkit.path.name(first) or file, "--tsBuildInfoFile", record }
      )
      numbers[#numbers + 1], has_dependencies = number, has_dependencies or project.references[1] ~= nil
    end
  end
  if has_dependencies then
    local stand_ins, top = references.stand_ins(projects, order, cache_of(job), job.checkout)
    job.argv, job.variants, job.needs = { job.argv[1], "--build", top, "--pretty", "false" }, nil, stand_ins
  end
  job.leaves_out = function(edit)
    if edit.path:find("%.vue$") and not reads_vue then
      return "only vue-tsc reads a .vue file, and the project does not have it"
    elseif (edit.path:find("%.[cm]?[jt]sx?$") or edit.path:find("%.vue$")) and not is_included(job, edit, numbers) then
      return mewkit.path.name(first) .. " does not include it"
    end
  end
end

---JavaScript is checked only where the config or the file asks for it.
---@param edit mewkit.Edit
---@param config? string
---@return boolean
local function wants(edit, config)
  if not edit.path:find("%.[cm]?jsx?$") then
    return true
  end
  for _, project in pairs(config and projects_from(config) or {}) do
    local is_read = project.allowJs or mewkit.path.name(project.file) == "jsconfig.json"
    if project.checkJs or (is_read and (mewkit.fs.read(edit.file) or ""):find("//%s*@ts%-check")) then
      return true
    end
  end
  return false
end

---@param finished mewkit.Finished
---@param job build.Job
---@return build.Error[]?
local function parse(finished, job)
  local errors, obstacle = finished.code == 0 and {} or output.errors(finished), nil
  for _, found in ipairs(errors or {}) do
    local code, is_config = found.message:match("TS(%d+)") or "", found.path:find("%.json$")
    -- A stand-in's error is not the agent's to fix.
    if found.path:find(".meowkit/cache/", 1, true) and is_config then
      job.problem = found.message
      return nil
    elseif among(PARSER_ERRORS, code) or (is_config and not among(UNKNOWN_OPTIONS, code)) then
      obstacle = obstacle or found
    elseif code:find("^[27]%d%d%d$") then
      return errors
    end
  end
  job.stopped_at = job.stopped_at or (obstacle and ("%s:%d: %s"):format(obstacle.path, obstacle.line, obstacle.message))
  return errors
end

---@type build.Tool
return {
  root = { "tsconfig.json", "jsconfig.json" },
  argv = { "tsc", "--noEmit", "--pretty", "false", "--incremental" },
  wants = wants,
  prepare = prepare,
  parse = parse,
}
