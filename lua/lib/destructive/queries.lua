-- Whether a query drops or empties a database, and whether that database is only for tests.
local among = require("lib.among")
local has_any = require("lib.files.has-any")
local mewkit = require("mewkit")
local places = require("lib.destructive.places")
local programs = require("lib.destructive.programs")

local M = {}

local DROPPED = "database schema table keyspace owned collection tablespace"
-- The same, as drivers and ORMs spell it. In lower case, without spaces.
local CALLS = {
  "%.dropdatabase%(",
  "%.drop_database%(",
  "%.drop%(%)",
  "%.drop_all%(",
  "%.deletemany%({?}?%)",
  "%.delete_many%({}%)",
  "%.remove%({}%)",
  "%.flushall%(",
  "%.flushdb%(",
  "%.objects%.all%(%)%.delete%(",
  "^[%w:]+%.delete_all",
  "^[%w:]+%.destroy_all",
  "::truncate%(",
  "^match%(%w+%)detachdelete",
}
local INTERPRETERS = "python node bun ruby php"
local CODE_OPTIONS = "-c -e -r --eval --execute"
local SQL_VERBS = "drop truncate delete update alter create insert select"
local THROWAWAY = "test tests testing testdb tmp temp scratch"

---@param statement string In lower case, without strings and comments.
---@return boolean
local function statement_destroys(statement)
  local verb, rest = statement:match("^%s*(%a+)%s+(.*)")
  local condition = rest and rest:match("%f[%w]where%f[%W]%s*(.-)%s*$")
  local takes_all = not condition or among("1=1 true 1", (condition:gsub("%s", "")))
  if verb == "drop" then
    return among(DROPPED, rest:match("^%a+"))
  elseif verb == "alter" then
    return rest:find("%sdrop%s+column%s") ~= nil
  end
  return verb == "truncate"
    or (verb == "delete" and takes_all and rest:find("^from%s") ~= nil)
    or (verb == "update" and takes_all and rest:find("%sset%s") ~= nil)
end

---@param text string SQL, or a call to a driver.
---@return boolean
local function text_destroys(text)
  local bare = text:lower():gsub("'[^']*'", "''"):gsub("%-%-[^\n]*", ""):gsub("/%*.-%*/", " ")
  local destroys, in_transaction, pending = has_any((bare:gsub("%s", "")), CALLS), false, false
  -- A client's own commands, such as `\c shop`, end with their line.
  for statement in ("\n" .. bare):gsub("\n%s*[\\.][^\n]*", ";"):gmatch("[^;]+") do
    local verb = statement:match("%a+")
    pending = statement_destroys(statement) or (pending and not (verb == "rollback" and in_transaction))
    in_transaction = among("begin start", verb) or (in_transaction and not among("commit rollback", verb))
    destroys = destroys or (pending and not in_transaction)
  end
  return destroys or pending
end

---@param code string
---@return boolean
local function code_destroys(code)
  for call, _, query in code:gmatch("%.(%$?%a+)%(%s*([\"'`])(.-)%2") do
    if has_any(call, { "^%$?exec", "^%$?query" }) and text_destroys(query) then
      return true
    end
  end
  return has_any((code:lower():gsub('"[^"]*"', '""'):gsub("'[^']*'", "''"):gsub("%s", "")), CALLS)
end

---@param command mewkit.Command
---@return boolean
function M.are_run_by(command)
  -- A script on the input of an interpreter mostly edits files, and its queries are only text.
  local is_code = among(INTERPRETERS, programs.name(command.program))
  for index, arg in ipairs(command.args) do
    if is_code and among(CODE_OPTIONS, command.args[index - 1]) and code_destroys(arg) then
      return true
    elseif not is_code and text_destroys(arg:match("^%-%-[%w-]+=(.*)") or arg:match("^%-[ce](.+)") or arg) then
      return true
    end
  end
  return not is_code and command.stdin ~= nil and text_destroys(command.stdin)
end

---@param text string
---@return boolean
local function sounds_throwaway(text)
  for word in text:gmatch("%a+") do
    if among(THROWAWAY, word) then
      return true
    end
  end
  return text:find(":memory:", 1, true) ~= nil
end

---An argument without its SQL, unless all that this destroys is named for tests: one such table excuses no other.
---@param arg string
---@return string
local function without_statements(arg)
  local statements, others = {}, {}
  for statement in (arg:match("^%-%-[%w-]+=(.*)") or arg):lower():gmatch("[^;]+") do
    table.insert(among(SQL_VERBS, statement:match("^%s*(%a+)%s")) and statements or others, statement)
  end
  for _, statement in ipairs(statements) do
    local subjects = among("drop truncate", statement:match("%a+")) and "[^,]+" or ".+"
    for subject in (statement_destroys(statement) and statement or ""):gmatch(subjects) do
      if not sounds_throwaway(subject) then
        return table.concat(others, " ")
      end
    end
  end
  return arg
end

---Whether the command names a database for tests, in memory, or in a temporary directory.
---@param event mewkit.Event
---@param command mewkit.Command
---@return boolean
function M.is_for_tests(event, command)
  local words = {}
  for index, arg in ipairs(command.args) do
    words[index] = without_statements(arg)
  end
  for _, value in pairs(command.env) do
    table.insert(words, value)
  end
  -- The directories on the way to a database, such as a project under /tmp, say nothing of it.
  local text = table.concat(words, " "):lower():gsub("/[^%s]*/", "/")
  if text:find("%f[%a]prod%f[%A]") or text:find("production") then
    return false
  elseif among("sqlite3 duckdb", command.program) then
    for _, arg in ipairs(command.args) do
      local file = mewkit.path.absolute(arg, command.cwd)
      if not arg:find("%s") and not mewkit.fs.locate(file).checkout and places.is_scratch(event, file) then
        return true
      end
    end
  end
  return sounds_throwaway(text)
end

return M
