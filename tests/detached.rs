//! Slow checkers and `async` handlers, with real detached processes. A file holds each one up, so no test is timed.
#![cfg(unix)]

mod common;

use std::{fs, io::Write, os::unix::fs::PermissionsExt, thread, time::Duration};

use common::{Reply, Scratch, assert_has, start};
use serde_json::json;

/// It finds an error in each file that held `bad` when it began, and ends once there is a `go.log`.
const TSC: &str = r#"#!/bin/sh
found=$(grep -l bad *.ts | sed 's/$/(1,1): error TS2304: bad/')
echo $$ >> runs.log
until [ -e go.log ]; do sleep 0.02; done
echo "$found"; [ -z "$found" ]
"#;
const ASKS: &str = r#"local errors = require("lib.build.standing")(event)
return { notify = require("mewkit").json.encode(errors) }"#;

fn project(entries: &str) -> Scratch {
    let mut scratch = Scratch::new();
    scratch.set("MEOWKIT_PRECOMPLETION", "off").set("MEOWKIT_LOOP_DETECT", "off");
    scratch.write("tsconfig.json", "{}").write(".gitignore", "node_modules\n*.log\n").write("runs.log", "");
    scratch.write("node_modules/.bin/tsc", TSC).manifest(entries);
    fs::set_permissions(scratch.path("node_modules/.bin/tsc"), fs::Permissions::from_mode(0o755)).unwrap();
    scratch
}

fn impatient() -> Scratch {
    project(r#"{ name = "build-verify", options = { wait = 0 } }"#)
}

fn write(scratch: &Scratch, path: &str, content: &str) -> Reply {
    scratch.write(path, content);
    scratch.run(&scratch.after("Write", json!({ "file_path": path, "content": content })))
}

fn read(scratch: &Scratch) -> Reply {
    scratch.run(&scratch.after("Read", json!({ "file_path": "tsconfig.json" })))
}

fn stop(scratch: &Scratch) -> Reply {
    scratch.run(&scratch.payload("Stop", json!({})))
}

fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let after_a_pause = |_| {
        thread::sleep(Duration::from_millis(20));
        look()
    };
    (0..1500).find_map(after_a_pause).expect("it never happened")
}

fn next_reply(scratch: &Scratch) -> Reply {
    eventually(|| Some(read(scratch)).filter(|reply| !reply.is_silent()))
}

fn first_run(scratch: &Scratch) -> String {
    eventually(|| scratch.read("runs.log").lines().next().map(str::to_owned))
}

#[test]
fn a_slow_checkers_error_comes_with_a_later_event() {
    let scratch = project("");
    assert!(write(&scratch, "a.ts", "bad").is_silent());
    assert!(read(&scratch).is_silent());
    scratch.write("go.log", "");
    assert_has(next_reply(&scratch).context(), &["tsc: 1 error\na.ts:1:1"]);
    assert!(stop(&scratch).is_silent());
}

#[test]
fn edits_share_one_run_and_a_stop_hears_only_of_the_last_content() {
    let scratch = impatient();
    write(&scratch, "a.ts", "bad");
    first_run(&scratch);
    for (path, content) in [("a.ts", "good"), ("b.ts", "bad"), ("c.ts", "one"), ("c.ts", "two")] {
        assert!(write(&scratch, path, content).is_silent());
    }
    assert_eq!(scratch.read("runs.log").lines().count(), 1);
    scratch.write("go.log", "");
    assert_has(stop(&scratch).block(), &["tsc: 1 error\nb.ts:1:1"]);
    assert_eq!(scratch.read("runs.log").lines().count(), 2);
}

#[test]
fn two_sessions_take_turns_and_each_hears() {
    let scratch = impatient();
    write(&scratch, "a.ts", "bad");
    first_run(&scratch);
    let as_other = |mut payload: serde_json::Value| {
        payload["session_id"] = "other".into();
        scratch.run(&payload)
    };
    scratch.write("b.ts", "bad");
    as_other(scratch.after("Write", json!({ "file_path": "b.ts", "content": "bad" })));
    assert_eq!(scratch.read("runs.log").lines().count(), 1);
    scratch.write("go.log", "");
    assert_has(stop(&scratch).block(), &["a.ts:1:1"]);
    assert_has(as_other(scratch.payload("Stop", json!({}))).block(), &["b.ts:1:1"]);
}

#[test]
fn a_checker_ends_at_its_deadline_though_the_hook_was_killed() {
    let mut scratch = project(r#"{ name = "build-verify", options = { wait = 30 } }"#);
    scratch.set("MEOWKIT_BUILD_VERIFY_TIMEOUT", "2").write("a.ts", "bad");
    let mut hook = start(&mut scratch.command(&["run", "PostToolUse"]));
    let payload = scratch.after("Write", json!({ "file_path": "a.ts", "content": "bad" }));
    hook.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
    let checker = first_run(&scratch);
    hook.kill().unwrap();
    hook.wait().unwrap();
    let is_alive = || scratch.program("sh").args(["-c", "kill -0 $0", &checker]).output().unwrap().status.success();
    eventually(|| (!is_alive()).then_some(()));
    scratch.write("go.log", "");
    assert_has(write(&scratch, "a.ts", "bad too").context(), &["a.ts:1:1"]);
}

#[test]
fn a_worktrees_cache_is_its_own_and_does_not_keep_it_from_going() {
    let scratch = project(r#"{ name = "build-verify", options = { wait = 30 } }"#);
    scratch.write("node_modules/.bin/tsc", "#!/bin/sh\nfor last; do :; done; mkdir -p \"$last\"");
    scratch.write("a.ts", "").commit_all().git(&["worktree", "add", "-q", "fix"]);
    assert!(write(&scratch, "fix/a.ts", "").is_silent());
    assert_eq!(fs::read_dir(scratch.path("fix/.meowkit/cache/checkers")).unwrap().count(), 2);
    scratch.git(&["worktree", "remove", "fix"]);
    assert!(!scratch.path(".meowkit/cache/checkers").exists());
}

#[test]
fn what_stands_is_waited_for_and_checked_again() {
    let scratch = project(
        r#"{ name = "build-verify", options = { wait = 0 } },
        { name = "asks", on = "Notification", permissions = { exec = true } }"#,
    );
    scratch.handler("asks", ASKS).write("old.ts", "bad");
    let standing = || scratch.run(&scratch.payload("Notification", json!({}))).notice().to_owned();
    write(&scratch, "a.ts", "bad");
    scratch.write("go.log", "");
    for _ in 0..2 {
        let told = standing();
        assert_has(&told, &[r#""path":"a.ts""#, r#""checker":"tsc""#, "TS2304"]);
        assert!(!told.contains("old.ts"), "{told}");
    }
    scratch.write("a.ts", "mended with no event");
    assert_eq!(standing(), "[]");
}

#[test]
fn an_async_handler_sees_the_edit_as_it_was_and_speaks_later() {
    let scratch = project(
        r#"{ name = "review", on = "PostToolUse", tools = "Write", async = true, permissions = { exec = true } }"#,
    );
    scratch.handler(
        "review",
        r#"require("mewkit").process.run({ "sh", "-c", "until [ -e go.log ]; do sleep 0.02; done" }, { timeout = 60 })
        return { context = "saw " .. event.edits[1].content, notify = "reviewed" }"#,
    );
    assert!(write(&scratch, "a.txt", "one").is_silent());
    assert!(write(&scratch, "a.txt", "two").is_silent());
    scratch.write("go.log", "");
    let first = next_reply(&scratch);
    assert_has(first.notice(), &["reviewed"]);
    assert!(first.context().starts_with("saw one"));
    if !first.context().contains("saw two") {
        assert_eq!(next_reply(&scratch).context(), "saw two");
    }
    assert!(read(&scratch).is_silent());
    assert_has(&scratch.mewkit(&["log", "--json"]).ok(), &["review"]);
}

#[test]
fn an_async_handler_decides_nothing_and_its_failures_are_told() {
    for (body, cause) in [(r#"return { block = "no" }"#, "decides nothing"), ("while true do end", "timed out")] {
        let scratch = project(r#"{ name = "late", on = "PreToolUse", async = true, timeout = 0.2 }"#);
        scratch.handler("late", body);
        assert!(scratch.run(&scratch.before("Bash", json!({ "command": "ls" }))).is_silent());
        let reply = next_reply(&scratch);
        assert_has(reply.notice(), &["handler late failed", cause]);
        assert_eq!(reply.block(), "");
    }
}
