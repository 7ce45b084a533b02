-- Whether a word is in a list that is kept as one string of words.

---@param words? string Apart by spaces.
---@param word? string Neither the empty text nor several words are a word.
---@return boolean
return function(words, word)
  if not (words and word and words:find(word, 1, true)) or word == "" or word:find(" ", 1, true) then
    return false
  end
  return (" " .. words .. " "):find(" " .. word .. " ", 1, true) ~= nil
end
