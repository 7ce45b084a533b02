-- A test's input may be invalid on purpose, and a template is not valid until it is filled in.
local files = require("lib.files.kind")
local mewkit = require("mewkit")

local ONLY_INPUTS = "testdata test_data test-data __fixtures__"
-- Outside a test's directory, these hold a program's real data.
local INPUTS_AMONG_TESTS = "fixtures fixture data samples resources"
local SAYS_SO = "(?i)(^|[^a-z])(invalid|malformed|broken|corrupt(ed)?|bad)[^a-z]"

---@param job build.Job
---@return boolean is_sample It checks one file, whose errors may be meant.
return function(job)
  if not job.file then
    return false
  end
  local path = job.edits[1].path
  local directory = path:match("^.*/") or ""
  return path:find("{{", 1, true) ~= nil
    or files.has_part(directory, "template templates") and mewkit.regex.test([[\{\{|\{%|<%]], job.text or "")
    or files.has_part(directory, ONLY_INPUTS)
    or files.is_test(directory .. "any") and files.has_part(directory, INPUTS_AMONG_TESTS)
    or not files.is_program(path) and mewkit.regex.test(SAYS_SO, mewkit.path.name(path))
end
