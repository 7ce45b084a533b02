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
  -- A count stands in a summary's punctuation, which "locks after 3 failed attempts" does not.
  [[(^[=\s]*|[,;:|/(]\s*|, with |\b(Tests|Files)\s+|\d passed )[1-9]\d* (tests? |specs? )?(failed|failing|failures?)]]
    .. [[( *$| *[,;:.|/(\[]| in \d| out of \d| with )|^\s*[1-9]\d* fail\s*$]],
  [[^\s*\S+: FAIL code|^\s*evaluation failed|^ERROR: +\S+: commands failed|^nox > Session .* failed]],
  [[^(#|ℹ) fail [1-9]|\b(Failed|Failures|failed|Fail):\s+[1-9]\d*(,|\.|\s*$)]],
  [[^\s*(--- )?FAIL(ED|URES!)?\b|^test result: FAILED|\.\.\. FAILED\s*$|^not ok \d|^\[  FAILED ]],
  [[^error: test failed|^Failed!|^\*\* TEST FAILED|Some tests failed|^[= ]*[1-9]\d* errors? in \d]],
}

local BUILD_FAILED = {
  [[^error(\[\w+\]:|: (could not compile|aborting|failed to run|linking))|^ERROR: (Coverage|Build)|\berror (TS|CS)\d+|:\d+(:\d+)?: (fatal )?error\b|^\[ERROR\] .*(Failed|BUILD)]],
  [[\b[Ff]ound [1-9]\d* errors?\b|(^\s*|[(,] ?)[1-9]\d* errors?( *$|[,.)]| (in|occurred|generated|found|was|were not)\b)]],
  [[\bErrors(:| )\s*[1-9]|^\[error\] (Total time|Failed|\(.*\) )|^\[ERROR\] COMPILATION]],
  [[BUILD FAIL|Build FAILED|Failed to compile|^Type error:|Build failed]],
  [[^g?make(\[\d+\])?: \*\*\*|^npm (ERR!|error)|ELIFECYCLE|^error Command failed]],
  [[^(\[.*\] |error: script |ERROR: ).*exited with (code )?[1-9]\d*]],
  [[^panic:|^Segmentation fault|threshold.* not met|does not meet .*threshold]],
}

-- From a build these are failures, but a test that passes may log them.
local COMPLAINTS = { [[^(error|ERROR|fatal):|^\[error\]\s|exited with code [1-9]\d*]] }

local CUT_SHORT = {
  [[^(#|ℹ) cancelled [1-9]|(^\s*|, )[1-9]\d* (interrupted|did not run|timed out|cancell?ed)( *$|,)]],
  [[^!{3,} .* !{3,}|^KeyboardInterrupt|^(Killed|Terminated)(: \d+)?\s*$|\d+ (Killed|Terminated)\b|^timeout: sending]],
  [[^Interrupted\b|^RSpec is shutting down|^signal: (killed|terminated|interrupt)|^\s*Cancell?ing due to|^Bail out!]],
}

-- The name of a test that passed, and a line of a log, can say anything.
local CHATTER = [[(?m)^\s*(\xE2\x9C[\x93\x94]|\xE2\x88\x9A|\xE2\x96\xB6|ok \d+ |# Subtest:|\(pass\)|--- PASS|=== RUN|PASSED ]]
  .. [[|\S+::.* PASSED\b|.* \.\.\. ok$|(DEBUG|INFO|WARNING|ERROR|CRITICAL)(:[\w.]+:| +[\w.]+:\S+:\d+ )]]
  .. [[|\[?\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:).*]]

-- A suite has begun. Only cargo's own line is sure to be followed by a summary.
local BEGUN = [[^running \d+ tests?$]]
local MAY_HAVE_BEGUN = [[^=== RUN|test session starts|^> \S+@\S+ test|^\s*RUN +v\d]]
local ANNOUNCED = [[^\s+(Running|Doc-tests) ]]

---@param output string
---@return string
local function plain(output)
  return (output:gsub("\27%[[%d;]*%a", ""):gsub("\r", ""))
end

---@param patterns string[]
---@return string
local function any_of(patterns)
  -- Spelled in bytes, the one sign outside ASCII does not make the whole pattern a slow Unicode one.
  return "(?m)" .. table.concat(patterns, "|"):gsub("ℹ", [[\xE2\x84\xB9]])
end

---@param patterns string[]
---@param output string
---@return boolean
local function shows(patterns, output)
  return mewkit.regex.test(any_of(patterns), plain(output))
end

---@param output string
---@return string
local function without_chatter(output)
  return mewkit.regex.replace(CHATTER, plain(output), "")
end

---@param output string
---@return boolean
function M.tests_failed(output)
  return shows(TESTS_FAILED, without_chatter(output))
end

---@param output string
---@return boolean
function M.build_failed(output)
  return shows(BUILD_FAILED, output) or shows(COMPLAINTS, output)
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
  local has_tests = shows(TESTS_PASSED, output)
  if not (has_tests or (kind == "check" and shows(BUILD_PASSED, output))) then
    return false
  end
  local said = without_chatter(output)
  return not (shows(TESTS_FAILED, said) or shows(BUILD_FAILED, said) or shows(CUT_SHORT, said))
    and (has_tests or not shows(COMPLAINTS, said))
end

---Whether another suite began after the last passing summary.
---@param output string
---@param has_limit boolean It ran under `timeout`, which kills in silence.
---@param is_merged boolean Both streams are in the order in which they were written.
---@return boolean
function M.is_unfinished(output, has_limit, is_merged)
  if not (has_limit or output:find("running %d")) then
    return false
  end
  local text = plain(output)
  local summaries = mewkit.regex.find_all(any_of(TESTS_PASSED), text)
  local signs = { BEGUN, has_limit and MAY_HAVE_BEGUN or nil, has_limit and is_merged and ANNOUNCED or nil }
  return summaries[1] ~= nil and shows(signs, text:sub(summaries[#summaries].last + 1))
end

return M
