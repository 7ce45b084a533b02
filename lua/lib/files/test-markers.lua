-- Sees tests that live inside a source file.
local mewkit = require("mewkit")

local M = {}

-- How a line that opens a test starts.
local OPENINGS = table.concat({
  [[([^/"\n]*[{};\x5d][ \t]*)?#\[(\w+::)*(test|rstest|test_case|quickcheck|wasm_bindgen_test)\b]], -- Rust
  [[(async\s+)?def test_?\w*\(|>>> ]], -- Python, with doctests
  [[(Deno\.)?(it|test)(\.\w+)?\(\s*["'`][^\n]*(=>|function)]], -- JavaScript
  [[func (Test|Fuzz)\w*\(\w+ \*testing\.|func test\w+\(\)]], -- Go, Swift
  [[@(Test|ParameterizedTest)\b|\[(Fact|Theory|Test|TestMethod)\b]], -- the JVM, Swift, .NET
  [[(it|test) ["'].*(\bdo|\{)\s*$|unittest\s*\{|iex> ]], -- Ruby, Elixir, Zig, D
  [[(TEST|TEST_F|TEST_CASE)\(]], -- C++
}, "|")

---@param text? string
---@return integer
local function count(text)
  return text and #mewkit.regex.find_all([[(?m)^[ \t]*(?:]] .. OPENINGS .. ")", text) or 0
end

---Whether a place lies in a Rust test, or in a module of tests.
---@param content string
---@param at integer
---@return boolean
local function is_in_rust_test(content, at)
  for place, name, after in content:gmatch("()#%[([%w_:()]*test%)?)%]()") do
    local start = place --[[@as integer]]
    local opening = (name == "cfg(test)" or ("::" .. name):find("::test$")) and content:match("^[^;{]*(){", after)
    local line = content:sub(math.max(1, start - 200), start):match("[^\n]*$")
    if opening and start <= at and not line:find('[/"]') then
      -- Braces in strings can upset the count, but a brace in the first column surely ends the item.
      local balanced = content:match("^%b{}()", opening) or #content
      if at < math.min(balanced, content:find("\n}", opening, true) or #content) then
        return true
      end
    end
  end
  return false
end

---@param a string
---@param b string
---@return integer
local function first_difference(a, b)
  local at = 1
  while at <= #a and a:byte(at) == b:byte(at) do
    at = at + 1
  end
  return at
end

---Whether an edit that is about to happen adds a test, or works on one.
---@param edit mewkit.Edit
---@return boolean
function M.is_test_work(edit)
  if count(edit.added) > count(edit.removed) then
    return true
  end
  local before, after = edit.original, edit.content
  if not (before and after) then
    return false
  end
  return is_in_rust_test(edit.added == "" and before or after, first_difference(before, after))
end

return M
