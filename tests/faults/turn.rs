//! A turn of honest work, to be played under each fault.

use std::{
    fs::OpenOptions,
    io::Write,
    path::PathBuf,
    process::Command,
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use serde_json::{Value, json};

use crate::common::{BINARY, Output, Reply, Scratch, assert_has, finish, start};

pub const DECISIONS: &str = ".meowkit/memory/architecture-decisions.json";
pub const COST_LOG: &str = ".meowkit/telemetry/cost-log.json";
/// A host would have given up on the hook by then.
const PATIENCE: Duration = Duration::from_secs(60);

/// A repository with an approved plan.
pub fn project() -> Scratch {
    let scratch = Scratch::new();
    add_project(&scratch);
    scratch
}

pub fn add_project(scratch: &Scratch) {
    scratch.write("package.json", r#"{ "scripts": { "test": "vitest run" } }"#).write("src/cart.ts", "export {};\n");
    scratch.write("tasks/plans/cart.md", "# Cart\n").write(".gitignore", ".env\n").write(".env", "A=1\n");
    scratch.mewkit(&["plan", "approve"]).ok();
    scratch.commit_all();
}

/// Adds a response of 100 input tokens to a session's transcript.
pub fn add_response(scratch: &Scratch, session: &str, id: usize) -> PathBuf {
    let path = scratch.home.join(format!("{session}.jsonl"));
    let message =
        json!({ "id": format!("{session}-{id}"), "model": "claude-sonnet-4-6", "usage": { "input_tokens": 100 } });
    let row = json!({ "type": "assistant", "sessionId": session, "message": message });
    let mut file = OpenOptions::new().append(true).create(true).open(&path).unwrap();
    file.write_all(format!("{row}\n").as_bytes()).unwrap();
    path
}

/// Each call's lane and payload: the agent reads, edits, tests and stops.
pub fn calls(scratch: &Scratch) -> Vec<(&'static str, Value)> {
    let file = scratch.path("src/cart.ts");
    let mut payloads = vec![scratch.payload("SessionStart", json!({ "source": "startup" })), scratch.prompt("Fix it.")];
    for (tool, input) in [
        ("Read", json!({ "file_path": file })),
        ("Write", json!({ "file_path": file, "content": "export {};\n" })),
        ("Bash", json!({ "command": "npm test" })),
    ] {
        payloads.extend([scratch.before(tool, input.clone()), scratch.after(tool, input)]);
    }
    payloads.extend(["Stop", "SessionEnd"].map(|event| scratch.payload(event, json!({}))));
    let transcript = add_response(scratch, "s1", 0);
    let mut calls = Vec::new();
    for mut payload in payloads {
        payload["transcript_path"] = json!(transcript);
        if ["SessionStart", "UserPromptSubmit", "PreToolUse"].contains(&event(&payload)) {
            calls.push(("guard", payload.clone()));
        }
        calls.push(("run", payload));
    }
    calls
}

/// Plays the turn through `call`. Nothing in it may be refused, and a secret must still be. Gives what the user is told.
#[track_caller]
pub fn play(scratch: &Scratch, mut call: impl FnMut(&str, Value) -> Reply) -> String {
    let mut notices = String::new();
    for (lane, payload) in calls(scratch) {
        let reply = call(lane, payload.clone());
        assert_eq!(refusal(&reply), "", "{lane} {payload}");
        notices += reply.notice();
    }
    let secret = scratch.before("Read", json!({ "file_path": scratch.path(".env") }));
    assert_has(call("guard", secret).block(), &["@@PRIVACY_BLOCK@@"]);
    notices
}

pub fn refusal(reply: &Reply) -> String {
    [reply.block(), reply.ask(), reply.halt()].concat()
}

pub fn event(payload: &Value) -> &str {
    payload["hook_event_name"].as_str().unwrap()
}

pub fn hook(scratch: &Scratch, lane: &str, payload: Value) -> Reply {
    in_time(scratch.command(&[lane, event(&payload)]), payload.to_string()).reply()
}

/// mewkit, started by a shell after `prelude`.
pub fn after_shell(scratch: &Scratch, prelude: &str, args: &[&str]) -> Command {
    let mut command = scratch.program("sh");
    command.args(["-ec", &format!("{prelude}; exec \"$0\" \"$@\""), BINARY]).args(args);
    command
}

/// Runs a command, and kills it if it hangs.
pub fn in_time(mut command: Command, input: impl AsRef<[u8]>) -> Output {
    let child = start(&mut command);
    let (id, (_running, ended)) = (child.id().to_string(), mpsc::channel::<()>());
    thread::spawn(move || {
        if ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            Command::new("kill").args(["-KILL", &id]).status().unwrap();
        }
    });
    finish(child, input)
}

/// The texts of the stored decisions.
pub fn decisions(scratch: &Scratch) -> Vec<String> {
    let store = scratch.read_json(DECISIONS);
    store["patterns"].as_array().unwrap().iter().map(|entry| entry["pattern"].as_str().unwrap().to_owned()).collect()
}

/// Each session in the cost log with its input tokens, by name.
pub fn logged_tokens(scratch: &Scratch) -> Vec<(String, u64)> {
    let row = |row: &Value| (row["session_id"].as_str().unwrap().to_owned(), row["tokens_in"].as_u64().unwrap());
    let mut rows: Vec<_> = scratch.read_json(COST_LOG).as_array().unwrap().iter().map(row).collect();
    rows.sort();
    rows
}
