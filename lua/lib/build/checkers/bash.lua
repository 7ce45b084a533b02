-- A shell script's syntax.
local mewkit = require("mewkit")
local output = require("lib.build.output")

---@param job build.Job
---@return string? problem
local function prepare(job)
  local shell = (job.text or ""):match("^#![^\n]*%f[%w](%w*sh)%f[%W]")
  if shell and shell ~= "sh" and shell ~= "bash" and shell ~= "dash" then
    return "it is a script for " .. shell
  end
end

---macOS ships bash 3.2, which takes newer syntax for an error.
---@param finished mewkit.Finished
---@param job build.Job
---@return build.Error[]?
local function parse(finished, job)
  if finished.code == 0 then
    return {}
  end
  local about = mewkit.process.run({ job.argv[1], "--version" })
  if about and about.stdout:find("^[^\n%d]*3%.") then
    job.problem = "bash 3 cannot tell an error from newer syntax; install shellcheck or a newer bash"
    return nil
  end
  return output.errors(finished)
end

---@type build.Tool
return {
  unless = "shellcheck",
  argv = { "bash", "-O", "extglob", "-n", "{file}" },
  quick = true,
  prepare = prepare,
  parse = parse,
}
