-- Which files hold secrets: dotenv files, private keys, and cloud and registry credentials.
-- Names are compared in lower case, since many file systems ignore case.
local among = require("lib.among")
local has_any = require("lib.files.has-any")
local hosts = require("lib.files.hosts")
local mewkit = require("mewkit")

local M = {}

local DOTENV_NAMES = { "^%.env%f[%A]", "^%.envrc", "^%.dev%.vars", "^%.flaskenv$", ".%.env$" }
local KEY_NAMES = { "^id_[rd]sa", "^id_ecdsa", "^id_ed25519", "^ssh_host_.*key$", "[_-]ed25519$", "[_-]ecdsa$" }
local LOGIN_STEMS = { "%f[%a]credentials%.$", "%.secrets?%.", "^%.client_secret", "firebase%-adminsdk" }
local TEMPLATE_WORDS = "example examples sample template"
-- After a dot, these mark a template, a public key or encrypted content.
local HARMLESS_ENDINGS = "tmpl tpl j2 dist defaults schema pub enc encrypted vault gpg age sops"
local CODE_AND_PROSE = "ts tsx js jsx mjs cjs mts cts vue py rb go rs java kt cs swift c h cc cpp hpp php lua ex "
  .. "md mdx rst html"
local BACKUPS = "bak backup old orig save saved copy swp tmp"
local KEY_STORES = "key p12 pfx p8 pk8 pkcs12 jks keystore ppk kdbx ovpn"
local DATA = "json yml yaml toml ini csv xml txt db properties tfvars cfg conf"
local CREDENTIALS = "credentials .credentials .secrets .git-credentials .netrc _netrc .pypirc .pgpass .my.cnf .htpasswd "
  .. ".vault-token .s3cfg .boto .dockercfg .terraformrc kubeconfig credentials.tfrc.json .databrickscfg .sentryclirc "
  .. ".vault_pass .vault-pass .vault_pass.txt kaggle.json key.properties keystore.properties secring.gpg"
-- Files with everyday names, known by their directory.
local CREDENTIAL_PATHS = ".kube/config .docker/config.json gh/hosts.yml containers/auth.json composer/auth.json "
  .. ".composer/auth.json gcloud/access_tokens.db .azure/accesstokens.json "
  .. ".azure/msal_token_cache.json .m2/settings.xml rclone/rclone.conf etc/shadow .config/hub huggingface/token "
  .. ".huggingface/token age/keys.txt doctl/config.yaml .fly/config.yml pypoetry/auth.toml"
-- In a project these are settings. Elsewhere they are the user's own, where logins go.
local PERSONAL =
  "auth.json github-copilot/apps.json github-copilot/hosts.json .yarnrc.yml .gradle/gradle.properties .bundle/config"
-- Settings where a team commits them, and secret where it keeps them out of git.
local SECRET_IF_IGNORED =
  { "%.tfvars$", "%.tfvars%.json$", "%.pkrvars%.hcl$", "^local%.settings%.json$", "^wg%d+%.conf$" }
local PERSONAL_DIRECTORIES = ".aws .kube .docker gh"
local CREDENTIAL_DIRECTORIES = ".ssh .aws .kube .gnupg .azure .config/gcloud .config/gh"
local PUBLIC_IN_SSH = "config known_hosts known_hosts2 authorized_keys allowed_signers"
-- Here `reset-password.txt` and `credentials.json` are about secrets, and hold none.
local WORDING_DIRECTORIES = "locale locales i18n lang translations templates workflows"
local ONE_VALUE = "key keyfile apikey token password secret rsa"
local LARGEST_LOOKED_INTO, LARGEST_KEY = 1 << 20, 1 << 14
-- Parts of the usual names, by which a long text is searched.
local CLUES =
  ".env .dev.vars id_ .ssh .aws .kube .docker .pem .key .p12 .pfx .jks netrc .npmrc .pypirc credential secret"
local MOST_PER_CLUE = 500

M.PATH_CHARACTER = "[%w_.~/\\*\128-\255-]"

local DOTENV, KEY, LOGIN = "a dotenv file", "a private key", "a credentials file"

---@param name string
---@return boolean
local function is_harmless(name)
  for mark, word in name:gmatch("([._-]?)([^._-]+)") do
    if among(TEMPLATE_WORDS, word) or (mark == "." and among(HARMLESS_ENDINGS, word)) then
      return true
    end
  end
  return among(CODE_AND_PROSE, mewkit.path.extension(name))
end

---@param file string
---@return string? content nil for a file that is missing or large
local function content_of(file)
  local stat = mewkit.fs.stat(file)
  if stat and stat.size <= LARGEST_LOOKED_INTO then
    return (mewkit.fs.read(file))
  end
end

---A `.pem` or `.key` file can be a certificate or a public key. Its content decides, and failing that its name.
---@param file string
---@param name string
---@return boolean
local function is_public(file, name)
  local content = content_of(file) or ""
  if content:find("-----BEGIN ", 1, true) then
    return not content:find("PRIVATE KEY", 1, true) and not content:find("Static key", 1, true)
  end
  local certifies = has_any(name, { "cert", "chain", "^ca%f[%A]", "%f[%a]ca%." }) and not name:find("key")
  return not name:find("priv") and (certifies or name:find("pub") ~= nil)
end

---A key can have any name, and usually has no extension.
---@param file string
---@return boolean
local function is_private_key(file)
  local stat = mewkit.fs.stat(file)
  local content = stat and stat.kind == "file" and stat.size <= LARGEST_KEY and mewkit.fs.read(file)
  return content and content:find("^%-%-%-%-%-BEGIN [%u ]*PRIVATE KEY") ~= nil or false
end

---A project's `.npmrc` is often only settings, or takes its token from a variable.
---@param file string
---@return boolean
local function is_only_settings(file)
  local content = content_of(file)
  for line in (content or ""):lower():gmatch("[^\r\n]+") do
    local key, value = line:match("^([^=]*)=%s*(.*)")
    local secret_key = key and has_any(key, { "_auth", "token", "pass", "secret" })
    if (secret_key and not value:find("^[\"']?%$")) or line:find("://[^/@:]*:[^/@]*@") or not line:find("[=#;]") then
      return false
    end
  end
  return content ~= nil
end

---Small files that hold one secret, such as `secrets/db_password`, `api_key.txt` and `gcp-key.json`.
---@param parent string
---@param name string
---@return boolean
local function holds_one_value(parent, name)
  local stem = name:match("^(.+)%.txt$") or name:match("^(.+)%.json$") or name:match("^%.?[^.]+$")
  if not stem or stem:find("^%.git") or stem:find("^readme") then
    return false
  end
  local ending = stem:match("^.*[._-](%a+)$") or stem
  local is_named = among(ONE_VALUE, ending) and (ending ~= stem or name ~= stem) and not stem:find("pub")
  return is_named or parent == "secrets" or parent == ".secrets"
end

---Whether a file is wording, by its place, or a script such as `bin/rotate-secret`.
---@param file string
---@param directory string
---@return boolean
local function is_about_secrets(file, directory)
  local above, parent = directory:match("([^/]*)/([^/]*)$")
  local is_script = (content_of(file) or ""):find("^#!") ~= nil
  return is_script or among(WORDING_DIRECTORIES, parent) or among(WORDING_DIRECTORIES, above)
end

---The user's own logins outside any project: further kubeconfigs, say, or a glob such as `~/.aws/*`.
---@param file string
---@param directory string
---@param name string
---@return boolean
local function is_personal(file, directory, name)
  local parent = mewkit.path.name(directory)
  local is_in_store = among(PERSONAL_DIRECTORIES, parent)
    and (name:find("*", 1, true) or (parent == ".kube" and not name:find("cache")))
  local is_named = among(PERSONAL, name) or among(PERSONAL, parent .. "/" .. name)
  local is_legacy = directory:find("/gcloud/legacy_credentials", 1, true) ~= nil
  return is_legacy or ((is_in_store or is_named) and not mewkit.fs.locate(file).checkout)
end

---What kind of secret a path would hold, or nil. It need not exist.
---@param file string
---@return string? kind Such as "a private key".
function M.kind(file)
  local path = "/" .. file:sub(-600):lower():gsub("\\", "/")
  local directory, name = path:match("^(.*)/(.*)$")
  local parent = mewkit.path.name(directory)
  name = name:gsub("~$", "")
  if among(BACKUPS, mewkit.path.extension(name)) then
    name = name:gsub("%.%w+$", "")
  end
  local stem, extension = name:match("^(.+)%.(%w+)$")

  if among(CREDENTIALS, name) or among(CREDENTIAL_PATHS, parent .. "/" .. name) then
    return LOGIN
  end
  for _, login in ipairs(hosts.all("credentials")) do
    -- Without the host's directory to vouch for it, a name is a login only outside the project.
    local is_named = (directory .. "/" .. name .. "/"):find("/" .. login .. "/", 1, true)
    if is_named and (login:find("/") or file:find("^~") or not mewkit.fs.locate(file).checkout) then
      return LOGIN
    end
  end

  local kind, holds = LOGIN, true
  if has_any(name, DOTENV_NAMES) then
    kind = DOTENV
  elseif has_any(directory, { "/%.envs$", "/%.envs/[^/]+$" }) and name:find("^%.") and not name:find("^%.git") then
    -- As in `.envs/.production/.django`. Teams often commit the local ones.
    kind, holds = DOTENV, mewkit.git.is_ignored(file)
  elseif has_any(name, KEY_NAMES) then
    kind, holds = KEY, extension ~= "sh"
  elseif parent == ".ssh" or parent == "private-keys-v1.d" then
    kind, holds = KEY, not among(PUBLIC_IN_SSH, name)
  elseif extension == "pem" or extension == "key" then
    kind, holds = KEY, not is_public(file, name)
  elseif among(KEY_STORES, extension) or (among("asc der", extension) and stem:find("priv")) then
    kind = KEY
  elseif name == ".npmrc" then
    holds = not (mewkit.fs.locate(file).checkout and is_only_settings(file))
  elseif extension == "json" and (stem:find("service[_-]?account") or directory:find("/%.aws/%a+/cache$")) then
    kind = LOGIN
  elseif among("kubeconfig tfstate secret token", extension) or is_personal(file, directory, name) then
    kind = LOGIN
  elseif has_any(name, SECRET_IF_IGNORED) and mewkit.git.is_ignored(file) then
    kind = LOGIN
  elseif not extension and is_private_key(file) then
    kind = KEY
  else
    local is_named = among(DATA, extension) and has_any("." .. stem .. ".", LOGIN_STEMS)
    holds = (is_named or holds_one_value(parent, name)) and not is_about_secrets(file, directory)
  end
  if holds and not is_harmless(name) then
    return kind
  end
end

---Whether a directory exists to hold keys or credentials, as `~/.ssh` does.
---@param file string
---@return boolean
function M.is_store(file)
  local path = file:lower()
  local name, parent = mewkit.path.name(path), mewkit.path.name(mewkit.path.parent(path) or "")
  local is_listed = among(CREDENTIAL_DIRECTORIES, name) or among(CREDENTIAL_DIRECTORIES, parent .. "/" .. name)
  -- A bare `.ssh` in a command may be a field's name.
  return is_listed and path:find("/") ~= nil
end

---The words of a long text that look most like secret files. Judging every word would take too long.
---@param text string
---@return string words
function M.suspects(text)
  local lower, run, words = text:lower(), "^" .. M.PATH_CHARACTER .. "*", {}
  for clue in CLUES:gmatch("%S+") do
    local at, count = lower:find(clue, 1, true), 0
    while at and count < MOST_PER_CLUE do
      local before = text:sub(math.max(at - 300, 1), at - 1):reverse():match(run):reverse()
      words[#words + 1] = before .. text:sub(at, at + 300):match(run)
      at, count = lower:find(clue, at + 1, true), count + 1
    end
  end
  return table.concat(words, " ")
end

return M
