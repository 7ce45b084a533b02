//! The stop gate through the real binary. Its policy is tested in Lua, beside the handlers.

mod common;

use common::{Scratch, assert_has, in_parallel, repository};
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

/// The cases are model-labelled.
#[test]
fn only_a_status_or_a_summary_that_proves_a_pass_opens_the_gate() {
    let scratch = Scratch::new();
    let cases = std::fs::read_to_string(repository("tests/fixtures/verification/commands.jsonl")).unwrap();
    for (number, line) in cases.lines().enumerate() {
        let case: Value = serde_json::from_str(line).unwrap();
        for (output, verifies) in
            [("", case["verifies"] == true), ("test result: ok. 3 passed; 0 failed", case["verifies"] != false)]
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
