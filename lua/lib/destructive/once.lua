-- What thousands of commands in a line each ask for is worked out once.

---@generic T
---@param work fun(event: mewkit.Event): T
---@return fun(event: mewkit.Event): T
return function(work)
  local results = setmetatable({}, { __mode = "k" })
  return function(event)
    results[event] = results[event] or { work(event) }
    return results[event][1]
  end
end
