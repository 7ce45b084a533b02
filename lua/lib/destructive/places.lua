-- Which places hold nothing worth a question, and which always do.
local among = require("lib.among")
local has_any = require("lib.files.has-any")
local home_directory = require("lib.files.home")
local kinds = require("lib.files.kind")
local mewkit = require("mewkit")

local M = {}

local TEMPORARY = { "/tmp", "/var/tmp", "/var/folders", "/dev/shm" }
-- What a tool builds or fetches again, wherever it lies.
local CACHES = "node_modules bower_components .venv venv .tox .nox .next .nuxt .svelte-kit .astro .angular .turbo "
  .. ".vite .parcel-cache .cache Caches .gradle .terraform .dart_tool .expo .docusaurus .eggs .zig-cache "
  .. "DerivedData Pods"
-- Usual names of output. People use them for source too, so they count only where git does not track them.
local OUTPUT = "target dist build _build .build out .output obj coverage tmp temp .tmp cache logs zig-out _site "
  .. "storybook-static playwright-report test-results"
local OUTPUT_IF_IGNORED = "bin vendor deps public site gen generated lib env"
local BUILT = "exe dll dylib wasm jar war whl tgz apk ipa vsix map js css"
local ENDINGS = "log tmp pid sock o a so class egg-info"
-- From the home directory: package managers' downloads, installed programs, and an agent's own notes.
local HOME_CACHES = {
  "^%.npm/",
  "^%.pnpm%-store/",
  "^%.local/share/pnpm/store/",
  "^%.yarn/.*cache/",
  "^%.bun/install/",
  "^%.cargo/registry/",
  "^%.cargo/git/",
  "^%.m2/repository/",
  "^%.ivy2/cache/",
  "^%.nuget/packages/",
  "^%.pub%-cache/",
  "^go/pkg/",
  "^AppData/Local/.*%f[%w][cC]ache/",
  "^%.[%w-]+/bin/.",
  "^go/bin/.",
  "^%.%w+/plans/.",
  "^%.%w+/projects/[^/]+/memory/.",
  "^%.%w+/.*%f[%w]cache/",
}
local PERSONAL = "Documents Desktop Downloads Pictures Photos Movies Videos Music Library Dropbox OneDrive .ssh .gnupg "
  .. ".aws .kube .config .zshrc .bashrc .bash_profile .profile .gitconfig .zsh_history .bash_history"
local SYSTEM = "bin boot etc lib opt sbin srv usr var mnt media Applications Library System Volumes Windows"

---@return string?
function M.home()
  local home = home_directory()
  return home and mewkit.fs.realpath(home)
end

---Whether a path that git does not track is a tool's output.
---@param path string From its checkout.
---@param is_ignored? boolean
---@return boolean
function M.is_generated(path, is_ignored)
  return kinds.has_part(path, CACHES)
    or kinds.has_part(is_ignored and path or path:gsub("%f[%w]src/.*", ""), OUTPUT)
    or kinds.is_leftover(path)
    or among(ENDINGS, path:match("%.([%w-]+)/?$"))
    or path:find("%.egg%-info/") ~= nil
    or (is_ignored == true and (kinds.has_part(path, OUTPUT_IF_IGNORED) or among(BUILT, path:match("%.(%w+)$"))))
end

---Whether a path is in a temporary directory. A folder there that holds the project or the home directory is not.
---@param event mewkit.Event
---@param file string
---@return boolean
function M.is_scratch(event, file)
  local directories = { table.unpack(TEMPORARY) }
  for _, name in ipairs({ "TMPDIR", "TEMP", "XDG_RUNTIME_DIR" }) do
    directories[#directories + 1] = mewkit.env.get(name)
  end
  for _, directory in ipairs(directories) do
    directory = mewkit.fs.realpath(directory)
    local inside = mewkit.path.within(directory, file)
    local folder = inside and inside ~= "." and mewkit.path.join(directory, inside:match("[^/]+"))
    if
      folder
      and not mewkit.path.within(folder, event.project_root)
      and not mewkit.path.within(folder, M.home() or "/")
    then
      return true
    end
  end
  return false
end

---Whether a path outside the project can be had again.
---@param event mewkit.Event
---@param file string
---@return boolean
function M.is_disposable(event, file)
  local from_home = mewkit.path.within(M.home() or "/", file)
  local name = mewkit.path.name(file)
  return M.is_scratch(event, file)
    or kinds.has_part(from_home or file, CACHES)
    or kinds.is_leftover(name)
    or among("log pid sock lock", name:match("%.(%a+)$"))
    or among("target dist build", name)
    or has_any((from_home or "") .. "/", HOME_CACHES)
    or has_any(file, { "^/var/cache/.", "^/var/lib/apt/lists/.", "^/usr/local/bin/." })
end

---Whether a path is among a person's own files or the system's. To aim at one is worth a question even where the hook
---sees nothing there: the command may run with other rights, or a drive may be mounted by then.
---@param file string
---@return boolean
function M.is_precious(file)
  local from_home = mewkit.path.within(M.home() or "/", file)
  return among(from_home and PERSONAL or SYSTEM, (from_home or file:gsub("^%a:", "")):match("[^/]+"))
end

return M
