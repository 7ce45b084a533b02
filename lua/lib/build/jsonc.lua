-- Blanks the comments and trailing commas of a JSON text, and keeps every line where it was.
local mewkit = require("mewkit")

---@param text string
---@return string
return function(text)
  local string_pattern = [["(?:[^"\\\n]|\\.)*"]]
  local pieces, at = {}, 1
  for _, found in ipairs(mewkit.regex.find_all(string_pattern .. [[|(//.*|/\*(?s:.*?)\*/)]], text)) do
    if found[1] ~= "" then
      pieces[#pieces + 1], at = text:sub(at, found.first - 1) .. found.text:gsub("[^\n]", " "), found.last + 1
    end
  end
  local bare = table.concat(pieces) .. text:sub(at)
  return mewkit.regex.replace("(" .. string_pattern .. [[)|,(\s*[\]}])]], bare, "${1}${2}")
end
