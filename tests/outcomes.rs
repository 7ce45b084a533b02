//! How each check of a command line is judged to have come out, from what a host reports.

mod common;

use common::Scratch;
use serde_json::json;

const PROBE: &str = r#"local steps, found = require("lib.checks.call").steps(event), {}
    for at, step in ipairs(steps) do
      found[#found + 1] = step.kind and require("lib.checks.outcome").of(steps, at, event)
    end
    return table.concat(found, " ")"#;
const PYTEST_FAILED: &str = "FAILED test_a.py::test_a - assert 1 == 2\n1 failed, 2 passed in 0.1s";
const TYPE_ERROR: &str = "src/a.ts(1,7): error TS2322: Type 'string' is not assignable to type 'number'.";

fn project() -> Scratch {
    let project = Scratch::new();
    project.manifest(r#"{ name = "probe", on = "PostToolUse" }"#).handler("probe", PROBE);
    project
}

/// Each row is a command, its exit status, its output, and the outcomes of its checks.
fn assert_outcomes(rows: &[(&str, u8, &str, &str)]) {
    let mut wrong = Vec::new();
    let project = project();
    for &(command, code, output, expected) in rows {
        let (event, key, result) = match code {
            0 => ("PostToolUse", "tool_response", json!({ "stdout": output })),
            _ => ("PostToolUseFailure", "error", json!(format!("Exit code {code}\n{output}"))),
        };
        let fields = json!({ "tool_name": "Bash", "tool_input": { "command": command }, key: result });
        let reply = project.run(&project.payload(event, fields));
        if reply.context() != expected {
            wrong.push(format!("{command} with {output:?}: {} instead of {expected}", reply.0));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_monitor_only_starts_its_command() {
    let project = project();
    assert_eq!(project.run(&project.after("Monitor", json!({ "command": "./run_tests.sh" }))).context(), "unknown");
}

#[test]
fn a_failing_or_empty_summary_overrules_the_status() {
    assert_outcomes(&[
        ("pytest | tail; exit ${PIPESTATUS[0]}", 0, PYTEST_FAILED, "failed"),
        ("tsc | tail; exit ${PIPESTATUS[0]}", 0, TYPE_ERROR, "failed"),
        ("./run_tests.sh", 0, "Tests:       1 failed, 4 passed, 5 total", "failed"),
        ("go build ./... && go test ./... | head", 0, "--- FAIL: TestA (0.00s)\nFAIL", "passed failed"),
        ("npx jest --passWithNoTests", 0, "No tests found, exiting with code 0", "not-started"),
        ("pytest -k nothing", 5, "3 deselected in 0.01s", "not-started"),
        ("python -m unittest", 0, "Ran 0 tests in 0.000s\n\nOK", "not-started"),
        ("cargo test typo", 0, "test result: ok. 0 passed; 0 failed; 3 filtered out", "not-started"),
        ("go test -run Typo ./...", 0, "ok  \tapp\t0.002s [no tests to run]", "not-started"),
        ("go test ./...", 0, "?   \tapp\t[no test files]\nok  \tapp/cart\t0.002s", "passed"),
        ("cargo test", 0, "test result: ok. 2 passed; 0 failed\ntest result: ok. 0 passed; 0 failed", "passed"),
        ("cargo test | tail -2", 0, "\ntest result: ok. 0 passed; 0 failed", "passed"),
        ("pytest -s", 0, "FAILED to connect, trying again\n3 passed in 0.1s", "passed"),
        ("pytest && cat ci.log", 0, "3 passed in 0.1s\nFAILED test_old", "passed"),
        ("ruff check --fix", 0, "Found 2 errors (2 fixed, 0 remaining).", "passed"),
    ]);
}

#[test]
fn tests_and_a_linter_on_one_line_each_have_their_own_summary() {
    let (passed, clean) = ("3 passed in 0.1s", "All checks passed!");
    let mypy = "a.py:1: error: No\nFound 1 error in 1 file (checked 8 source files)";
    assert_outcomes(&[
        ("pytest | tail -5; mypy | tail -5", 0, &format!("{passed}\n{mypy}"), "passed failed"),
        ("pytest; mypy", 1, &format!("{passed}\n{mypy}"), "passed failed"),
        ("pytest; ruff check", 0, &format!("{passed}\n{clean}"), "passed passed"),
        ("ruff check; pytest", 1, &format!("{clean}\n{PYTEST_FAILED}"), "passed failed"),
        ("ruff check | tail; pytest | tail", 0, &format!("{clean}\n{PYTEST_FAILED}"), "passed failed"),
        ("mypy; pytest", 1, &format!("{mypy}\n{PYTEST_FAILED}"), "failed failed"),
        ("mypy; pytest", 0, passed, "unknown passed"),
        ("pytest; ruff check", 0, clean, "unknown passed"),
        ("pytest a; pytest b", 0, passed, "unknown passed"),
    ]);
}

#[test]
fn a_log_speaks_only_for_the_check_that_wrote_it() {
    const PASSED: &str = "3 passed in 0.1s";
    assert_outcomes(&[
        ("pytest > new.log; cat old.log", 0, PASSED, "unknown"),
        ("cat new.log; pytest &> new.log; true", 0, PASSED, "unknown"),
        ("pytest 2>&1 | tail -3 >/dev/null; tail old.log", 0, PASSED, "unknown"),
        ("pytest > new.log; cat old.log", 0, PYTEST_FAILED, "unknown"),
        ("pytest > new.log && cat old.log", 0, PYTEST_FAILED, "passed"),
        ("pytest > new.log 2>&1; tail -3 ./new.log", 0, PASSED, "passed"),
        ("pytest > new.log 2>&1; cat a.txt new.log", 0, PYTEST_FAILED, "failed"),
        ("log=$(mktemp); pytest > $log; cat $log", 0, PASSED, "passed"),
        ("pytest 2>&1 | tee new.log >/dev/null; cat new.log", 0, PASSED, "passed"),
        ("pytest 2>&1 | tail -3; cat a.txt", 0, PASSED, "passed"),
        ("npx jest > new.log; echo done", 0, "Tests:       4 passed, 4 total\ndone", "passed"),
    ]);
}

#[test]
fn silence_and_a_printed_status_count() {
    assert_outcomes(&[
        ("npx tsc --noEmit 2>&1 | tail -5", 0, "", "passed"),
        ("go vet ./... 2>&1 | head -20; echo done", 0, "done", "passed"),
        ("npm run lint | tail", 0, "\n> app@1.0.0 lint\n> eslint .\n", "passed"),
        ("npx tsc --noEmit | tail -5", 0, TYPE_ERROR, "failed"),
        ("npx tsc --noEmit | grep cart | tail", 0, "", "unknown"),
        ("go vet ./... 2>/dev/null | tail", 0, "", "unknown"),
        ("timeout 5 tsc | tail", 0, "", "unknown"),
        ("go test ./... | tail", 0, "", "unknown"),
        ("npm run lint; echo \"exit: $?\"", 0, "exit: 0", "passed"),
        ("npm run lint; echo \"exit: $?\"", 0, "exit: 1", "failed"),
        ("npm run lint; echo \"exit: $?\"", 0, "", "unknown"),
        ("npm run lint | tail; echo \"exit: $?\"", 0, "bad\nexit: 0", "unknown"),
        ("make test | tail; echo rc=${PIPESTATUS[0]}", 0, "rc=0", "passed"),
        ("make lint; echo $?; make test > log; echo $?", 0, "0\n2", "passed failed"),
        ("make test; rc=$?; echo \"rc=$rc\"", 0, "rc=0", "passed"),
        ("pnpm tsc --noEmit | head; echo \"exit: $?\"", 0, "exit: 0", "passed"),
        ("cargo clippy -q 2>&1 | tail", 0, "", "passed"),
        ("make lint || true; echo $?", 0, "0", "unknown"),
        ("make lint && echo fine || echo broken", 0, "fine", "passed"),
        ("make lint && echo fine || echo broken", 0, "broken", "unknown"),
        ("pytest; git status", 0, "3 passed in 0.1s\nOn branch main", "passed"),
        ("npx biome check --write 2>&1 | tail -5", 0, "Checked 9 files in 4ms. Fixed 1 file.", "passed"),
        ("npx biome check | tail -5", 0, "Checked 9 files in 4ms. Fixed 1 file.\nFound 2 errors.", "failed"),
        ("bun test 2>&1 | tail -3", 0, " 0 fail\n 8 expect() calls\nRan 3 tests across 1 file. [9ms]", "passed"),
    ]);
}

#[test]
fn a_check_that_could_not_start_or_was_stopped_did_not_fail() {
    assert_outcomes(&[
        ("pytest", 127, "", "not-started"),
        ("pytest 2>&1 | tail", 0, "bash: pytest: command not found", "not-started"),
        ("python3 -m mypy .", 1, "/usr/bin/python3: No module named mypy", "not-started"),
        ("npm run lint", 1, "npm error Missing script: \"lint\"", "not-started"),
        ("make test", 2, "make: *** No rule to make target 'test'.  Stop.", "not-started"),
        ("cd api && pytest", 1, "bash: cd: api: No such file or directory", "not-started"),
        ("timeout 5 pytest", 124, "", "unknown"),
        ("make", 2, "make: *** No rule to make target 'a.c', needed by 'a.o'.  Stop.", "failed"),
        ("pytest", 1, "sh: 1: convert: not found\n1 failed in 0.1s", "failed"),
    ]);
}

#[test]
fn a_chain_that_failed_blames_only_what_must_have_failed() {
    assert_outcomes(&[
        ("cd api && make test", 2, "", "failed"),
        ("bash -c 'uv run pytest'", 1, "", "failed"),
        ("make lint && make test", 2, "", "unknown unknown"),
        ("npm ci && npm test", 1, "the lock file is out of date", "unknown"),
        ("npm ci && npm test", 1, "npm error code EUSAGE", "not-started"),
        ("ruff check && pytest", 1, PYTEST_FAILED, "passed failed"),
        ("npx tsc && npm test", 2, TYPE_ERROR, "failed unknown"),
        ("npx eslint . && npx tsc", 2, TYPE_ERROR, "passed failed"),
        ("make lint && make check", 2, "make: *** [Makefile:2: lint] Error 1", "failed unknown"),
        ("pytest && git commit -m x", 1, "3 passed in 0.1s\nnothing to commit", "passed"),
        ("pytest && git commit -m x", 1, PYTEST_FAILED, "failed"),
        ("pytest | tail; ls missing", 2, PYTEST_FAILED, "failed"),
    ]);
}
