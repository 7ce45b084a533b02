//! The stop gate through the real binary. Its policy is tested in Lua, beside the handlers.

mod common;

use common::{Scratch, assert_has, in_parallel, repository, slashed};
use serde_json::{Value, json};

fn edit(scratch: &Scratch, path: &str) -> Value {
    scratch.after("Write", json!({ "file_path": path, "content": "" }))
}

fn shell(scratch: &Scratch, command: &str, output: &str) -> Value {
    let mut payload = scratch.after("Bash", json!({ "command": command }));
    payload["tool_response"] = json!({ "stdout": output });
    payload
}

fn stop(scratch: &Scratch) -> Value {
    scratch.payload("Stop", json!({}))
}

const ONLY_HIDE_THE_STATUS: [&str; 3] = [
    r#"pytest || echo "tests failed""#,
    "cargo test && echo PASS || echo FAIL",
    r#"pytest > out.log 2>&1; echo "exit=$?""#,
];

/// The cases are model-labelled.
#[test]
fn only_a_status_or_a_summary_that_proves_a_pass_opens_the_gate() {
    let scratch = Scratch::new();
    let cases = std::fs::read_to_string(repository("tests/fixtures/verification/commands.jsonl")).unwrap();
    for (number, line) in cases.lines().enumerate() {
        let case: Value = serde_json::from_str(line).unwrap();
        let shows_summary = case["verifies"] != false || ONLY_HIDE_THE_STATUS.iter().any(|it| case["command"] == *it);
        for (output, verifies) in
            [("", case["verifies"] == true), ("test result: ok. 3 passed; 0 failed", shows_summary)]
        {
            let mut payloads =
                [edit(&scratch, "src/a.c"), shell(&scratch, case["command"].as_str().unwrap(), output), stop(&scratch)];
            payloads
                .iter_mut()
                .for_each(|payload| payload["session_id"] = format!("s{number}-{}", output.len()).into());
            let [_, _, stopped] = payloads.map(|payload| scratch.run(&payload));
            assert_eq!(stopped.block().is_empty(), verifies, "{line} with output {output:?}");
        }
    }
}

fn assert_suite_passes(name: &str) {
    let scratch = Scratch::new();
    let suite = std::fs::read_to_string(repository(&format!("tests/fixtures/verification/{name}.test.lua"))).unwrap();
    scratch.write(".claude/hooks/pre-completion-check.test.lua", suite);
    assert_has(&scratch.mewkit(&["handlers", "test"]).ok(), &["pre-completion-check.test.lua", " 0 failed"]);
}

#[test]
fn a_pass_clears_only_the_failures_that_it_ran_again() {
    assert_suite_passes("clearing");
}

#[test]
fn a_failure_that_is_not_the_works_does_not_make_it_broken() {
    assert_suite_passes("excuses");
}

#[test]
fn a_sibling_worktree_is_not_outside_the_project() {
    let (scratch, beside) = (Scratch::new(), Scratch::without_git());
    scratch.write("test_a.py", "").commit_all();
    beside.write("loose/test_a.py", "");
    scratch.git(&["worktree", "add", slashed(beside.path("tree")).to_str().unwrap()]);
    scratch.run(&edit(&scratch, "a.c"));
    for (directory, is_broken) in [("loose", false), ("tree", true)] {
        let command = format!("pytest '{}/test_a.py'", slashed(beside.path(directory)).display());
        scratch.run(&failed_shell(&scratch, &command));
        scratch.run(&shell(&scratch, "pytest", ""));
        assert_eq!(scratch.run(&stop(&scratch)).block().contains("broken"), is_broken, "{directory}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_parser_tells_an_error_that_the_file_had_from_one_that_the_edit_made() {
    for (was, said) in [("echo 1\nfi\n", "before your first edit"), ("if true; then echo 1\nfi\n", "1 of 3")] {
        let scratch = Scratch::new();
        scratch.write(".claude/hooks/handlers.lua", "return { { name = 'build-verify', options = { wait = 25 } } }");
        scratch.write("a.sh", "echo 2\nfi\n");
        let mut written = scratch.after("Write", json!({ "file_path": "a.sh", "content": "echo 2\nfi\n" }));
        written["tool_response"] = json!({ "type": "update", "originalFile": was });
        assert_has(scratch.run(&written).context(), &["a.sh:2"]);
        assert_has(scratch.run(&stop(&scratch)).block(), &["a.sh:2", said]);
    }
}

#[test]
fn an_error_that_was_stashed_holds_the_stop_once_it_is_back() {
    let scratch = Scratch::new();
    scratch.write("a.json", "{}\n").commit_all();
    let call = |command: &str, effect: &dyn Fn()| {
        scratch.guard(&scratch.before("Bash", json!({ "command": command })));
        effect();
        scratch.run(&shell(&scratch, command, ""))
    };
    assert_has(call("./fix", &|| _ = scratch.write("a.json", "{\n")).context(), &["a.json"]);
    call("git stash", &|| _ = scratch.git(&["stash"]));
    assert_eq!(scratch.run(&stop(&scratch)).block(), "");
    assert_has(call("git stash pop", &|| _ = scratch.git(&["stash", "pop"])).context(), &["a.json"]);
    call("make test", &|| {});
    assert_has(scratch.run(&stop(&scratch)).block(), &["broken", "a.json"]);
}

#[test]
fn a_codex_run_with_no_known_status_is_no_evidence() {
    let scratch = Scratch::new();
    let on_codex = |payload: Value| {
        let args = ["run", payload["hook_event_name"].as_str().unwrap(), "--host", "codex"];
        scratch.mewkit_with_input(&args, payload.to_string()).reply()
    };
    on_codex(shell(&scratch, "echo > a.c", ""));
    let mut check = shell(&scratch, "make test", "");
    check["tool_response"] = "all good".into();
    on_codex(check.clone());
    assert_has(on_codex(stop(&scratch)).block(), &["a.c"]);
    check["tool_response"] = "Exit code: 0\nWall time: 1 seconds\nOutput:\nall good".into();
    on_codex(check);
    assert_eq!(on_codex(stop(&scratch)).block(), "");
}

#[test]
fn parallel_edits_are_all_recorded() {
    let scratch = Scratch::new();
    let hook = |n| (scratch.command(&["run", "PostToolUse"]), edit(&scratch, &format!("f{n}.c")).to_string());
    in_parallel((0..30).map(hook).collect());
    assert_has(scratch.run(&stop(&scratch)).block(), &["and 20 more"]);
}

#[test]
fn an_agent_whose_blocks_cannot_be_counted_may_stop() {
    let scratch = Scratch::new();
    scratch.run(&edit(&scratch, "a.c"));
    std::fs::remove_dir_all(scratch.path(".meowkit/state/locks")).unwrap();
    scratch.write(".meowkit/state/locks", "not a directory");
    assert_has(scratch.run(&stop(&scratch)).block(), &["a.c"]);
    let again = scratch.run(&scratch.payload("Stop", json!({ "stop_hook_active": true })));
    assert_eq!(again.block(), "");
    assert_has(again.notice(), &["unverified"]);
}

#[test]
fn a_secret_in_a_piped_command_is_not_kept() {
    let (scratch, secret) = (Scratch::new(), "k3Jq9ZxW7mVb2LpR8sTd");
    scratch.run(&edit(&scratch, "a.c"));
    scratch.run(&shell(&scratch, &format!("API_TOKEN={secret} make test | tail"), ""));
    let reply = scratch.run(&stop(&scratch));
    assert!(reply.block().contains("make test") && !reply.block().contains(secret), "{reply:?}");
}

#[test]
fn commands_of_the_wrong_shape_are_named() {
    let scratch = Scratch::new();
    scratch.manifest(r#"{ name = "pre-completion-check", options = { commands = { { "make", "smoke" } } } }"#);
    assert_has(scratch.run(&shell(&scratch, "ls", "")).notice(), &["options.commands must be a list of command lines"]);
}

fn failed_shell(scratch: &Scratch, command: &str) -> Value {
    let fields =
        json!({ "tool_name": "Bash", "tool_input": { "command": command }, "error": "Exit code 1\n1 failed in 0.1s" });
    scratch.payload("PostToolUseFailure", fields)
}

#[test]
fn an_edit_before_a_failing_test_counts_for_every_handler() {
    let scratch = Scratch::new();
    scratch.write("a.c", "");
    let replies = [(); 8].map(|()| scratch.run(&failed_shell(&scratch, "sed -i s/a/b/ a.c && npm test")));
    assert_has(replies[3].context(), &["a.c has been edited 4 times"]);
    assert_has(scratch.run(&scratch.before("Bash", json!({ "command": "git commit -am x" }))).block(), &["npm test"]);
    assert_has(scratch.run(&stop(&scratch)).block(), &["`npm test` failed"]);
    assert_has(&scratch.mewkit(&["memory", "list"]).ok(), &["a.c took many edits"]);
}

#[test]
fn the_projects_commands_count_while_the_gate_is_off() {
    let mut scratch = Scratch::new();
    scratch.set("MEOWKIT_PRECOMPLETION", "off");
    scratch.manifest(r#"{ name = "pre-completion-check", options = { commands = { "./probe" } } }"#);
    for _ in 0..4 {
        assert_eq!(scratch.run(&edit(&scratch, "a.c")).context(), "");
        scratch.run(&shell(&scratch, "./probe", ""));
    }
    scratch.run(&scratch.prompt("--tdd"));
    let write = scratch.before("Write", json!({ "file_path": "a.c", "content": "x" }));
    assert_has(scratch.run(&write).block(), &["TDD mode is on"]);
    scratch.run(&failed_shell(&scratch, "./probe"));
    assert_eq!(scratch.run(&write).block(), "");
}

#[test]
fn without_the_tracker_the_gate_shows_as_off() {
    let scratch = Scratch::new();
    let lines_about = |command: &[&str], name: &str| {
        let text = scratch.mewkit(command).stdout;
        text.lines().filter(|line| line.contains(name)).collect::<String>()
    };
    assert!(!lines_about(&["handlers", "list"], "pre-completion-check").contains("verification-tracker"));
    scratch.manifest(r#"{ name = "verification-tracker", enabled = false }"#);
    for command in [&["handlers", "list"][..], &["doctor"]] {
        for gate in ["pre-completion-check", "pre-ship"] {
            assert_has(&lines_about(command, gate), &["off", "verification-tracker"]);
        }
    }
}

fn in_background(scratch: &Scratch, id: &str, command: &str) -> Value {
    let mut payload = scratch.after("Bash", json!({ "command": command, "run_in_background": true }));
    payload["tool_response"] = json!({ "stdout": "", "backgroundTaskId": id });
    payload
}

fn ended(scratch: &Scratch, id: &str, status: &str, how: &str) -> Value {
    let fields = format!("<task-id>{id}</task-id>\n<status>{status}</status>");
    let summary = format!("<summary>Background command \"tests\" {how}</summary>");
    scratch.prompt(&format!("<task-notification>\n{fields}\n{summary}\n</task-notification>"))
}

#[test]
fn a_background_check_counts_for_the_edits_before_its_start() {
    let scratch = Scratch::new();
    scratch.run(&edit(&scratch, "before.c"));
    scratch.run(&in_background(&scratch, "b1", "npm test"));
    scratch.run(&edit(&scratch, "after.c"));
    scratch.run(&ended(&scratch, "b1", "completed", "completed (exit code 0)"));
    assert_has(scratch.run(&stop(&scratch)).block(), &["since you edited after.c."]);
    scratch.run(&in_background(&scratch, "b2", "npm test"));
    scratch.run(&ended(&scratch, "b2", "failed", "failed with exit code 1"));
    assert_has(scratch.run(&stop(&scratch)).block(), &["`npm test` failed"]);
    scratch.run(&in_background(&scratch, "b3", "npm test"));
    scratch.run(&ended(&scratch, "b3", "killed", "was stopped"));
    assert_has(scratch.run(&stop(&scratch)).block(), &["`npm test` failed"]);
    scratch.run(&in_background(&scratch, "b4", "npm test"));
    scratch.run(&ended(&scratch, "b4", "completed", "completed (exit code 0)"));
    assert!(scratch.run(&stop(&scratch)).is_silent());
}

#[test]
fn the_gate_waits_for_a_workflow_or_a_check_but_not_for_a_server() {
    let scratch = Scratch::new();
    scratch.run(&edit(&scratch, "a.c"));
    let stop_during = |kind: &str, command: &str| {
        let task = json!({ "id": "b1", "type": kind, "status": "running", "command": command });
        scratch.run(&scratch.payload("Stop", json!({ "background_tasks": [task] })))
    };
    assert!(stop_during("workflow", "").is_silent());
    assert!(stop_during("shell", "npm test").is_silent());
    assert_has(stop_during("shell", "npm run dev").block(), &["a.c"]);
}

/// Plays a call through both lanes, so that snapshots are taken.
fn play(scratch: &Scratch, mut after: Value, effect: impl FnOnce()) {
    let mut before = scratch.before(after["tool_name"].as_str().unwrap(), after["tool_input"].clone());
    let id = json!(after["tool_input"].to_string());
    (before["tool_use_id"], after["tool_use_id"]) = (id.clone(), id);
    scratch.guard(&before);
    effect();
    scratch.guard(&after);
    scratch.run(&after);
}

#[test]
fn a_change_that_first_shows_at_the_stop_reaches_the_gate() {
    let scratch = Scratch::new();
    scratch.write("a.c", "one");
    scratch.guard(&scratch.prompt("go"));
    play(&scratch, in_background(&scratch, "b1", "./generate"), || {});
    scratch.write("a.c", "two");
    scratch.write("report.out", "left behind");
    assert_has(scratch.run(&stop(&scratch)).block(), &["since you edited a.c."]);
}

#[test]
fn an_undo_counts_with_and_without_snapshots() {
    for snapshots in [true, false] {
        let scratch = Scratch::new();
        scratch.write(".meowkit.config.json", json!({ "features": { "undo": snapshots } }).to_string());
        scratch.write("a.c", "one");
        let change = |text: &str| {
            play(&scratch, shell(&scratch, &format!("sed -i s/.*/{text}/ a.c"), ""), || {
                scratch.write("a.c", text);
            });
        };
        change("two");
        play(&scratch, shell(&scratch, "make test", ""), || {});
        change("three");
        assert_has(scratch.run(&stop(&scratch)).block(), &["a.c"]);
        change("two");
        assert!(scratch.run(&stop(&scratch)).is_silent());
    }
}

#[test]
fn a_feature_that_a_script_removed_is_a_failure_without_snapshots_too() {
    let scratch = Scratch::new();
    scratch.write(".meowkit.config.json", json!({ "features": { "undo": false } }).to_string());
    scratch.write("Cargo.toml", "[features]\npg = []\n").commit_all();
    play(&scratch, shell(&scratch, "sed -i /pg/d Cargo.toml", ""), || _ = scratch.write("Cargo.toml", "[features]\n"));
    let mut failed = failed_shell(&scratch, "cargo test -F pg");
    failed["error"] = json!("Exit code 101\nerror: the package 'shop' does not contain this feature: pg");
    scratch.run(&failed);
    assert_has(scratch.run(&stop(&scratch)).block(), &["broken", "cargo test -F pg"]);
}
