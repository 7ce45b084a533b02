-- Sees tests that live inside a source file.
local mewkit = require("mewkit")

local M = {}

-- How a line that opens a test starts.
local OPENINGS = table.concat({
  [[#\[(\w+::)*(test|rstest|test_case|quickcheck|wasm_bindgen_test)\b]], -- Rust
  [[(#\[cfg\(test\)\].*#\[test\b)]],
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

---Whether the replaced text lies in a Rust test module, which runs to the next brace in the first column.
---@param content string
---@param removed? string
---@return boolean
local function is_in_test_module(content, removed)
  local at = removed and removed ~= "" and content:find(removed:match("^%s*([^\n]*)"), 1, true)
  local opening = content:find("\n#%[cfg%(test%)%]%s*mod %w+ {")
  local closing = opening and (content:find("\n}", opening, true) or #content)
  return at and opening and at > opening and at < closing or false
end

---Whether an edit that is about to happen adds a test, or works on one.
---@param edit mewkit.Edit
---@return boolean
function M.is_test_work(edit)
  local content = mewkit.fs.read(edit.file) or ""
  if edit.kind == "write" then
    return count(edit.added) > count(content)
  end
  return count(edit.added) > count(edit.removed) or is_in_test_module(content, edit.removed)
end

return M
