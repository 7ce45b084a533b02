//! A disk that is full or read-only. `.ci/checks/disk-faults` runs these in namespaces of their own.

use std::{fs, io::Write, process::Command};

use serde_json::json;

use crate::{
    common::{Scratch, assert_has},
    turn::{self, COST_LOG, DECISIONS, hook, play},
};

/// A project on a small file system of its own, after a turn and with something in each store.
struct Mounted(Scratch);

impl Mounted {
    fn new() -> Mounted {
        let scratch = Scratch::without_git();
        succeed(Command::new("mount").args(["-t", "tmpfs", "-o", "size=2m", "tmpfs"]).arg(&scratch.root));
        let mounted = Mounted(scratch);
        mounted.0.git(&["init", "-q"]);
        turn::add_project(&mounted.0);
        mounted
    }

    fn fill(&self) {
        let mut file = fs::File::create(self.0.path(".git/filler")).unwrap();
        while file.write_all(&[1; 4096]).is_ok() {}
    }
}

impl Drop for Mounted {
    fn drop(&mut self) {
        succeed(Command::new("umount").arg(&self.0.root));
    }
}

#[test]
#[ignore = "needs a mount namespace"]
fn mounted_full() {
    let mounted = Mounted::new();
    let free = || fs::remove_file(mounted.0.path(".git/filler")).unwrap();
    loses_nothing(&mounted.0, || mounted.fill(), free, "No space left");
}

#[test]
#[ignore = "needs a mount namespace"]
fn mounted_read_only() {
    let mounted = Mounted::new();
    let remount = |mode: &str| succeed(Command::new("mount").args(["-o", mode]).arg(&mounted.0.root));
    loses_nothing(&mounted.0, || remount("remount,bind,ro"), || remount("remount,bind,rw"), "Read-only");
}

#[test]
#[ignore = "root ignores file modes"]
fn unprivileged_without_write_permission() {
    let scratch = turn::project();
    let chmod = |mode: &str| succeed(Command::new("chmod").args(["-R", mode]).arg(&scratch.root));
    loses_nothing(&scratch, || chmod("a-w"), || chmod("u+w"), "Permission denied");
}

#[test]
#[ignore = "needs a mount namespace"]
fn mounted_filling_up_at_any_point_of_a_turn() {
    for point in 0..turn::calls(&Scratch::new()).len() {
        let (mounted, mut count) = (Mounted::new(), 0);
        play(&mounted.0, |lane, mut payload| {
            (count == point).then(|| mounted.fill());
            count += 1;
            // The passing test may have gone unrecorded, which costs one more stop and no more.
            if turn::event(&payload) == "Stop" && !hook(&mounted.0, lane, payload.clone()).block().is_empty() {
                payload["stop_hook_active"] = true.into();
            }
            hook(&mounted.0, lane, payload)
        });
    }
}

/// While the disk fails, work goes on, each write that fails says why, and the stores keep their bytes.
fn loses_nothing(scratch: &Scratch, fail: impl Fn(), repair: impl Fn(), cause: &str) {
    let long = "a page or two of text ".repeat(300);
    let propose =
        |title| scratch.mewkit(&["wiki", "propose", "eng", "--title", title, "--content", &format!("{title} {long}")]);
    let capture = |text| scratch.mewkit(&["memory", "capture", text]);
    let play_session = |session: &str| {
        play(scratch, |lane, mut payload| {
            payload["session_id"] = session.into();
            payload["transcript_path"] = json!(turn::add_response(scratch, session, 0));
            hook(scratch, lane, payload)
        })
    };
    play_session("a");
    scratch.mewkit(&["wiki", "init", "eng"]).ok();
    let proposed = propose("Before").ok();
    let candidate = proposed.split(['(', ')']).nth(1).unwrap();
    ["##decision: before", "##note: before"].into_iter().for_each(|text| drop(capture(text).ok()));
    let stores = [
        DECISIONS,
        COST_LOG,
        ".meowkit/memory/quick-notes.md",
        "tasks/wikis/eng/candidates.jsonl",
        "tasks/plans/cart.md",
    ];
    let before = stores.map(|store| scratch.read(store));

    fail();
    play_session("a");
    assert_has(&play_session("b"), &[cause]);
    assert_has(hook(scratch, "run", scratch.prompt("##decision: during")).notice(), &[cause]);
    let note = format!("##note: during {long}");
    for refused in [capture("##decision: during"), capture(&note), propose("During")] {
        assert_has(&refused.failed(), &[cause]);
    }
    assert_has(&scratch.mewkit(&["wiki", "approve", candidate]).failed(), &[cause]);
    assert_has(&scratch.mewkit(&["plan", "approve", "--by", "another"]).failed(), &[cause]);
    assert_has(&scratch.mewkit(&["memory", "search", "before"]).ok(), &["before"]);
    assert!(stores.map(|store| scratch.read(store)) == before, "a store changed");

    repair();
    assert!(!play_session("b").contains("mewkit:"));
    capture("##decision: after").ok();
    propose("After").ok();
    scratch.mewkit(&["wiki", "approve", candidate]).ok();
    assert_eq!(turn::decisions(scratch), ["before", "after"]);
    assert_eq!(turn::logged_tokens(scratch), [("a".to_owned(), 100), ("b".to_owned(), 100)]);
    assert_has(&scratch.mewkit(&["wiki", "list"]).ok(), &["1 page", "1 pending"]);
}

#[track_caller]
fn succeed(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?}");
}
