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

---Whether the replaced text lies in a Rust test, or in a module of tests.
---@param content string
---@param removed? string
---@return boolean
local function is_in_rust_test(content, removed)
  local first_line = (removed or ""):match("%S[^\n]*")
  local at = first_line and content:find(first_line, 1, true)
  if not at then
    return false
  end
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

---Whether an edit that is about to happen adds a test, or works on one.
---@param edit mewkit.Edit
---@return boolean
function M.is_test_work(edit)
  local content = mewkit.fs.read(edit.file) or ""
  if edit.kind == "write" then
    return count(edit.added) > count(content)
  end
  return count(edit.added) > count(edit.removed) or is_in_rust_test(content, edit.removed)
end

return M
