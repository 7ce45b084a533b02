//! build-verify with real child processes. Its policy is tested in Lua, and real tools in tests/hosts.
#![cfg(unix)]

mod common;

use std::{fs, os::unix::fs::PermissionsExt};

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
fn a_row_added_to_an_ejected_index_runs() {
    let (scratch, index) = (Scratch::new(), ".claude/hooks/lib/build/checkers.lua");
    scratch.mewkit(&["handlers", "eject", "build-verify"]).ok();
    let row =
        r#"return { todo = { files = { "**/*.{zig,md}" }, argv = { "sh", "-c", "! grep -Hn TODO $0", "{file}" } },"#;
    scratch.write(index, scratch.read(index).replace("return {", row));
    assert_has(write(&scratch, "a.zig", "\n// TODO\n").context(), &["todo: 1 error", "a.zig:2: // TODO"]);
    assert_has(write(&scratch, "a.md", "TODO\n").context(), &["a.md:1: TODO"]);
    assert!(write(&scratch, "b.zig", "").is_silent());
}

#[test]
fn an_edit_loads_only_the_checkers_of_its_file() {
    let scratch = Scratch::new();
    scratch.mewkit(&["handlers", "eject", "build-verify"]).ok();
    scratch.write(".claude/hooks/lib/build/checkers/json.lua", "error('loaded')");
    assert!(write(&scratch, "a.css", "").is_silent());
    assert!(write(&scratch, "a.lua", "").is_silent());
    assert_has(write(&scratch, "a.json", "").notice(), &["loaded"]);
}
