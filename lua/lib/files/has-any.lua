-- Whether a text matches any of some Lua patterns.

---@param text string
---@param patterns string[]
---@return boolean
return function(text, patterns)
  for _, pattern in ipairs(patterns) do
    if text:find(pattern) then
      return true
    end
  end
  return false
end
