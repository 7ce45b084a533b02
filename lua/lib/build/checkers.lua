-- Which edits start which checker. A project changes a row, or adds one, in build-verify's `options.checkers`.
local bash = require("lib.build.checkers.bash")
local biome = require("lib.build.checkers.biome")
local cargo = require("lib.build.checkers.cargo")
local eslint = require("lib.build.checkers.eslint")
local go = require("lib.build.checkers.go")
local go_test = require("lib.build.checkers.go-test")
local json = require("lib.build.checkers.json")
local lua = require("lib.build.checkers.lua")
local mypy = require("lib.build.checkers.mypy")
local node = require("lib.build.checkers.node")
local oxlint = require("lib.build.checkers.oxlint")
local php = require("lib.build.checkers.php")
local python = require("lib.build.checkers.python")
local rubocop = require("lib.build.checkers.rubocop")
local ruby = require("lib.build.checkers.ruby")
local ruff = require("lib.build.checkers.ruff")
local shellcheck = require("lib.build.checkers.shellcheck")
local tsc = require("lib.build.checkers.tsc")

---How to run a checker. A row without a `tool` holds these keys itself.
---@class (exact) build.Tool
---@field argv? string[] With `{file}`, it checks one file; without, a whole project. `{cache}` is a directory of its own.
---@field root? string[] It runs in the nearest directory with one of these files. See lib/files/nearest.lua.
---@field optional? boolean Without such a file the project does not use it, and nothing is said.
---@field unless? string It is left out for a file that one of these checkers covers; names with spaces between.
---@field timeout? number Seconds; 30 by default.
---@field env? table<string, string>
---@field quick? boolean It only parses.
---@field wants? fun(edit: mewkit.Edit, config?: string): boolean Whether this project has it check such a file.
---@field prepare? fun(job: build.Job): string? Adjusts the job, or says why it cannot run.
---@field parse? fun(finished: mewkit.Finished, job: build.Job): build.Error[]? nil when the output tells nothing.
---@field check? fun(job: build.Job): build.Error[]? In place of a program.

---@class (exact) build.Checker: build.Tool
---@field files string[] Globs of the files whose edits start it.
---@field tool? build.Tool
---@field name? string Its key in the table.
---@field is_own? boolean The project added it.

local SCRIPTS = "**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}"

---@type table<string, build.Checker>
return {
  bash = { files = { "**/*.{sh,bash}" }, tool = bash },
  biome = { files = { SCRIPTS }, tool = biome },
  cargo = { files = { "**/*.rs", "**/Cargo.toml" }, tool = cargo },
  eslint = { files = { SCRIPTS }, tool = eslint },
  go = { files = { "**/*.go", "**/go.mod", "!**/*_test.go" }, tool = go },
  ["go-test"] = { files = { "**/*_test.go" }, tool = go_test },
  json = { files = { "**/*.{json,jsonc}" }, tool = json },
  lua = { files = { "**/*.lua" }, tool = lua },
  mypy = { files = { "**/*.{py,pyi}" }, tool = mypy },
  node = { files = { "**/*.{js,mjs,cjs}" }, tool = node },
  oxlint = { files = { SCRIPTS }, tool = oxlint },
  php = { files = { "**/*.php" }, tool = php },
  python = { files = { "**/*.{py,pyi}" }, tool = python },
  rubocop = { files = { "**/*.{rb,rake}" }, tool = rubocop },
  ruby = { files = { "**/*.{rb,rake}" }, tool = ruby },
  ruff = { files = { "**/*.{py,pyi}" }, tool = ruff },
  shellcheck = { files = { "**/*.{sh,bash}" }, tool = shellcheck },
  tsc = { files = { SCRIPTS, "**/*.vue", "**/tsconfig.json" }, tool = tsc },
}
