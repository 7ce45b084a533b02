-- The built-in checkers. A project changes a row, or adds one, in build-verify's `options.checkers`.

---A function of lib/build/special.lua, which is loaded only when one is called.
---@param name string
---@return function
local function special(name)
  return function(...)
    return require("lib.build.special")[name](...)
  end
end

---@class (exact) build.Checker
---@field name? string Its key in the table.
---@field is_own? boolean The project added it.
---@field files string[] Globs of the files whose edits start it.
---@field argv? string[] With `{file}`, it checks one file; without, a whole project. `{cache}` is a directory of its own.
---@field root? string[] It runs in the nearest directory with one of these files. See lib/nearest.lua.
---@field optional? boolean Without such a file the project does not use it, and nothing is said.
---@field unless? string It is left out for a file that this checker has covered.
---@field timeout? number Seconds; 30 by default.
---@field env? table<string, string>
---@field quick? boolean It only parses, so runs may overlap.
---@field prepare? fun(job: build.Job): string? Adjusts the job, or says why it cannot run.
---@field parse? fun(finished: mewkit.Finished, job: build.Job): build.Error[]? nil when the output tells nothing.
---@field check? fun(job: build.Job): build.Error[]? In place of a program.

local PYTHON_SYNTAX = [[
import sys
try: compile(open(sys.argv[1], "rb").read(), sys.argv[1], "exec", dont_inherit=True)
except (SyntaxError, ValueError) as e: sys.exit("%s:%s: %s" % (sys.argv[1], getattr(e, "lineno", 1) or 1, getattr(e, "msg", e)))
]]
local GO_OFFLINE = { GOPROXY = "off", GOTOOLCHAIN = "local" }

---@type table<string, build.Checker>
return {
  cargo = {
    files = { "**/*.rs", "**/Cargo.toml" },
    root = { "Cargo.toml" },
    argv = { "cargo", "check", "--offline", "--quiet", "--all-targets", "--message-format=short", "--color=never" },
    env = { RUSTUP_AUTO_INSTALL = "0" },
    timeout = 60,
    prepare = function(job)
      return require("lib.build.cargo").prepare(job)
    end,
    parse = function(finished, job)
      return require("lib.build.cargo").parse(finished, job)
    end,
  },

  tsc = {
    files = { "**/*.{ts,tsx,mts,cts}", "**/tsconfig.json" },
    root = { "tsconfig.json" },
    argv = { "tsc", "--noEmit", "--pretty", "false", "--incremental" },
    prepare = function(job)
      return require("lib.build.tsc").prepare(job)
    end,
  },
  eslint = {
    files = { "**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}" },
    root = {
      "eslint.config.js",
      "eslint.config.mjs",
      "eslint.config.cjs",
      "eslint.config.ts",
      "eslint.config.mts",
      ".eslintrc",
      ".eslintrc.js",
      ".eslintrc.cjs",
      ".eslintrc.json",
      ".eslintrc.yml",
      ".eslintrc.yaml",
      'package.json#"eslintConfig"',
    },
    optional = true,
    argv = { "eslint", "--quiet", "--format", "json", "{file}" },
    parse = special("parse_eslint"),
  },
  node = {
    files = { "**/*.{js,mjs,cjs}" },
    unless = "eslint",
    argv = { "node", "--check", "{file}" },
    quick = true,
    prepare = special("prepare_node"),
    parse = special("parse_node"),
  },

  ruff = {
    files = { "**/*.{py,pyi}" },
    root = { "ruff.toml", ".ruff.toml", "pyproject.toml#[tool.ruff" },
    optional = true,
    argv = { "ruff", "check", "--no-cache", "--no-fix", "--force-exclude", "--output-format=concise", "{file}" },
    quick = true,
  },
  mypy = {
    files = { "**/*.{py,pyi}" },
    root = { "mypy.ini", ".mypy.ini", "pyproject.toml#[tool.mypy", "setup.cfg#[mypy" },
    optional = true,
    argv = { "mypy", "--cache-dir={cache}", "--no-pretty", "--no-color-output", "--no-install-types" },
    env = { PYTHONDONTWRITEBYTECODE = "1" },
    prepare = special("prepare_mypy"),
  },
  python = {
    files = { "**/*.{py,pyi}" },
    unless = "ruff",
    argv = { "python3", "-I", "-S", "-W", "ignore", "-c", PYTHON_SYNTAX, "{file}" },
    quick = true,
  },

  go = {
    files = { "**/*.go", "**/go.mod", "!**/*_test.go" },
    root = { "go.mod" },
    argv = { "go", "build", "-buildvcs=false", "-o", "{null}", "./..." },
    env = GO_OFFLINE,
    parse = special("parse_go"),
  },
  ["go-test"] = {
    files = { "**/*_test.go" },
    root = { "go.mod" },
    argv = { "go", "test", "-c", "-vet=off", "-o", "{null}", "{directory}" },
    env = GO_OFFLINE,
    parse = special("parse_go"),
  },

  rubocop = {
    files = { "**/*.{rb,rake}" },
    root = { ".rubocop.yml" },
    optional = true,
    argv = { "rubocop", "--cache", "false", "--format", "emacs", "--force-exclusion", "{file}" },
  },
  ruby = { files = { "**/*.{rb,rake}" }, unless = "rubocop", argv = { "ruby", "-W0", "-c", "{file}" }, quick = true },
  php = { files = { "**/*.php" }, argv = { "php", "-n", "-l", "{file}" }, quick = true },

  shellcheck = {
    files = { "**/*.{sh,bash}" },
    root = { ".shellcheckrc" },
    optional = true,
    argv = { "shellcheck", "--format=gcc", "--severity=warning", "{file}" },
    quick = true,
    parse = special("parse_with_warnings"),
  },
  bash = {
    files = { "**/*.{sh,bash}" },
    unless = "shellcheck",
    argv = { "bash", "-O", "extglob", "-n", "{file}" },
    quick = true,
    prepare = special("prepare_bash"),
  },

  lua = { files = { "**/*.lua" }, check = special("check_lua"), quick = true },
  json = { files = { "**/*.{json,jsonc}" }, check = special("check_json"), quick = true },
}
