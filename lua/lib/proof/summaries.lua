-- Reads a run's outcome from its output, for when the exit status does not tell.
local mewkit = require("mewkit")

local M = {}

local TESTS_PASSED = {
  [[^test result: ok\.]], -- cargo
  [[^[= ]*[1-9]\d* passed\b.* in \d]], -- pytest
  [[^\s*Summary \[.*\b[1-9]\d* passed]], -- nextest
  [[^\s*(Tests|Test Files|Test Suites):? .*\b[1-9]\d* passed]], -- Jest, Vitest, Pest
  [[^\s*[1-9]\d* (passing|pass|passed|tests? passed)( \(.*\))?\s*$]], -- Mocha, Bun, Playwright, AVA
  [[^(#|ℹ) fail 0\s*$]], -- node --test
  [[^ok \| [1-9]\d* passed]], -- Deno
  [[^OK( \(.*\))?\s*$]], -- unittest, PHPUnit
  [[^ok\s+\S+\s+(\d[\d.]*s|\(cached\))]], -- go
  [[^DONE [1-9]\d* tests]], -- gotestsum
  [[\b[1-9]\d* (examples?|specs?|tests?|runs|assertions), (with )?0 failures]], -- RSpec, Minitest, ExUnit, XCTest, Bats
  [[^\s*[1-9]\d* success(es)? / 0 failures]], -- busted
  [[^\s*(Passed!|Test Run Successful|Test summary: .*failed: 0)]], -- dotnet
  [[^100% tests passed]], -- CTest
  [[^Fail:\s+0\s*$]], -- Meson
  [[All (\d+ )?(tests|specs) (passed|successful)]], -- Dart, sbt, Zig, Catch2, Cypress, prove
  [[^\[  PASSED  \] [1-9]|Test run with [1-9].* passed|^\*\* TEST SUCCEEDED]], -- GoogleTest, Swift, Xcode
  [[^Executed \d+ out of \d+ tests?: \d+ tests? pass]], -- Bazel
  [[^\s*congratulations :\)|^nox > Session .* was successful]], -- tox, nox
  [[^(\[INFO\] )?BUILD SUCCESS|^\s*Tasks:\s+\d+ successful|Successfully ran target]], -- Gradle, Maven, Turbo, Nx
}

local BUILD_PASSED = {
  [[^\s*Finished .*target\(s\) in]], -- cargo
  [[^All checks passed!|^Success: no issues found|^0 errors, \d+ warnings|^0 issues\.]], -- ruff, mypy, Pyright, golangci
  [[\bfound 0 errors|\bFound 0 (errors|warnings and 0 errors)|problems? \(0 errors]], -- svelte-check, tsc, oxlint, ESLint
  [[^Checked \d+ files? in .*No fixes]], -- Biome
  [[\bbuilt in \d|[Cc]ompiled successfully|Build success in]], -- Vite, webpack, Next, tsup
  [[no offenses detected|^\s*\[OK\] No errors|^No (issues|errors) found!|^No syntax errors]], -- RuboCop, PHP, Dart
  [[^Build (succeeded|complete!)|^\*\* BUILD SUCCEEDED|Build completed successfully]], -- dotnet, Swift, Xcode, Bazel
  [[^\[100%\] Built target|^\[success\] Total time|^Successfully built|rated at 10\.00/10]], -- CMake, sbt, build, Pylint
}

local TESTS_FAILED = {
  [[\b[1-9]\d* (tests? |specs? )?(failed|failing|failures?)\b|^\s*[1-9]\d* fail\s*$]],
  [[^(#|ℹ) fail [1-9]|\b(Failed|Failures|failed|Fail):\s+[1-9]\d*(,|\.|\s*$)]],
  [[^\s*(--- )?FAIL(ED|URES!)?\b|^test result: FAILED|\.\.\. FAILED\s*$|^not ok \d|^\[  FAILED ]],
  [[^error: test failed|^Failed!|^\*\* TEST FAILED|Some tests failed|^[= ]*[1-9]\d* errors? in \d]],
}

local BUILD_FAILED = {
  [[^(error|ERROR|fatal)(\[\w+\])?:|\berror (TS|CS)\d+|:\d+(:\d+)?: (fatal )?error\b|^\[ERROR\] .*(Failed|BUILD)]],
  [[\b[Ff]ound [1-9]\d* errors?\b|[(,] ?[1-9]\d* errors?\b|\bErrors(:| )\s*[1-9]|^\s*[1-9]\d* errors?\b]],
  [[BUILD FAIL|Build FAILED|Failed to compile|^Type error:|Build failed|^\[error\]\s]],
  [[^g?make(\[\d+\])?: \*\*\*|^npm (ERR!|error)|ELIFECYCLE|^error Command failed|exited with code [1-9]\d*]],
  [[^panic:|^Segmentation fault|^Killed|^Terminated|KeyboardInterrupt|threshold.* not met|does not meet .*threshold]],
}

---@param patterns string[]
---@param output string
---@return boolean
local function shows(patterns, output)
  local plain = output:gsub("\27%[[%d;]*%a", ""):gsub("\r", "")
  -- Spelled in bytes, the one sign outside ASCII does not make the whole pattern a slow Unicode one.
  local pattern = table.concat(patterns, "|"):gsub("ℹ", [[\xE2\x84\xB9]])
  return mewkit.regex.test("(?m)" .. pattern, plain)
end

---@param output string
---@return boolean
function M.tests_failed(output)
  return shows(TESTS_FAILED, output)
end

---@param output string
---@return boolean
function M.build_failed(output)
  return shows(BUILD_FAILED, output)
end

---A build's summary does not speak for the tests that were to follow it.
---@param kind proof.Kind
---@param output string
---@return boolean
function M.has_summary(kind, output)
  return shows(TESTS_PASSED, output) or (kind == "check" and shows(BUILD_PASSED, output))
end

---@param kind proof.Kind
---@param output string
---@return boolean
function M.passed(kind, output)
  return M.has_summary(kind, output) and not M.tests_failed(output) and not M.build_failed(output)
end

return M
