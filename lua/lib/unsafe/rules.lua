-- What post-write looks for besides secrets, and in which languages.
local among = require("lib.among")
local mewkit = require("mewkit")

local M = {}

---@class write.Rule
---@field name string
---@field level "BLOCK"|"WARN"
---@field what string
---@field fix string
---@field languages? string Apart by spaces; an extension will do. All but prose by default.
---@field words? string[] Nothing else is tried unless the text has one of these.
---@field code? string A regex over the text without comments, where a string is `""`, or `"$"` if it interpolates.
---@field text? string A regex over the text without comments.
---@field sql? true Judged by lib.unsafe.sql-strings.
---@field unless? string[] Words that excuse their line.
---@field safe? string A regex for what `code` must not see. Only its first group is kept.
---@field strict? boolean It is on only in the strict and audit modes.

local SCRIPTS = "js ts component markup"
local SANITISED = { "sanitize", "Sanitize", "sanitise", "DOMPurify", "escapeHtml", "escapeHTML" }
local NOT_CONSTANT = [[\s*(?:[^\s="]|"\$|""\s*\+\s*[^\s"])]]
local CONSTANT = [[(?:""|[A-Z][A-Z\d_]+)(?:\s*\+\s*(?:""|[A-Z][A-Z\d_]+))*]]
local COMMAND = [[(?m)(?:^|[;&|(]|\b(?:sudo|then|do|RUN) )[ \t]*]]

---@type write.Rule[]
M.built_in = {
  {
    name = "sql-strings",
    level = "BLOCK",
    what = "SQL built from strings",
    fix = "pass the values as query parameters",
    languages = "js ts component python ruby php rust go c kotlin swift lua",
    -- stylua: ignore
    words = {
      "SELECT", "INSERT", "UPDATE", "DELETE", "DROP ", "WHERE ", "AND ",
      "select ", "insert into", "update ", "delete from", "drop table",
      "#{", "here(", "having(", "Raw(",
    },
    sql = true,
  },
  {
    name = "inner-html",
    level = "BLOCK",
    what = "XSS sink (HTML set from a value)",
    fix = "set textContent, or sanitise the value",
    languages = SCRIPTS,
    words = { "erHTML", "insertAdjacentHTML", "document.write" },
    code = [[(?:\.(?:inner|outer)HTML\s*\+?=|\.insertAdjacentHTML\([^,\n]*,|\bdocument\.write(?:ln)?\()]]
      .. NOT_CONSTANT,
    safe = [[(?m)\.(?:inner|outer)HTML(\s*\+?=\s*]] .. CONSTANT .. [[[ \t\r]*(?:;|$))]],
    unless = SANITISED,
  },
  {
    name = "raw-html",
    level = "BLOCK",
    what = "XSS sink (raw HTML in a component)",
    fix = "render it as text, or sanitise the value",
    languages = SCRIPTS,
    words = { "dangerouslySetInnerHTML", "v-html", "{@html", "set:html", "bypassSecurityTrust" },
    code = [[\bdangerouslySetInnerHTML\s*[=:]|\sv-html=|\{@html\s|\bset:html=|\.bypassSecurityTrust\w+\(]],
    safe = [[dangerouslySetInnerHTML(\s*[=:][\s{]*__html\s*:\s*(?:]] .. CONSTANT .. [[\s*[,}]|[\w.]*[sS]anitize))]],
    unless = { "sanitize(", "sanitizeHtml(", "sanitized", "DOMPurify" },
  },
  {
    name = "echoed-request",
    level = "BLOCK",
    what = "XSS sink (request data echoed)",
    fix = "wrap it in htmlspecialchars",
    languages = "php",
    words = { "$_GET", "$_POST", "$_REQUEST" },
    code = [[(?:\becho|\bprint|<\?=)\s*(?:[^;\n]*\.\s*)?\$_(?:GET|POST|REQUEST)\b]],
  },
  {
    name = "unescaped",
    level = "WARN",
    what = "XSS sink (escaping turned off)",
    fix = "make sure that no user controls the value",
    languages = "js ts python ruby go c markup",
    words = { "mark_safe(", "Markup(", ".html_safe", "|safe", "| safe", "template.HTML(", "Html.Raw(", ").html(" },
    code = [[(?:\b(?:mark_safe|Markup|template\.HTML|Html\.Raw)|\$\([^()\n]*\)\.html)\(\s*(?:[\w$]|"\$)]]
      .. [[|\w\.html_safe\b|\| ?safe\s*\}\}]],
    unless = SANITISED,
  },
  {
    name = "any",
    level = "BLOCK",
    what = "the `any` type",
    fix = "name the type, or use `unknown`",
    languages = "ts component",
    words = { ": any", ":any", "as any", "<any", ", any", ",any", "| any", "= any", "> any", "any[]" },
    code = [[(?m)(?:[:<|]|\bas |=>|\btype \w+ =)[ \t]*any[ \t\r]*(?:$|[^\w\s(.$:]|as )]]
      .. [[|,[ \t]*any[>\x5d]|\bany\[\]|<[\w ,]+, any,]],
    unless = { "no-explicit-any", "noExplicitAny" },
    strict = true,
  },
  {
    name = "stored-credential",
    level = "WARN",
    what = "a credential in browser or app storage",
    fix = "use an HttpOnly cookie or the keychain",
    languages = SCRIPTS .. " swift",
    words = { "localStorage.setItem", "UserDefaults" },
    text = [[(?:localStorage\.setItem\([^,\n]*|UserDefaults\.\w+\.set\(.*forKey:.*)(?i:token|password|secret|jwt)]],
  },
  {
    name = "no-certificate-check",
    level = "WARN",
    what = "certificate checks turned off",
    fix = "trust the certificate instead",
    languages = "js ts python go rust swift",
    words = { "rejectUnauthorized", "verify=False", "InsecureSkipVerify", "accept_invalid_certs", "DisabledTrust" },
    code = [[rejectUnauthorized: *false|\bverify=False|InsecureSkipVerify: *true|invalid_certs\(true|DisabledTrust\w+\(]],
  },
  {
    name = "no-row-security",
    level = "BLOCK",
    what = "row-level security turned off",
    fix = "add a policy instead",
    languages = "sql",
    words = { "DISABLE", "disable" },
    code = [[(?i)\bdisable\s+row\s+level\s+security]],
  },
  {
    name = "cascade",
    level = "WARN",
    what = "a cascading delete",
    fix = "make sure that the dependent rows should go too",
    languages = "sql",
    words = { "CASCADE", "cascade" },
    code = [[(?i)\bon\s+delete\s+cascade|\b(?:drop|truncate)\s[^;\n]*\bcascade\b]],
  },
  {
    name = "rm-everything",
    level = "BLOCK",
    what = "a recursive delete of the root, the home or everything",
    fix = "name the directory",
    languages = "shell",
    words = { "rm -" },
    text = COMMAND .. [[rm (?:-\S+ )*-\w*[rR]\w* (?:-\S+ )*"?(?:/|~|\$HOME|\$\{HOME\}|\*)"?/?\*?"?(?:$|[\s;&|)])]],
  },
  {
    name = "git-force",
    level = "BLOCK",
    what = "a forced push or hard reset",
    fix = "use --force-with-lease, or keep the work in a stash",
    languages = "shell",
    words = { "git push", "git reset" },
    text = COMMAND .. [[git (?:push(?: [^\s;&|]+)* (?:--force|-f)|reset(?: [^\s;&|]+)* --hard)(?:$|[\s;&|)])]],
  },
  {
    name = "drop-table",
    level = "BLOCK",
    what = "a dropped table or database",
    fix = "do it in a migration",
    languages = "shell",
    words = { "DROP ", "drop " },
    text = [[(?i)\b(?:psql|mysql|sqlite3)\b.*\bdrop (?:table|database)\b]],
  },
  {
    name = "pipe-to-shell",
    level = "WARN",
    what = "a download piped to a shell",
    fix = "save it and verify its checksum first",
    languages = "shell",
    words = { "curl", "wget" },
    code = [[\b(?:curl|wget)\b[^|\n]*\|\s*(?:sudo (?:-\w+ )*)?(?:ba|z)?sh\b]],
  },
  {
    name = "chmod-777",
    level = "WARN",
    what = "a file that everyone may write",
    fix = "grant only what is needed",
    languages = "shell",
    words = { "777" },
    code = [[\bchmod (?:-\w+ )*0?777\b]],
  },
}

---File extensions by language. "c" stands for every language that comments and quotes as C does.
local EXTENSIONS = {
  js = "js jsx mjs cjs",
  ts = "ts tsx mts cts",
  component = "vue svelte astro",
  markup = "html htm xml erb ejs hbs jinja jinja2 j2 twig cshtml",
  python = "py pyi",
  ruby = "rb rake ex exs",
  php = "php",
  rust = "rs",
  go = "go",
  c = "c h cc cpp hpp m cs java",
  kotlin = "kt kts scala groovy gradle dart",
  swift = "swift",
  lua = "lua",
  sql = "sql",
  shell = "sh bash zsh dockerfile",
  prose = "md mdx markdown txt rst adoc",
}

---@param path string
---@return string language "config" for any that is not listed.
function M.language(path)
  local extension = (mewkit.path.extension(path) or mewkit.path.name(path)):lower()
  for language, extensions in pairs(EXTENSIONS) do
    if among(extensions, extension) then
      return language
    end
  end
  return "config"
end

---@param text string
---@param words string[]
---@return boolean
function M.has_any(text, words)
  for _, word in ipairs(words) do
    if text:find(word, 1, true) then
      return true
    end
  end
  return false
end

---The rules that are worth trying on a text.
---@param chosen write.Rule[]
---@param path string
---@param text string
---@return write.Rule[]
function M.suspected(chosen, path, text)
  local suspected, language, extension = {}, M.language(path), mewkit.path.extension(path:lower())
  for _, rule in ipairs(chosen) do
    local applies = among(rule.languages, language) or (not rule.languages and language ~= "prose")
    if (applies or among(rule.languages, extension)) and (not rule.words or M.has_any(text, rule.words)) then
      suspected[#suspected + 1] = rule
    end
  end
  return suspected
end

return M
