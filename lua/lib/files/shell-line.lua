-- Makes a line that a POSIX shell reads as exactly these words.

---@param words string[]
---@param from? integer The first word to take.
---@return string
return function(words, from)
  local quoted = {}
  for at = from or 1, #words do
    quoted[#quoted + 1] = "'" .. words[at]:gsub("'", [['\'']]) .. "'"
  end
  return table.concat(quoted, " ")
end
