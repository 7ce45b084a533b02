-- The directory for a job's caches. It lies in the job's own checkout, and so goes when a worktree does.
local mewkit = require("mewkit")

---@param job build.Job
---@return string
return function(job)
  local caches = mewkit.path.join(job.checkout, ".meowkit/cache/checkers")
  if job.checkout ~= job.project_root and not mewkit.fs.exists(caches .. "/.gitignore") then
    mewkit.fs.write(caches .. "/.gitignore", "*\n")
  end
  return mewkit.path.join(caches, mewkit.text.hash(job.checker.name .. (job.base or job.root)):sub(1, 12))
end
