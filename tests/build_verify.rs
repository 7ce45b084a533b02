//! build-verify with real child processes. Its policy is tested in Lua, and real tools in tests/hosts.
#![cfg(unix)]

mod common;

use std::{fs, os::unix::fs::PermissionsExt, thread, time::Duration};

use common::{Reply, Scratch, assert_has};
use serde_json::json;

/// A TypeScript project whose own `tsc` is this shell script.
fn with_tsc(script: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("tsconfig.json", "{}").write(".gitignore", "node_modules\n");
    scratch.write("node_modules/.bin/tsc", format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(scratch.path("node_modules/.bin/tsc"), fs::Permissions::from_mode(0o755)).unwrap();
    scratch
}

fn write(scratch: &Scratch, path: &str, content: &str) -> Reply {
    scratch.write(path, content);
    scratch.run(&scratch.after("Write", json!({ "file_path": path, "content": content })))
}

#[test]
fn a_checker_never_runs_twice_at_once() {
    let scratch = with_tsc("echo run >> runs.log; until [ -e done.log ]; do sleep 0.05; done");
    thread::scope(|scope| {
        let first = scope.spawn(|| write(&scratch, "a.ts", ""));
        while !scratch.path("runs.log").exists() && !first.is_finished() {
            thread::sleep(Duration::from_millis(10));
        }
        let second = write(&scratch, "b.ts", "");
        scratch.write("done.log", "");
        assert_has(second.context(), &["b.ts was not checked", "already running"]);
        assert!(first.join().unwrap().is_silent());
    });
    assert_eq!(scratch.read("runs.log"), "run\n");
}

#[test]
fn a_grandchild_that_holds_the_output_cannot_hold_the_hook() {
    let mut scratch = with_tsc("sleep 600 & wait");
    scratch.set("MEOWKIT_BUILD_VERIFY_TIMEOUT", "0.5");
    assert_has(write(&scratch, "a.ts", "").context(), &["not checked", "timed out after 0.5 s"]);
}

#[test]
fn a_project_without_git_is_cached_too() {
    let scratch = with_tsc("echo run >> runs.log");
    fs::remove_dir_all(scratch.path(".git")).unwrap();
    scratch.write("runs.log", "");
    write(&scratch, "a.ts", "");
    write(&scratch, "a.ts", "");
    assert_eq!(scratch.read("runs.log"), "run\n");
    scratch.write("src/b.ts", "");
    write(&scratch, "a.ts", "");
    assert_eq!(scratch.read("runs.log"), "run\nrun\n");
}

#[test]
fn a_bad_row_is_named_with_its_cause() {
    let scratch = Scratch::new();
    for (row, cause) in [
        (r#"{ files = "*.c", args = { "cc" } }"#, "unknown key `args`"),
        (r#"{ files = "*.c", argv = "cc -c" }"#, "list of texts for `argv`"),
        (r#"{ files = "*.c" }"#, "needs `files` and `argv`"),
    ] {
        scratch.manifest(&format!(r#"{{ name = "build-verify", options = {{ checkers = {{ cc = {row} }} }} }}"#));
        assert_has(write(&scratch, "a.c", "").notice(), &["options.checkers.cc", cause]);
    }
}

#[test]
fn everyday_calls_load_no_table_of_runners_or_checkers() {
    let scratch = Scratch::new();
    for handler in ["verification-tracker", "build-verify"] {
        scratch.mewkit(&["handlers", "eject", handler]).ok();
    }
    for table in ["proof/runners", "build/checkers"] {
        scratch.write(&format!(".claude/hooks/lib/{table}.lua"), "error('loaded')");
    }
    let shell = |command| scratch.run(&scratch.after("Bash", json!({ "command": command })));
    assert!(shell("ls -l && git status | head").is_silent());
    assert!(write(&scratch, "a.css", "").is_silent());
    assert_has(shell("make").notice(), &["loaded"]);
    assert_has(write(&scratch, "a.json", "").notice(), &["loaded"]);
}
