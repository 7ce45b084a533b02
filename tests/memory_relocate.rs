//! Projects whose data is still in `.claude/memory/`.

mod common;

use std::{fs, path::PathBuf, thread, time::Duration};

use common::{Scratch, assert_has, copy_tree, finish, in_parallel, repository, start};
use serde_json::json;

const OLD: &str = ".claude/memory";

fn old_layout() -> Scratch {
    let scratch = Scratch::new();
    copy_tree(&repository("tests/fixtures/memory/.meowkit/memory"), &scratch.path(OLD));
    scratch.write(".claude/memory/cost-log.json", r#"[{"cost_usd": 1.50}, {"cost_usd": 1.50}, {"cost_usd": 2}]"#);
    scratch
}

fn count(scratch: &Scratch) -> usize {
    scratch.mewkit(&["memory", "list", "--json"]).json().as_array().unwrap().len()
}

fn runs(scratch: &Scratch) -> Vec<PathBuf> {
    fs::read_dir(scratch.path(".meowkit/migrations")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn it_is_read_in_place_and_moved_by_the_first_write() {
    let scratch = old_layout();
    let places = [
        ("last-model-id.txt", "state/last-model-id.txt"),
        ("trace-log.jsonl", "telemetry/trace-log.jsonl"),
        ("index.db", "cache/index.db"),
        ("retros/may.md", "memory/retros/may.md"),
        ("whatever.txt", "memory/legacy/whatever.txt"),
        ("review-patterns.json", "memory/legacy/review-patterns.json"),
    ];
    assert_eq!(count(&scratch), 9);
    assert_has(&scratch.mewkit(&["memory", "validate"]).ok(), &["older layout", "fixes: 5 entries"]);
    assert!(!scratch.path(".meowkit").exists());
    for (from, _) in places {
        scratch.write(&format!("{OLD}/{from}"), from);
    }
    let original = scratch.read(".claude/memory/fixes.json");

    assert_has(&scratch.mewkit(&["memory", "capture", "##pattern: bug-class new"]).ok(), &[".claude/memory was moved"]);
    assert_eq!(count(&scratch), 10);
    for (from, to) in places {
        assert_eq!(scratch.read(&format!(".meowkit/{to}")), from);
    }
    assert!(!scratch.path(OLD).exists());
    let [run] = &runs(&scratch)[..] else { panic!("expected one run") };
    assert_eq!(fs::read_to_string(run.join("originals/fixes.json")).unwrap(), original);
    assert_has(&fs::read_to_string(run.join("manifest.json")).unwrap(), &[".meowkit/telemetry/cost-log.json"]);
    assert_eq!(scratch.git(&["status", "--porcelain"]), "");
}

#[test]
fn both_sides_survive_and_a_repeat_adds_nothing() {
    let scratch = Scratch::new();
    scratch.mewkit(&["memory", "capture", "##pattern: bug-class newer"]).ok();
    scratch.mewkit(&["memory", "capture", "##note: newer note"]).ok();
    scratch.write(".meowkit/telemetry/cost-log.json", r#"{"entries": [{"cost_usd":2}, {"cost_usd":3}]}"#);
    scratch.write(".meowkit/memory/decisions.md", "## Newer record\n");
    scratch.write(".meowkit/state/last-model-id.txt", "newer");
    for _ in 0..2 {
        copy_tree(&old_layout().path(OLD), &scratch.path(OLD));
        scratch.write(".claude/memory/last-model-id.txt", "older");
        scratch.mewkit(&["memory", "seed-from-md"]).ok();
        assert_eq!(count(&scratch), 11);
        let rows = [json!(1.5), json!(1.5), json!(2), json!(3)].map(|cost| json!({ "cost_usd": cost }));
        assert_eq!(scratch.read_json(".meowkit/telemetry/cost-log.json"), json!({ "entries": rows }));
        let records = scratch.read(".meowkit/memory/decisions.md");
        assert_eq!((records.matches("## Newer").count(), records.matches("MARC").count()), (1, 1));
        assert_eq!(scratch.read(".meowkit/state/last-model-id.txt"), "newer");
        assert_eq!(scratch.read(".meowkit/memory/legacy/last-model-id.txt"), "older");
    }
}

#[test]
fn markdown_alone_becomes_a_store_without_its_secrets() {
    let scratch = Scratch::new();
    let key = format!("AKIA{}", "Q7R2".repeat(4));
    scratch.write(".claude/memory/fixes.md", format!("## Rotate keys\n\n{key}\n"));
    let decisions = json!({ "patterns": [{ "id": "a", "pattern": format!("line\n{key}") }] });
    scratch.write(".claude/memory/architecture-decisions.json", decisions.to_string());
    scratch.mewkit(&["memory", "capture", "##note: x"]).ok();
    let all = scratch.mewkit(&["memory", "list", "--json"]).ok() + &scratch.read(".meowkit/memory/fixes.md");
    assert_has(&all, &["rotate-keys", "line\\n[REDACTED"]);
    assert!(!all.contains(&key));
}

#[test]
fn another_tools_directory_is_left_alone() {
    let scratch = Scratch::new();
    scratch.write(".claude/memory/MEMORY.md", "mine");
    scratch.mewkit(&["memory", "capture", "##note: x"]).ok();
    assert_eq!(scratch.read(".claude/memory/MEMORY.md"), "mine");
}

#[cfg(unix)]
#[test]
fn a_link_is_never_emptied() {
    for (target, is_kept) in [(".meowkit/memory", true), ("shared", false)] {
        let scratch = old_layout();
        fs::create_dir(scratch.path(".meowkit")).unwrap();
        fs::rename(scratch.path(OLD), scratch.path(target)).unwrap();
        std::os::unix::fs::symlink(scratch.path(target), scratch.path(OLD)).unwrap();
        scratch.mewkit(&["memory", "capture", "##note: x"]).ok();
        assert_eq!((count(&scratch), scratch.path(OLD).exists()), (10, is_kept));
        assert!(scratch.path(target).join("fixes.json").exists());
    }
}

#[test]
fn parallel_captures_move_it_once() {
    let scratch = old_layout();
    let jobs = (0..20).map(|n| (scratch.command(&["memory", "capture"]), format!("##decision: number {n}")));
    for output in in_parallel(jobs.collect()) {
        assert!(!output.ok().contains("could not"));
    }
    assert_eq!((count(&scratch), runs(&scratch).len()), (29, 1));
}

#[test]
fn a_killed_move_is_finished_by_the_next() {
    let mut delay = Duration::from_millis(1);
    loop {
        let scratch = old_layout();
        let mut child = start(&mut scratch.command(&["memory", "seed-from-md"]));
        thread::sleep(delay);
        child.kill().unwrap();
        let was_done = finish(child, "").stdout.contains("kept the originals");
        scratch.mewkit(&["memory", "seed-from-md"]).ok();
        assert_eq!(count(&scratch), 9);
        assert_eq!(scratch.read_json(".meowkit/telemetry/cost-log.json").as_array().unwrap().len(), 3);
        if was_done {
            break;
        }
        delay = delay.mul_f64(1.25);
    }
}
