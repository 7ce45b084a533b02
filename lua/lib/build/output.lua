-- Finds errors in what a checker printed, in the forms that most tools share.

local M = {}

---@class (exact) build.Error
---@field path? string As the tool printed it, and once located, from the checkout.
---@field line? integer
---@field column? integer
---@field message string
---@field id? string See baseline.lua.
---@field is_unsure? boolean It may be older than the edit.
---@field source? string The text of its line.

local LONGEST_LINE = 600
-- Path, line, column and message.
local FORMS = {
  "^(.-)%((%d+),(%d+)%): (.+)",
  "^(.-):(%d+):(%d+):? (.+)",
  "^(.-):(%d+):() ?(.+)",
  "^(.-): line (%d+):() ([^`].*)",
}

---@param finished mewkit.Finished
---@return fun(): string? lines Those that are not blank, without colours.
function M.lines(finished)
  local next_line = (finished.stdout .. "\n" .. finished.stderr):gsub("\27%[[%d;]*%a", ""):gmatch("[^\r\n]+")
  return function()
    local line = next_line()
    while line and not line:find("%S") do
      line = next_line()
    end
    return line and line:sub(1, LONGEST_LINE)
  end
end

---@param text string
---@return build.Error?
local function located(text)
  local said, file, number = text:match("^(.-error: .*) in (.-) on line (%d+)$")
  if said then
    return { path = file, line = tonumber(number), message = (said:gsub("^PHP ", "")) }
  end
  -- Some programs put their own name first.
  text = text:gsub("^%S*ruby[%d.]*: ", "")
  for _, form in ipairs(FORMS) do
    local path, line, column, message = text:match(form)
    if path and path:find("^[^%s>|].*%w$") and not path:find(": ", 1, true) then
      column = type(column) == "string" and tonumber(column) or nil
      return { path = path, line = tonumber(line), column = column, message = message }
    end
  end
end

---@param finished mewkit.Finished
---@param with_warnings? boolean
---@return build.Error[]? errors nil when the program failed without naming a place.
function M.errors(finished, with_warnings)
  local errors, last = {}, nil
  for line in M.lines(finished) do
    local found = located(line)
    local is_remark = found and found.message:find("^note") or found and found.message:find("^[Ww]arning")
    local detail = line:match("^  +(%u.*)") or line:match("^\t(.*)") or line:match("^%s+| *%^~* (.*)")
    if found and (with_warnings or not is_remark) then
      errors[#errors + 1], last = found, found
    elseif found then
      last = nil
    elseif last and detail and #last.message < LONGEST_LINE / 2 then
      last.message = last.message .. " " .. detail
    end
  end
  if #errors > 0 or finished.code == 0 then
    return errors
  end
end

---@param text string
---@return string
local function unescaped(text)
  return (text:gsub("%%(%x%x)", function(code)
    return string.char(tonumber(code, 16))
  end))
end

---Errors in the form of GitHub's workflow commands.
---@param finished mewkit.Finished
---@return build.Error[]?
function M.annotations(finished)
  local errors = {}
  for list, message in finished.stdout:gmatch("::error ([^\n]-)::([^\r\n]*)") do
    local fields = {}
    for key, value in list:gmatch("(%w+)=([^,]*)") do
      fields[key] = unescaped(value)
    end
    message = ("%s (%s)"):format(unescaped(message):gsub("^.-:%d+:%d+: ", ""), fields.title)
    table.insert(
      errors,
      { path = fields.file, line = tonumber(fields.line), column = tonumber(fields.col), message = message }
    )
  end
  if #errors > 0 or finished.code == 0 then
    return errors
  end
end

---The line that most likely says why a program failed.
---@param finished mewkit.Finished
---@return string
function M.cause(finished)
  local first
  for line in M.lines(finished) do
    if line:lower():find("error", 1, true) then
      return line
    end
    first = first or line
  end
  return first or ("it ended with status " .. (finished.code or "unknown"))
end

return M
