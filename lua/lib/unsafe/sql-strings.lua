-- Finds string literals that hold SQL and have values spliced into them.
local among = require("lib.among")
local has_any = require("lib.files.has-any")

local M = {}

-- How a statement or a clause opens. In small letters, more of it must be there to tell it from a message.
local OPENINGS = {
  "^SELECT%s",
  "^INSERT%s+[IO][NR]",
  "^UPDATE%s+%S+%s+SET%s",
  "^DELETE%s+FROM%s",
  "^DROP%s+TABLE%s",
  "^WITH%s+%S+%s+AS%s",
  "^WHERE%s+%S",
  "^AND%s+[%w_.]+%s*[=<>]",
  "^select%s+%S+%s+from%s+%S+%s+where%s",
  "^select%s+%S*[*,].-%sfrom%s",
  "^insert%s+into%s+%S+%s*[(v]",
  "^update%s+%S+%s+set%s+%S+%s*=",
  "^delete%s+from%s+%S+%s+where%s",
  "^drop%s+table%s",
}

-- Query builders' methods whose first argument is a piece of SQL.
local RAW_METHODS = "whereRaw orWhereRaw havingRaw orderByRaw selectRaw joinRaw"
local CONDITION_METHODS = "where andWhere orWhere Where having"
local RAILS_METHODS = "where rewhere not having order reorder group joins select pluck find_by exists? delete_by "
  .. "destroy_by update_all delete_all find_by_sql count_by_sql sql"

-- What interpolates in a double-quoted string. The capture is the start of the expression.
local INTERPOLATION = {
  ruby = "#{([%w_.@]*)",
  php = "%$([%a_][%w_]*)",
  kotlin = "%${?([%a_][%w_.]*)",
  swift = "\\%(([%w_.]*)",
}
local BRACES = "{([%w_.]*)"

---Constants, and lists of placeholders or columns, cannot be parameters.
---@param name string
---@return boolean
local function is_value(name)
  local lower = name:lower()
  local is_quoted = lower:find("table_name$") or lower:find("%.quote") or lower:find("sanitize_sql", 1, true)
  return not (is_quoted or name:find("^%u[%u%d_]+$") or lower:find("placeholder", 1, true) or lower:find("^columns$"))
end

---@param body string
---@param pattern string
---@return boolean
local function interpolates(body, pattern)
  for name in body:gmatch(pattern) do
    if is_value(name) then
      return true
    end
  end
  return false
end

---@param body string
---@return boolean
local function is_sql(body)
  local start = body:match("^[%s(]*()")
  local opening = body:sub(start, start + 199)
  return opening:find("^[SIUDWAsiud][EeNnPpRrIH]") ~= nil and has_any(opening, OPENINGS)
end

---@param text string
---@param literal source.Literal
---@param language string
---@return boolean
local function is_spliced(text, literal, language)
  local quote, body = text:sub(literal.first, literal.first), literal.body
  local before = text:sub(math.max(1, literal.first - 60), literal.first - 1)
  local after = text:sub(literal.last + 1, literal.last + 80)
  local joined = after:match("^%s*%+%s*([%a_($][%w_]*)")
    or after:match("^%s*%.%s*(%$[%w_]+)")
    or after:match("^%s*%.%.%s*([%a_][%w_]*)")
  if joined and is_value(joined) then
    return true
  elseif quote == "`" and language ~= "go" then
    -- A tag such as sql`...` turns the values into parameters.
    return not before:find("[%w_>]$") and interpolates(body, "%${%s*([%w_.]*)")
  elseif before:find("%f[%w][rR]?[fF][rR]?$") or before:find("%$@?$") or before:find("format!%(%s*r?#?$") then
    return interpolates(body, BRACES)
  elseif before:find("[sS]printf%(%s*$") or before:find("%.[fF]ormat%(%s*$") then
    return (body:find("%%[sv]") or body:find("{%d")) ~= nil
  end
  local pattern = INTERPOLATION[language]
  local is_formatted = after:find("^%s*%%%s*[%w_({]") or after:find("^%)?[.:]format[ted]*%(")
  return is_formatted ~= nil or (quote == '"' and pattern ~= nil and interpolates(body, pattern))
end

---Whether a literal is given to a query builder as SQL, as in `where("name = '#{name}'")`.
---@param text string
---@param literal source.Literal
---@param language string
---@return boolean
local function is_fragment(text, literal, language)
  local before = text:sub(math.max(1, literal.first - 60), literal.first - 1)
  local dot, method = before:match("(%.?)%f[%w_]([%w_]+%??)[ (][%s[]*$")
  if language == "ruby" then
    -- Outside a chain, `group` and `select` belong to other libraries.
    return among(RAILS_METHODS, method) and (dot == "." or among("where order joins find_by_sql", method))
  end
  return among(RAW_METHODS, method) or (among(CONDITION_METHODS, method) and literal.body:find("[=<>]%s") ~= nil)
end

---Adds where each Ruby heredoc starts that holds SQL and interpolates a value.
---@param text string
---@param found integer[]
local function add_heredocs(text, found)
  local resume = 1
  for place, tag, start in text:gmatch('()<<[~-]"?(%u[%u_]*)[^\n]*\n()') do
    local at = place --[[@as integer]]
    if at >= resume then
      resume = text:find("\n[ \t]*" .. tag .. "%f[^%w_]", start - 1) or #text
      local body, line = text:sub(start, resume), text:sub(math.max(1, at - 200), at):match("[^\n]*$")
      local is_spliced_sql = (tag == "SQL" or is_sql(body)) and interpolates(body, INTERPOLATION.ruby)
      if is_spliced_sql and not line:find("^%s*#") then
        table.insert(found, at)
      end
    end
  end
  table.sort(found)
end

---Where each such literal starts.
---@param text string
---@param literals source.Literal[]
---@param language string
---@return integer[]
function M.find(text, literals, language)
  local found, open_until = {}, nil
  for _, literal in ipairs(literals) do
    -- A statement may go on in the next literal: "SELECT ... " + "ORDER BY " + column.
    local is_statement = (open_until and literal.first <= open_until)
      or is_sql(literal.body)
      or is_fragment(text, literal, language)
    open_until = is_statement and text:match("^[%s+.]*f?()", literal.last + 1) or nil
    if is_statement and is_spliced(text, literal, language) then
      found[#found + 1], open_until = literal.first, nil
    end
  end
  if language == "ruby" then
    add_heredocs(text, found)
  end
  return found
end

return M
