-- Lists kept as one string of words, which cost nothing to load.

---@param words? string Apart by single spaces.
---@param word? string
---@return boolean
return function(words, word)
  -- The first search spares most calls a copy of the list.
  return words ~= nil
    and word ~= nil
    and words:find(word, 1, true) ~= nil
    and (" " .. words .. " "):find(" " .. word .. " ", 1, true) ~= nil
end
