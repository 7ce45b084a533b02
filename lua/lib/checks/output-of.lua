-- Reading a run's output takes many passes over it, so the middle of a huge one is left out.
local KEPT_AT_EACH_END = 256 << 10

---@param tool mewkit.Tool
---@return string output
---@return boolean is_cut
return function(tool)
  local output = tool.output or ""
  if #output <= 2 * KEPT_AT_EACH_END then
    return output, false
  end
  return output:sub(1, KEPT_AT_EACH_END) .. "\n" .. output:sub(-KEPT_AT_EACH_END), true
end
