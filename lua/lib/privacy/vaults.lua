-- Commands that print a secret from a keychain, a password manager or a cloud's store. Redaction cannot know those values.
local among = require("lib.among")
local has_any = require("lib.files.has-any")

local KUBERNETES = {
  " get secrets?%f[ /].*[ =o]yaml ",
  " get secrets?%f[ /].*[ =o]json ",
  " get secrets?%f[ /].*%.data%f[%W]",
  " config view .*%-%-raw ",
}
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
  heroku = {
    "^ auth:token ",
    "^ config ",
    "^ config:get .*KEY",
    "^ config:get .*SECRET",
    "^ config:get .*TOKEN",
    "^ config:get .*PASS",
    "^ config:get .*DATABASE_URL",
    "^ config:get .*REDIS_URL",
  },
  rails = { "^ credentials:show ", "^ credentials:fetch ", "^ encrypted:show ", "^ secrets:show " },
  ["ansible-vault"] = { "^ view " },
  kubectl = KUBERNETES,
  oc = KUBERNETES,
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
local SHOWS_ITS_INPUT = "cat head tail tee less grep jq yq base64 cut tr awk sed xxd sort uniq column od nl echo xargs"
-- With these arguments, a filter shows only names or a count.
local SHOWS_NO_VALUE = { grep = { "^ %-%a*[qc]%a* " }, jq = { "[ |]keys[%[%]]* $" }, yq = { "[ |]keys $" } }

---Whether a command's arguments match its row. A namespace may stand anywhere among them.
---@param command mewkit.Command
---@param rows table<string, string[]>
---@return boolean
local function is_in(command, rows)
  local patterns = rows[command.program]
  if not patterns or command.flags["--help"] then
    return false
  end
  local args = (" %s "):format(table.concat(command.args, " "))
  return has_any(args, patterns) or has_any((args:gsub(" %-n %S+", ""):gsub(" %-%-namespace[ =]%S+", "")), patterns)
end

---Whether the command's output goes to a file or to a program that uses it, and not to the model.
---@param commands mewkit.Command[]
---@param index integer
---@return boolean
local function is_consumed(commands, index)
  local command, following = commands[index], commands[index + 1]
  for _, redirect in ipairs(command.redirects) do
    if among("> >> 1> &>", redirect.operator) then
      return true
    end
  end
  if command.status == "piped" and following then
    return not among(SHOWS_ITS_INPUT, following.program)
      or is_in(following, SHOWS_NO_VALUE)
      or (following.program ~= "tee" and is_consumed(commands, index + 1))
  end
  return false
end

---The first command of a call that would show a stored secret.
---@param event mewkit.Event
---@return privacy.Secret?
return function(event)
  for index, command in ipairs(event.commands) do
    if is_in(command, PRINTS) then
      local name = "[%w_./]*" .. command.program:gsub("%p", "%%%0")
      local is_substituted = has_any(event.command, { "[$<]%(%s*" .. name, "`%s*" .. name, "%$%(bundle exec " .. name })
      if not is_substituted and not is_consumed(event.commands, index) then
        return { name = command.program, kind = "a store of secrets" }
      end
    end
  end
end
