-- Commands that print a secret from a keychain, a password manager or a cloud's store. Redaction cannot know those values.
local among = require("lib.among")
local has_any = require("lib.files.has-any")

-- By program: patterns over its arguments, each of which has a space on both sides.
local PRINTS = {
  security = { " find%-%a+%-password .*%-[wg] ", " dump%-keychain .*%-d " },
  ["secret-tool"] = { "^ lookup ", "^ search " },
  keyring = { "^ get " },
  op = { "^ read ", "^ item get .*%-%-reveal " },
  pass = { "^ show [^-]" },
  gopass = { "^ show " },
  bw = { "^ get password ", "^ get item ", "^ list items ", "^ export " },
  vault = { "^ kv get ", "^ read .*secret/" },
  doppler = { "^ secrets $", "^ secrets get ", "^ secrets download .*%-%-no%-file " },
  sops = { "^ %-d [^-]", "^ %-%-decrypt [^-]", "^ decrypt [^-]" },
  git = { "^ credential fill " },
  heroku = { "^ auth:token " },
  aws = {
    " secretsmanager get%-secret%-value ",
    " ssm get%-parameter.* %-%-with%-decryption ",
    " configure get %S*secret",
    " configure export%-credentials ",
    " ecr get%-login%-password ",
  },
  gcloud = { " secrets versions access " },
  az = { " keyvault secret show " },
}
local SHOWS_ITS_INPUT = "cat head tail tee less grep jq base64 cut tr awk sed xxd"

---Whether the command's output goes to a file or to a program that uses it, and not to the model.
---@param command mewkit.Command
---@param following? mewkit.Command
---@return boolean
local function is_consumed(command, following)
  for _, redirect in ipairs(command.redirects) do
    if among("> >> 1> &>", redirect.operator) then
      return true
    end
  end
  if command.status == "piped" and following then
    return not among(SHOWS_ITS_INPUT, following.program)
  end
  return false
end

---The first command of a call that would show a stored secret.
---@param event mewkit.Event
---@return privacy.Secret?
return function(event)
  for index, command in ipairs(event.commands) do
    local patterns = PRINTS[command.program]
    if patterns and has_any((" %s "):format(table.concat(command.args, " ")), patterns) then
      local name = command.program:gsub("%p", "%%%0")
      local is_substituted = has_any(event.command, { "[$<]%(%s*" .. name, "`%s*" .. name })
      if not is_substituted and not is_consumed(command, event.commands[index + 1]) then
        return { name = command.program, kind = "a store of secrets" }
      end
    end
  end
end
