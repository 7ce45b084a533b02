//! Things that are missing, damaged or closed.

use std::{
    fs,
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Stdio,
    time::Instant,
};

use serde_json::{Value, json};

use crate::{
    common::{Scratch, assert_has},
    turn::{self, after_shell, event, hook, in_time, play},
};

#[test]
fn with_no_fault_the_turn_is_quiet() {
    let scratch = turn::project();
    assert!(!play(&scratch, |lane, payload| hook(&scratch, lane, payload)).contains("mewkit:"));
    assert_eq!(turn::logged_tokens(&scratch), [("s1".to_owned(), 100)]);
}

#[test]
fn git_or_home_may_be_missing() {
    for prelude in ["PATH=/nowhere", "unset PATH", "unset HOME", "HOME=", "HOME=/nowhere", "export TMPDIR=/nowhere"] {
        let scratch = turn::project();
        let told = play(&scratch, |lane, payload| {
            in_time(after_shell(&scratch, prelude, &[lane, event(&payload)]), payload.to_string()).reply()
        });
        assert!(!told.contains("failed"), "{prelude}: {told}");
        assert_eq!(turn::logged_tokens(&scratch), [("s1".to_owned(), 100)], "{prelude}");
    }
}

#[test]
fn the_repository_may_be_damaged() {
    let scratch = turn::project();
    scratch.write(".git/index", "not an index").write(".git/HEAD", "");
    let told = play(&scratch, |lane, payload| hook(&scratch, lane, payload));
    assert!(!told.contains("failed"), "{told}");
}

#[test]
fn the_transcript_may_be_missing_or_no_file() {
    let scratch = turn::project();
    let pipe = scratch.home.join("pipe.jsonl");
    assert!(scratch.program("mkfifo").arg(&pipe).status().unwrap().success());
    for transcript in
        [json!(scratch.home.join("gone/s1.jsonl")), Value::Null, json!(""), json!(scratch.home), json!(pipe)]
    {
        let told = play(&scratch, |lane, mut payload| {
            payload["transcript_path"] = transcript.clone();
            hook(&scratch, lane, payload)
        });
        assert!(!told.contains("failed"), "{transcript}: {told}");
    }
}

#[test]
fn the_working_directory_may_be_deleted() {
    let scratch = turn::project();
    let prelude = "mkdir gone; cd gone; rmdir ../gone";
    let told = play(&scratch, |lane, mut payload| {
        payload["cwd"] = json!(scratch.path("gone"));
        in_time(after_shell(&scratch, prelude, &[lane, event(&payload)]), payload.to_string()).reply()
    });
    assert!(!told.contains("failed"), "{told}");
    assert!(!scratch.path("gone").exists());
    assert_has(&in_time(after_shell(&scratch, prelude, &["memory"]), "").failed(), &["working directory is gone"]);
}

#[test]
fn a_deleted_project_is_not_brought_back() {
    let scratch = turn::project();
    let calls = turn::calls(&scratch);
    fs::remove_dir_all(&scratch.root).unwrap();
    // The plan has gone too, so the gate is right to refuse a write.
    for (lane, payload) in calls.into_iter().filter(|(_, payload)| payload["tool_name"] != "Write") {
        let mut command = scratch.command(&[lane, event(&payload)]);
        command.current_dir(&scratch.home);
        assert_eq!(turn::refusal(&in_time(command, payload.to_string()).reply()), "");
    }
    assert!(!scratch.root.exists());
}

#[test]
fn state_files_may_be_corrupt_or_another_programs() {
    let mut random = fastrand::Rng::with_seed(4);
    let noise: Vec<u8> = (0..3000).map(|_| random.u8(..)).collect();
    let replacements: [&[u8]; 6] =
        [&noise, &[0; 4096], b"", b"[7]", br#"{"edits":{"a.ts":3},"path":7}"#, b"mewkit-state 2 0\n\"calls\"\t7\n"];
    for content in replacements {
        let (scratch, told) = after_damage(|_| content.to_vec());
        assert!(!told.contains("failed"), "{}: {told}", content.escape_ascii());
        assert_eq!(turn::logged_tokens(&scratch), [("s1".to_owned(), 200)]);
        let kept =
            files_under(&scratch.path(".meowkit/state/sessions")).into_iter().map(|file| fs::read(file).unwrap());
        assert!(content.is_empty() || kept.into_iter().any(|kept| kept == content), "the old file was overwritten");
    }
    let (scratch, told) = after_damage(|old| old[..old.len() * 2 / 3].to_vec());
    assert_eq!(turn::logged_tokens(&scratch), [("s1".to_owned(), 200)]);
    assert!(!told.contains("failed"), "{told}");
}

#[test]
fn state_values_of_another_shape_refuse_nothing() {
    for value in ["\"text\"", "-7", "[[]]", "{\"a\":false}"] {
        let line =
            |line: &str| line.split_once('\t').map_or(format!("{line}\n"), |(key, _)| format!("{key}\t{value}\n"));
        after_damage(|old| match str::from_utf8(old) {
            Ok(state) if state.starts_with("mewkit-state") => state.lines().map(line).collect::<String>().into_bytes(),
            _ => old.to_vec(),
        });
    }
}

/// Plays a turn, damages every file of state and cache, and plays another.
#[track_caller]
fn after_damage(damage: impl Fn(&[u8]) -> Vec<u8>) -> (Scratch, String) {
    let scratch = turn::project();
    play(&scratch, |lane, payload| hook(&scratch, lane, payload));
    for file in ["state", "cache"].into_iter().flat_map(|part| files_under(&scratch.path(".meowkit").join(part))) {
        fs::write(&file, damage(&fs::read(&file).unwrap())).unwrap();
    }
    // An approval that cannot be read opens nothing, so the person gives it again.
    scratch.mewkit(&["plan", "approve"]).ok();
    turn::add_response(&scratch, "s1", 1);
    let told = play(&scratch, |lane, payload| hook(&scratch, lane, payload));
    (scratch, told)
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.is_file().then(|| path.to_owned())),
    }
}

#[test]
fn a_file_may_stand_where_the_data_directory_belongs() {
    let scratch = turn::project();
    fs::remove_dir_all(scratch.path(".meowkit")).unwrap();
    // No approval can be kept there.
    scratch.write(".meowkit", "someone else's").write(".meowkit.config.json", r#"{ "features": { "gates": false } }"#);
    assert_has(&play(&scratch, |lane, payload| hook(&scratch, lane, payload)), &["not saved"]);
    assert_eq!(scratch.read(".meowkit"), "someone else's");
}

#[test]
fn the_work_is_done_though_nobody_reads_the_reply() {
    let scratch = turn::project();
    let to_a_broken_pipe = |args: &[&str], input: String| {
        let mut command = scratch.command(args);
        let mut child =
            command.stdin(Stdio::piped()).stdout(io::pipe().unwrap().1).stderr(Stdio::piped()).spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""), "{args:?}");
    };
    to_a_broken_pipe(&["run", "UserPromptSubmit"], scratch.prompt("##decision: one").to_string());
    let closed = after_shell(&scratch, "exec >&- 2>&-", &["run", "UserPromptSubmit"]);
    in_time(closed, scratch.prompt("##decision: two").to_string()).ok();
    assert_eq!(turn::decisions(&scratch), ["one", "two"]);

    let commands =
        ["memory list", "memory list --json", "log --all", "log --json", "config", "handlers list", "budget"];
    for command in commands.into_iter().chain(["plan status", "completions bash", "scrub", "--help"]) {
        to_a_broken_pipe(&command.split(' ').collect::<Vec<_>>(), "text".to_owned());
    }
}

#[test]
fn a_checkers_grandchild_may_keep_the_pipe_open() {
    // Job control gives the second a process group of its own, so it outlives the kill.
    for lingering in ["sleep 20 &", "set -m; sleep 20 &"] {
        let mut scratch = turn::project();
        let checker = scratch.home.join("ruff");
        fs::write(&checker, format!("#!/bin/bash\n{lingering}\necho 'a.py:1:1: F821 Undefined name `x`'\nexit 1\n"))
            .unwrap();
        fs::set_permissions(&checker, fs::Permissions::from_mode(0o755)).unwrap();
        let path = format!("{}:{}", scratch.home.display(), std::env::var("PATH").unwrap());
        scratch.set("PATH", &path).write("ruff.toml", "").write("a.py", "x\n");
        let started = Instant::now();
        let reply = hook(&scratch, "run", scratch.after("Write", json!({ "file_path": "a.py", "content": "x\n" })));
        assert_has(&reply.0.to_string(), &["Undefined name"]);
        assert!(started.elapsed().as_secs() < 20, "the hook waited for the grandchild");
    }
}
