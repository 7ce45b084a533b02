-- Lua's syntax, with no program.
local new_problem = require("lib.build.new-problem")

---@param job build.Job
---@return build.Error[]
local function check(job)
  local problem = new_problem(job, function(text)
    -- A mark of encoding, a #! line and LuaJIT's 64-bit numbers are fine in a file.
    local code = text:gsub("^\u{FEFF}", ""):gsub("^#[^\n]*", ""):gsub("(%x)[Uu]?[Ll][Ll]%f[%W]", "%1")
    return select(2, load(code, "=", "t"))
  end)
  local line, message = (problem or ""):match("^:(%d+): (.*)")
  return { problem and { path = job.file, line = tonumber(line), message = message or problem } }
end

---@type build.Tool
return { check = check, quick = true }
