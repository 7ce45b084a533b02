-- Which files hold secrets: dotenv files, private keys, and cloud and registry credentials.
-- Names are compared in lower case, since many file systems ignore case.
local among = require("lib.among")
local mewkit = require("mewkit")

local M = {}

local TEMPLATE_WORDS = " example examples sample template "
-- After a dot, these mark a template, a public key or encrypted content.
local HARMLESS_ENDINGS = " tmpl tpl j2 dist defaults schema pub enc encrypted vault gpg age sops "
local CODE_AND_PROSE = " ts tsx js jsx mjs cjs mts cts vue py rb go rs java kt cs swift c h cc cpp hpp php lua ex "
  .. "md mdx rst html "
local BACKUPS = " bak backup old orig save saved copy swp tmp "
local KEY_STORES = " key p12 pfx p8 pk8 pkcs12 jks keystore ppk kdbx "
local DATA = " json yml yaml toml ini csv xml txt db properties tfvars cfg conf "
local CREDENTIALS = " credentials .credentials .secrets .git-credentials .netrc _netrc .pypirc .pgpass .my.cnf .htpasswd "
  .. ".vault-token .s3cfg .boto .dockercfg .terraformrc kubeconfig credentials.tfrc.json .databrickscfg .sentryclirc "
  .. ".vault_pass .vault-pass .vault_pass.txt kaggle.json key.properties keystore.properties secring.gpg "
-- Files with everyday names, known by their directory.
local CREDENTIAL_PATHS = " .kube/config .docker/config.json gh/hosts.yml containers/auth.json composer/auth.json "
  .. ".composer/auth.json .codex/auth.json .gemini/oauth_creds.json gcloud/access_tokens.db .azure/accesstokens.json "
  .. ".azure/msal_token_cache.json .m2/settings.xml rclone/rclone.conf etc/shadow .config/hub huggingface/token "
  .. ".huggingface/token age/keys.txt doctl/config.yaml .fly/config.yml pypoetry/auth.toml "
-- In a project these are settings. Elsewhere they are the user's own, where logins go.
local PERSONAL = " .yarnrc.yml .gradle/gradle.properties .bundle/config "
local PERSONAL_DIRECTORIES = " .aws .kube .docker gh "
local CREDENTIAL_DIRECTORIES = " .ssh .aws .kube .gnupg .azure .config/gcloud .config/gh "
local PUBLIC_IN_SSH = " config known_hosts known_hosts2 authorized_keys allowed_signers "
-- Here `reset-password.txt` and `credentials.json` are about secrets, and hold none.
local WORDING_DIRECTORIES = " locale locales i18n lang translations templates workflows "
local ONE_VALUE = " key keyfile apikey token password secret rsa "
local LARGEST_LOOKED_INTO = 1 << 20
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
  return among(CODE_AND_PROSE, name:match("^.+%.(%w+)$"))
end

---@param file string
---@return string? content nil for a file that is missing or large
local function content_of(file)
  local stat = mewkit.fs.stat(file)
  return stat and stat.size <= LARGEST_LOOKED_INTO and mewkit.fs.read(file) or nil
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
  local certifies = name:find("cert") or name:find("chain") or name:find("^ca%f[%A]") or name:find("%f[%a]ca%.")
  return not name:find("priv") and (name:find("pub") or (certifies and not name:find("key"))) ~= nil
end

---A project's `.npmrc` is often only settings, or takes its token from a variable.
---@param file string
---@return boolean
local function is_only_settings(file)
  local content = content_of(file)
  for line in (content or ""):lower():gmatch("[^\r\n]+") do
    local key, value = line:match("^([^=]*)=%s*(.*)")
    local secret_key = key and (key:find("_auth") or key:find("token") or key:find("pass") or key:find("secret"))
    if (secret_key and not value:find("^[\"']?%$")) or line:find("://[^/@:]*:[^/@]*@") or not line:find("[=#;]") then
      return false
    end
  end
  return content ~= nil
end

---@param stem string
---@return boolean
local function names_credentials(stem)
  return (
    stem:find("%f[%a]credentials$")
    or ("." .. stem .. "."):find("%.secrets?%.")
    or stem:find("^client_secret")
    or stem:find("firebase%-adminsdk")
  ) ~= nil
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
---@param parent string
---@param name string
---@return boolean
local function is_personal(file, parent, name)
  local is_in_store = among(PERSONAL_DIRECTORIES, parent)
    and (name:find("*", 1, true) or (parent == ".kube" and not name:find("cache")))
  local is_named = among(PERSONAL, name) or among(PERSONAL, parent .. "/" .. name)
  return (is_in_store or is_named) and not mewkit.fs.locate(file).checkout
end

---What kind of secret a path would hold, or nil. It need not exist.
---@param file string
---@return string? kind Such as "a private key".
function M.kind(file)
  local path = "/" .. file:sub(-600):lower():gsub("\\", "/")
  local directory, name = path:match("^(.*)/(.*)$")
  local parent = directory:match("^.*/(.*)$") or ""
  local stem, extension = name:gsub("~$", ""):match("^(.+)%.(%w+)$")
  name = among(BACKUPS, extension) and stem or name:gsub("~$", "")
  stem, extension = name:match("^(.+)%.(%w+)$")

  local kind
  if among(CREDENTIALS, name) or among(CREDENTIAL_PATHS, parent .. "/" .. name) then
    return LOGIN
  elseif
    name:find("^%.env%f[%A]")
    or name:find("^%.envrc")
    or name:find("^%.dev%.vars")
    or extension == "env"
    or name == ".flaskenv"
  then
    kind = DOTENV
  elseif
    name:find("^id_[rd]sa")
    or name:find("^id_ecdsa")
    or name:find("^id_ed25519")
    or name:find("^ssh_host_.*key$")
  then
    kind = extension ~= "sh" and KEY
  elseif parent == ".ssh" or parent == "private-keys-v1.d" then
    kind = not among(PUBLIC_IN_SSH, name) and KEY
  elseif extension == "pem" or extension == "key" then
    kind = not is_public(file, name) and KEY
  elseif among(KEY_STORES, extension) or (among("asc der", extension) and stem:find("priv")) then
    kind = KEY
  elseif name == ".npmrc" then
    kind = not (mewkit.fs.locate(file).checkout and is_only_settings(file)) and LOGIN
  elseif extension == "json" and (stem:find("service[_-]?account") or directory:find("/%.aws/%a+/cache$")) then
    kind = LOGIN
  elseif
    among("kubeconfig tfstate secret token", extension)
    or directory:find("/gcloud/legacy_credentials", 1, true)
    or is_personal(file, parent, name)
  then
    kind = LOGIN
  elseif (among(DATA, extension) and names_credentials(stem)) or holds_one_value(parent, name) then
    kind = not is_about_secrets(file, directory) and LOGIN
  end
  return kind and not is_harmless(name) and kind or nil
end

---Whether a directory exists to hold keys or credentials, as `~/.ssh` does.
---@param file string
---@return boolean
function M.is_store(file)
  local parent, name = file:sub(-100):lower():match("^.*/([^/]*)/([^/]+)/?$")
  return among(CREDENTIAL_DIRECTORIES, name) or among(CREDENTIAL_DIRECTORIES, name and parent .. "/" .. name)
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
