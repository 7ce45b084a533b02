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
  [[^\s*0 fail\n(.*\n){0,2}Ran [1-9]\d* tests? across]], -- Bun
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
  [[^Checked \d+ files? in .*(No fixes|Fixed \d)]], -- Biome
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
  [[^error: (test|\d+ targets?) failed|^Failed!|^\*\* TEST FAILED|Some tests failed|^[= ]*[1-9]\d* errors? in \d]],
}

local BUILD_FAILED = {
  [[^error(\[\w+\]:|: (could not compile|aborting|failed to run|linking))|^ERROR: (Coverage|Build)|\berror (TS|CS)\d+|:\d+(:\d+)?: (fatal )?error\b|^\[ERROR\] .*(Failed|BUILD)]],
  [[\b[Ff]ound [1-9]\d* errors?\b|(^\s*|[(,] ?)[1-9]\d* errors?( *$|[,.)]| (in|occurred|generated|found|was|were not)\b)]],
  [[\bErrors(:| )\s*[1-9]|^\[error\] (Total time|Failed|\(.*\) )|^\[ERROR\] COMPILATION]],
  [[BUILD FAIL|Build FAILED|Failed to compile|^Type error:|Build failed]],
  [[^g?make(\[\d+\])?: \*\*\*|^npm (ERR!|error)|ELIFECYCLE|^error Command failed]],
  [[^(\[.*\] |error: script |ERROR: ).*exited with (code )?[1-9]\d*]],
  [[^g?make(\[\d+\])?: Target .* not remade because of errors|^Summary: [1-9]\d* fails]], -- make -k, pnpm --no-bail
  [[^\S+\.go:\d+:\d+: ]],
  [[^panic:|^Segmentation fault|threshold.* not met|does not meet .*threshold]],
}

-- From a build these are failures, but a test that passes may log them.
local COMPLAINTS = { [[^(error|ERROR|fatal):|^\[error\]\s|exited with code [1-9]\d*]] }

local CUT_SHORT = {
  [[^(#|ℹ) cancelled [1-9]|(^\s*|, )[1-9]\d* (interrupted|did not run|timed out|cancell?ed)( *$|,)]],
  [[^!{3,} .* !{3,}|^KeyboardInterrupt|^(Killed|Terminated)(: \d+)?\s*$|\d+ (Killed|Terminated)\b|^timeout: sending]],
  [[^Interrupted\b|^RSpec is shutting down|^signal: (killed|terminated|interrupt)|^\s*Cancell?ing due to|^Bail out!]],
}

local NOT_STARTED = {
  [[command not found|^\S*sh: .*(: not found|No such file or directory|Permission denied)|is not recognized as]],
  [[cd:.*[Nn]o such file|unrecognized arguments|^error: (no such command|unexpected argument|Failed to spawn)]],
  [[^\S*python[\d.]*(\.exe)?: (No module named|can't open file)|No module named '?pytest|^ERROR: file or directory not found]],
  [[[Mm]issing script|no test specified|(Command|Script not found) "\S+"( not found|$)|could not determine executable]],
  [[No rule to make target \S+\.  ?Stop|no makefile found|\] Error 127|does not contain recipe|Task '\S+' not found]],
  [[could not find `Cargo.toml`|is not installed for the toolchain|go.mod file not found|does not contain main module]],
  [[Could not read package.json|not the tsc command|ESLint couldn't find|Cannot connect to the Docker daemon]],
  [[^npm (ERR!|error) (code E(NOTFOUND|AI_AGAIN|USAGE|RESOLVE|TARGET|404)|npx canceled)]],
}

-- Each takes in the part of its summary that would read as a pass.
local NO_TESTS = {
  [[\bno tests ran\b|^\s*No tests? (files |were )?(found|executed)|^[= ]*\d+ (deselected|skipped) in \d]],
  [[^test result: ok\. 0 passed|^Ran 0 tests.*(\s+OK)?|^(#|ℹ) pass 0\n(#|ℹ) fail 0|^\s*0 (passing|examples, 0 failures *$)]],
  [[^(ok|\?)\s.*\[no test(s to run| files)\]|^Tests:\s+(\d+ skipped, \d+|0) total]],
}

-- The name of a test that passed, and a line of a log, can say anything.
local CHATTER = [[(?m)^\s*(\xE2\x9C[\x93\x94]|\xE2\x88\x9A|\xE2\x96\xB6|ok \d+ |not ok \d.*# TODO|# Subtest:|\(pass\)|--- PASS|=== RUN|PASSED ]]
  .. [[|\S+::.* PASSED\b|.* \.\.\. ok$|(DEBUG|INFO|WARNING|ERROR|CRITICAL)(:[\w.]+:| +[\w.]+:\S+:\d+ )]]
  .. [[|Found \d+ errors? \(\d+ fixed, 0 remaining|\[?\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:).*]]

-- A suite has begun. Only cargo's own line is sure to be followed by a summary.
local BEGUN = [[^running \d+ tests?$]]
local MAY_HAVE_BEGUN = [[^=== RUN|test session starts|^> \S+@\S+ test|^\s*RUN +v\d]]
local ANNOUNCED = [[^\s+(Running|Doc-tests) ]]

---@param output string
---@return string
local function plain(output)
  return (output:gsub("\27%[[%d;]*%a", ""):gsub("\r", ""))
end
M.plain = plain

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

---@param output string
---@return checks.Kind? kind What the output shows to have failed.
function M.failure(output)
  local said = without_chatter(output)
  return (shows(TESTS_FAILED, said) and "test") or (shows(BUILD_FAILED, said) and "check") or nil
end

---Whether the last word on the tests is a failure. One before a passing summary may be a retry, or a test's own output.
---@param output string
---@return boolean
function M.ends_in_failure(output)
  local said = without_chatter(output)
  local failures = mewkit.regex.find_all(any_of(TESTS_FAILED), said)
  return failures[1] ~= nil and not shows(TESTS_PASSED, said:match("\n.*", failures[#failures].last) or "")
end

---@param output string
---@return boolean
function M.not_started(output)
  return shows(NOT_STARTED, output) and not M.tests_failed(output)
end

---unittest reports a name that it cannot find as a failed test, whose traceback never leaves its loader.
---@param output string
---@return boolean
function M.names_no_test(output)
  for file in output:gmatch('File "([^"\n]*)"') do
    if not (file:find("unittest[/\\]loader%.py$") or file:find("^<frozen")) then
      return false
    end
  end
  return output:find("unittest.loader._FailedTest", 1, true) ~= nil
end

---pytest runs no test once a file cannot be imported, as happens from the wrong directory.
---@param output string
---@return string[]? paths Those files, if that is all that failed and the output names every one.
function M.uncollected(output)
  local text, paths = "\n" .. plain(output), {}
  for path in text:gmatch("\nERROR ([^%s:]+)") do
    table.insert(paths, path)
  end
  local count = text:match("! Interrupted: (%d+) errors? during collection !")
  return tonumber(count) == #paths and not text:find("%d failed") and paths or nil
end

---Whether a runner found no test to run, and no other ran any.
---@param output string
---@return boolean
function M.is_empty(output)
  return shows(NO_TESTS, output)
    and not shows(TESTS_PASSED, mewkit.regex.replace(any_of(NO_TESTS), plain(output), ""))
    and not M.tests_failed(output)
end

---@param output string
---@return boolean
function M.has_build_summary(output)
  return shows(BUILD_PASSED, output)
end

---@param output string
---@return boolean
function M.has_test_summary(output)
  return shows(TESTS_PASSED, output)
end

---A build's summary does not speak for the tests that were to follow it.
---@param kind checks.Kind
---@param output string
---@param other_failed? boolean A check of the other kind is to blame for a failure in the same output.
---@return boolean
function M.passed(kind, output, other_failed)
  local has_tests = shows(TESTS_PASSED, output) and not (other_failed and kind == "check")
  if not (has_tests or (kind == "check" and shows(BUILD_PASSED, output))) then
    return false
  end
  local said = without_chatter(output)
  if other_failed then
    return not (shows(kind == "test" and TESTS_FAILED or BUILD_FAILED, said) or shows(CUT_SHORT, said))
  end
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
