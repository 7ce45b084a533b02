-- Answers `##help`, and tells a person whose `##` command did nothing what to type instead.
local commands = require("lib.prompt-commands")
local mewkit = require("mewkit")

---@return string
local function listing()
  local lines = { "mewkit's commands. Type one at the start of a prompt." }
  for _, command in ipairs(commands.ALL) do
    local line = ("  %-26s%s"):format(command.usage, command.does)
    if command.switch and not mewkit.config.setting(command.switch) then
      line = ("%s (off: %s)"):format(line, command.switch)
    end
    table.insert(lines, line)
  end
  return table.concat(lines, "\n")
end

---@param event mewkit.Event
---@return mewkit.Verdict?
return function(event)
  local name, prompt = commands.given(event), event.prompt or ""
  if name == "help" and prompt:find("^%s*##%a+[%s%p]*$") then
    -- Nothing here is for the model. A block would put the prompt back into the input box.
    return { halt = listing() }
  elseif name == "help" then
    return { notify = listing() }
  elseif name then
    local later = commands.on_later_line(prompt)
    local text = "mewkit: `##%s` on a later line did nothing. A prompt takes one command, so send it by itself."
    return later and { notify = text:format(later) }
  elseif not prompt:find("##", 1, true) then
    return nil
  end
  local typed, meant = commands.mistyped(prompt)
  if meant then
    local text = "mewkit: `%s` did nothing. Type `%s` at the start of a prompt; `##help` lists the commands."
    return { notify = text:format(typed, meant.usage) }
  end
end
