-- Shows the model a test run without the line for each test that passed.

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  local rest, passed = ("\n" .. event.tool.output):gsub("\ntest [^\n]+ %.%.%. ok%f[\n\0]", "")
  if passed > 0 then
    return { output = ("[%d passing tests not shown]%s"):format(passed, rest) }
  end
end
