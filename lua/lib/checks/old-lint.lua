-- Tells a linter's errors that an edited file already had. An untouched line is not proof enough: it can come to be
-- wrong through another, so only rules with a known reach are judged.
local among = require("lib.among")
local edited_files = require("lib.session.edited-files")
local mewkit = require("mewkit")

local OF_ONE_LINE = "E401 E501 E701 E702 E711 E712 E713 E714 E722 E731 E741 F403 F541 W291 W293 W605 "
  .. "eqeqeq no-var no-console no-debugger no-explicit-any ban-ts-comment"
-- These also depend on the lines that hold the name in their message.
local OF_ONE_NAME = "F401 F841 no-unused-vars prefer-const"
local SWITCHES_RULES = "(?i)noqa|ruff:|eslint|exported"

---@param file session.File
---@return string[]? lines As they are now. nil unless the last commit holds what the session found.
---@return string changed Those that came or went, each between line ends.
local function compared(file)
  local was = file.first and mewkit.git.read({ "show", "HEAD:./" .. file.path }, { cwd = file.checkout })
  if not was or not edited_files.was_found_as(file, mewkit.text.hash(was)) then
    return nil, ""
  end
  local lines, gained, changed = {}, {}, {}
  for line in (mewkit.fs.read(mewkit.path.join(file.checkout, file.path)) or ""):gmatch("([^\n]*)\n?") do
    lines[#lines + 1], gained[line] = line, (gained[line] or 0) + 1
  end
  for line in was:gmatch("([^\n]*)\n?") do
    gained[line] = (gained[line] or 0) - 1
  end
  for line, count in pairs(gained) do
    changed[#changed + 1] = count ~= 0 and line or nil
  end
  return lines, "\n" .. table.concat(changed, "\n") .. "\n"
end

---@param line? string
---@param message string It starts or ends with its rule.
---@param changed string
---@return boolean
local function is_old(line, message, changed)
  local rule = message:match("^%u+%d+") or message:match("([%w-]+)%s*$")
  if not line or changed:find("\n" .. line .. "\n", 1, true) or mewkit.regex.test(SWITCHES_RULES, changed) then
    return false
  end
  local name = among(OF_ONE_NAME, rule) and message:match("[`']([%w_.]+)")
  -- `import a.b` is used as `a`, `from a import b` as `b`, and an alias may not be in the message.
  for word in (name and name .. " " .. (line:match(" as (.*)") or "") or ""):gmatch("[%w_]+") do
    if changed:find("%f[%w_]" .. word .. "%f[^%w_]") then
      return false
    end
  end
  return name and true or among(OF_ONE_LINE, rule)
end

---@param output string
---@param cwd string
---@param edited table<string, session.File> By absolute path.
---@return string rest The output without those errors.
---@return boolean has_old
return function(output, cwd, edited)
  local lines, changed, heading, has_old = {}, {}, "", false
  -- Ruff's and ESLint's own layouts become `path:line:column: message`.
  output = ("\n" .. output):gsub("\r", ""):gsub("\n(%u+%d+ [^\n]*)\n *%-%-> ([^\n]+)", "\n%2: %1")
  local rest = output:gsub("([^\n]+)()", function(text, stop)
    if text:find("^ +%d+:%d+ ") then
      text = heading .. ":" .. text:match("%S.*")
    elseif output:find("^\n +%d+:%d+ ", stop) and not text:find("^%s") then
      heading = text
      return ""
    end
    local path, number, message = text:match("^(.-):(%d+):%d+:? +(.*)")
    local file = path and edited[mewkit.path.absolute(path, cwd)]
    if file and not changed[file] then
      lines[file], changed[file] = compared(file)
    end
    if lines[file] and is_old(lines[file][tonumber(number)], message, changed[file]) then
      text, has_old = "", true
    end
    return text
  end)
  return rest, has_old
end
