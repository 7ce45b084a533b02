//! A session in a linked worktree: what must outlive the worktree is the main checkout's.

mod common;

use std::{process::Command, thread, time::Duration};

use common::{Scratch, assert_has, finish, in_parallel, start};
use serde_json::{Value, json};

const TREE: &str = ".claude/worktrees/x";
const DECISIONS: &str = ".meowkit/memory/architecture-decisions.json";
const COSTS: &str = ".meowkit/telemetry/cost-log.json";

fn with_worktree() -> Scratch {
    let project = Scratch::new();
    project.write("api/.meowkit.config.json", "{}").commit_all().git(&["worktree", "add", "-q", "--detach", TREE]);
    project
}

fn command(project: &Scratch, directory: &str, args: &[&str]) -> Command {
    let mut command = project.command(args);
    command.current_dir(project.path(directory));
    command
}

fn mewkit(project: &Scratch, directory: &str, args: &[&str]) -> String {
    finish(start(&mut command(project, directory, args)), "").ok()
}

fn hook(project: &Scratch, directory: &str, event: &str, prompt: &str) -> (Command, String) {
    let payload = project.payload(event, json!({ "cwd": project.path(directory), "prompt": prompt }));
    (command(project, directory, &["run", event]), payload.to_string())
}

fn call((mut command, payload): (Command, String)) -> String {
    finish(start(&mut command), payload).ok()
}

fn decisions(project: &Scratch) -> Vec<String> {
    let store = project.read_json(DECISIONS);
    let mut texts: Vec<_> = store["patterns"].as_array().unwrap().iter().map(|it| it["pattern"].to_string()).collect();
    texts.sort();
    texts.iter().map(|text| text.trim_matches('"').to_owned()).collect()
}

fn store(texts: &[&str]) -> String {
    json!({ "patterns": texts.iter().map(|text| json!({ "id": text, "pattern": text })).collect::<Vec<_>>() })
        .to_string()
}

#[test]
fn memory_and_telemetry_outlive_the_worktree() {
    let project = with_worktree();
    call(hook(&project, TREE, "UserPromptSubmit", "##decision: keep cents"));
    mewkit(&project, TREE, &["memory", "capture", "##note: from a command"]);
    assert_has(&mewkit(&project, TREE, &["log"]), &["UserPromptSubmit"]);
    project.git(&["worktree", "remove", TREE]);
    assert_has(&mewkit(&project, ".", &["memory", "list"]), &["keep cents", "from a command"]);
    assert_has(&mewkit(&project, ".", &["log"]), &["UserPromptSubmit"]);
}

#[test]
fn dotenv_files_are_the_main_checkouts_and_tracked_files_the_worktrees_own() {
    let project = with_worktree();
    let script = "return table.concat({ mewkit.env.get('CAP'), mewkit.env.get('OWN'), mewkit.config.get('who'), \
                  mewkit.fs.read('.meowkit/telemetry/mine.txt'), 'SCRIPT' }, ' ')";
    let manifest = "{ name = 'show', on = 'UserPromptSubmit' }";
    project.manifest(manifest).handler("show", script).write(".meowkit/telemetry/mine.txt", "shared");
    project.write(".claude/.env", "CAP=15").write(".meowkit.config.json", r#"{"who": "main"}"#);
    project.write(&format!("{TREE}/.meowkit/.env"), "CAP=99\nOWN=1");
    assert_has(&call(hook(&project, TREE, "UserPromptSubmit", "hi")), &["15 1 main shared SCRIPT"]);

    project.write(&format!("{TREE}/.meowkit.config.json"), r#"{"who": "tree"}"#);
    for file in [".claude/hooks/handlers.lua", ".claude/hooks/show.lua"] {
        project.write(&format!("{TREE}/{file}"), project.read(file).replace("SCRIPT", "BRANCH"));
    }
    assert_has(&call(hook(&project, TREE, "UserPromptSubmit", "hi")), &["15 1 tree shared BRANCH"]);
}

#[test]
fn every_kind_of_repository_has_a_lasting_place() {
    let project = with_worktree();
    project.git(&["clone", "-q", "--bare", ".", "../bare.git"]);
    project.git(&["-C", "../bare.git", "worktree", "add", "-q", "--detach", "../of-bare"]);
    project.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", "../bare.git", "sub"]);
    project.git(&["-C", "sub", "worktree", "add", "-q", "--detach", "../../of-sub"]);
    let package = format!("{TREE}/api");
    for (from, kept) in [(&*package, "api"), ("../of-bare", "../bare.git"), ("sub", "sub"), ("../of-sub", "sub")] {
        mewkit(&project, from, &["memory", "capture", &format!("##decision: made in {from}.")]);
        assert_has(&project.read(&format!("{kept}/{DECISIONS}")), &[&format!("made in {from}.")]);
    }
    assert!(!project.path(DECISIONS).exists());
}

#[test]
fn stray_data_is_merged_once_under_kills_and_parallel_hooks() {
    let project = with_worktree();
    let row =
        |session: &str, usd: u32| json!({ "session_id": session, "cost_usd": usd, "days": { "2026-01-01": usd } });
    let line = |event: &str| format!("{}\n", json!({ "time": "2026-01-01T00:00:00.000Z", "event": event }));
    for (root, texts, rows, events) in [
        (".", ["both", "main"], [row("a", 1), row("b", 2), row("c", 40)], ["Copied", "InMain"]),
        (TREE, ["both", "tree"], [row("b", 20), row("c", 4), row("d", 300)], ["Copied", "InTree"]),
    ] {
        project.write(&format!("{root}/{DECISIONS}"), store(&texts));
        project.write(&format!("{root}/{COSTS}"), json!(rows).to_string());
        project.write(&format!("{root}/.meowkit/telemetry/journal.jsonl"), events.map(line).concat());
        project.write(&format!("{root}/.meowkit/memory/quick-notes.md"), format!("- [2026-01-01] {} note\n", texts[1]));
    }
    project.write(&format!("{TREE}/.meowkit/memory/fixes.json"), "{ broken");
    for millis in 0..20 {
        let mut child = start(&mut command(&project, TREE, &["memory"]));
        thread::sleep(Duration::from_millis(millis * 2));
        child.kill().unwrap();
        child.wait().unwrap();
    }
    in_parallel((0..4).map(|n| hook(&project, TREE, "UserPromptSubmit", &format!("##decision: new {n}"))).collect());
    project.git(&["worktree", "remove", TREE]);

    assert_eq!(decisions(&project), ["both", "main", "new 0", "new 1", "new 2", "new 3", "tree"]);
    let costs = project.read_json(COSTS);
    assert_eq!(
        costs.as_array().unwrap().iter().map(|row| &row["cost_usd"]).filter_map(Value::as_u64).sum::<u64>(),
        361
    );
    let journal = project.read(".meowkit/telemetry/journal.jsonl");
    assert_eq!(["Copied", "InMain", "InTree", "UserPromptSubmit"].map(|it| journal.matches(it).count()), [1, 1, 1, 4]);
    assert_has(&project.read(".meowkit/memory/quick-notes.md"), &["main note", "tree note"]);
    assert_eq!(project.read(".meowkit/memory/legacy/fixes.json"), "{ broken");
}

#[test]
fn a_session_in_the_main_checkout_merges_too_and_what_is_then_deleted_stays_deleted() {
    let project = with_worktree();
    project.write(&format!("{TREE}/{DECISIONS}"), store(&["stray"]));
    call(hook(&project, ".", "SessionStart", ""));
    assert_eq!(decisions(&project), ["stray"]);
    project.write(DECISIONS, store(&[]));
    call(hook(&project, TREE, "SessionStart", ""));
    assert!(decisions(&project).is_empty());
}

#[test]
fn the_empty_git_directory_or_file_that_a_sandbox_leaves_is_no_root() {
    let project = Scratch::new();
    std::fs::create_dir_all(project.path("a/.git")).unwrap();
    project.write("b/.git", "");
    for directory in ["a", "b"] {
        call(hook(&project, directory, "UserPromptSubmit", &format!("##decision: made in {directory}")));
        assert!(!project.path(directory).join(".meowkit").exists());
    }
    assert_has(&decisions(&project).join("\n"), &["made in a", "made in b"]);

    let loose = Scratch::without_git();
    std::fs::create_dir(loose.path("../.git")).unwrap();
    call(hook(&loose, ".", "UserPromptSubmit", "##decision: made outside git"));
    assert_has(&decisions(&loose).join("\n"), &["made outside git"]);
}

#[test]
fn committed_memory_is_left_to_git() {
    let project = with_worktree();
    project.write(&format!("{TREE}/{DECISIONS}"), store(&["on a branch"]));
    project.git(&["-C", TREE, "add", "-A"]);
    project.git(&["-C", TREE, "commit", "-qm", "share"]);
    mewkit(&project, TREE, &["memory", "capture", "##decision: new"]);
    assert_eq!(decisions(&project), ["new"]);
}

#[test]
fn init_in_a_worktree_hides_nothing_of_the_main_checkouts() {
    let project = with_worktree();
    project.manifest("").write(".meowkit.config.json", r#"{"mode.default": "strict", "features.gates": false}"#);
    mewkit(&project, TREE, &["init", "--host", "claude", "--gates"]);
    assert_eq!(project.read_json(".meowkit.config.json"), json!({ "mode.default": "strict", "features.gates": true }));
    for file in [".meowkit.config.json", ".claude/hooks/handlers.lua"] {
        assert!(!project.path(TREE).join(file).exists(), "{file}");
    }
}
