-- Builds a Go module, offline.
local mewkit = require("mewkit")
local output = require("lib.build.output")

-- A file's name or a line of it can keep it out of the build. Whether one does, Go knows.
local NAMES_A_SYSTEM = "_(aix|android|darwin|dragonfly|[a-z]+bsd|illumos|ios|js|linux|plan9|solaris|wasip1|windows|zos"
  .. [[|386|amd64|arm(64)?|loong64|mips\w*|ppc\w*|riscv64|s390x|wasm)(_test)?\.go$]]
local IGNORED_FILES = "{{range .IgnoredGoFiles}}{{$.Dir}}/{{println .}}{{end}}"

---@param job build.Job
local function prepare(job)
  for _, edit in ipairs(job.edits) do
    local text = mewkit.fs.read(edit.file) or ""
    if
      text:find("//go:build", 1, true)
      or text:find("// +build", 1, true)
      or mewkit.regex.test(NAMES_A_SYSTEM, edit.path)
    then
      job.question = job.question or { job.find("go") or "go", "list", "-e", "-f", IGNORED_FILES }
      table.insert(job.question, "." .. mewkit.path.parent(edit.file):sub(#job.root + 1))
    end
  end
  job.leaves_out = function(edit)
    if (job.answer or ""):gsub("\\", "/"):find("/" .. edit.path .. "\n", 1, true) then
      return "a build constraint leaves it out"
    end
  end
end

---@param finished mewkit.Finished
---@param job build.Job
---@return build.Error[]?
local function parse(finished, job)
  if finished.stderr:find("GOPROXY=off", 1, true) or finished.stderr:find("missing go.sum entry", 1, true) then
    job.problem = "its modules have not been downloaded"
    return nil
  end
  return output.errors(finished)
end

---@type build.Tool
return {
  root = { "go.mod" },
  argv = { "go", "build", "-buildvcs=false", "-o", "{null}", "./..." },
  env = { GOPROXY = "off", GOTOOLCHAIN = "local" },
  prepare = prepare,
  parse = parse,
}
