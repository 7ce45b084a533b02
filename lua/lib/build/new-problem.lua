-- For a built-in parser: a file whose committed version does not parse either is a template, or in another dialect.
local mewkit = require("mewkit")
local moves = require("lib.build.moves")

---@param job build.Job
---@param problem_in fun(text: string): string?
---@return string? problem
return function(job, problem_in)
  local problem = problem_in(job.text or "")
  local path = problem and moves.first_path(job.checkout, job.edits[1].path)
  local committed = problem and mewkit.git.read({ "show", "HEAD:./" .. path }, { cwd = job.checkout })
  if committed and committed:find("%S") and problem_in(committed) then
    return nil
  end
  return problem
end
