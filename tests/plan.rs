//! `mewkit plan`, and the gates that it opens.

mod common;

use common::{Scratch, assert_has, finish, start};
use serde_json::json;

const PLAN: &str = "tasks/plans/300131-my login/plan.md";

#[test]
fn a_person_takes_a_change_through_both_gates() {
    let project = Scratch::new();
    let write = || project.guard(&project.before("Write", json!({ "file_path": "a.py", "content": "x" })));
    let commit = || project.guard(&project.before("Bash", json!({ "command": "git add -A && git commit -m x" })));
    let status = || project.mewkit(&["plan", "status"]).ok();
    assert_has(&project.mewkit(&["plan", "approve"]).failed(), &["no plan"]);
    project.write(PLAN, "# Login\n- [ ] Form\n");
    assert_has(&status(), &["not approved"]);
    assert_has(write().block(), &["@@GATE_BLOCK@@"]);

    let mut from_inside = project.command(&["plan", "approve", "plan.md", "--by", "a: #b\n---", "--activate"]);
    finish(start(from_inside.current_dir(project.path(PLAN).parent().unwrap())), "").ok();
    assert!(write().is_silent());
    project.write("a.py", "x");
    assert_has(commit().block(), &["Gate 2", "a.py"]);

    project.write("tasks/reviews/300201-my login-verdict.md", "Verdict: WARN\n");
    assert_has(&project.mewkit(&["plan", "approve", "--review"]).failed(), &["--ack"]);
    project.mewkit(&["plan", "approve", "--review", "--ack"]).ok();
    assert!(commit().is_silent());
    project.commit_all();
    assert_eq!(project.mewkit(&["plan", "status", "--json"]).json()["review"]["state"], "approved");
    project.write("a.py", "y");
    assert_has(&status(), &["the approval is void", "a.py"]);
    assert_has(commit().block(), &["a.py"]);
}

#[test]
fn the_verdict_is_the_same_at_any_size() {
    let project = Scratch::new();
    let write = project.before("Write", json!({ "file_path": "a.py", "content": "x".repeat(5 << 20) }));
    assert_has(project.guard(&write).block(), &["@@GATE_BLOCK@@"]);
}

fn commit_in(project: &Scratch, directory: &str) -> common::Reply {
    project
        .guard(&project.before("Bash", json!({ "command": format!("cd {directory} && git add . && git commit -m x") })))
}

#[test]
fn the_gates_hold_for_a_project_that_is_one_directory_of_a_repository() {
    let mut project = Scratch::new();
    project.write(".gitignore", "build/\n").write("web/.meowkit.config.json", "{}").commit_all();
    project.write("other/a.py", "x");
    project.root.push("web");
    assert!(project.guard(&project.before("Write", json!({ "file_path": "build/a.js", "content": "" }))).is_silent());
    assert!(commit_in(&project, "..").is_silent());
    project.write("a.js", "x").write("tasks/plans/a.md", "# A").write("tasks/reviews/1-a-verdict.md", "Verdict: PASS");
    assert_has(commit_in(&project, ".").block(), &["web/a.js"]);
    project.mewkit(&["plan", "approve", "--review"]).ok();
    assert!(commit_in(&project, ".").is_silent());
}

#[test]
fn a_review_of_work_in_a_linked_worktree_can_be_approved_from_either_side() {
    let project = Scratch::new();
    project.write("tasks/plans/a.md", "# A").write("tasks/reviews/1-a-verdict.md", "Verdict: PASS").commit_all();
    project.git(&["worktree", "add", "-q", "--detach", "../linked"]);
    project.write("../linked/a.py", "one");
    assert_has(commit_in(&project, "../linked").block(), &["a.py"]);
    project.guard(&project.prompt("##approve review"));
    assert!(commit_in(&project, "../linked").is_silent());

    project.write("../linked/a.py", "two");
    assert_has(commit_in(&project, "../linked").block(), &["a.py"]);
    finish(start(project.command(&["plan", "approve", "--review"]).current_dir(project.path("../linked"))), "").ok();
    assert!(commit_in(&project, "../linked").is_silent());
}

const STEPS: &str = "---\ntitle: Login\n---\n# Login\n\n- [x] Sketch\n* [ ] Form\n";

/// The ways in which people save a text.
const SAVED: [fn(&str) -> String; 5] = [
    |text| text.to_owned(),
    |text| text.replace('\n', "\r"),
    |text| text.replace('\n', "\r\n"),
    |text| format!("\u{feff}{}", text.replace('\n', "\r")),
    |text| format!("\n \n{}", text.trim_end()),
];

fn status_of(project: &Scratch, part: &str, field: &str) -> serde_json::Value {
    project.mewkit(&["plan", "status", "--json"]).json()[part][field].clone()
}

#[test]
fn a_plan_a_contract_and_a_review_mean_the_same_however_they_are_saved() {
    for save in SAVED {
        let project = Scratch::new();
        project.write(PLAN, save(STEPS));
        project.write("tasks/contracts/1-My Login-Sprint-1.MD", save("---\nStatus: Signed\n---\n# Scope\n"));
        project.write("tasks/reviews/1-my login-verdict.md", save("# Review\n\n**Verdict:** Warn\nPASS or FAIL\n"));
        project.mewkit(&["plan", "approve"]).ok();
        let stamped = project.read(PLAN);
        assert_eq!(stamped.matches("---").count(), 2, "{stamped:?}");
        assert_eq!(stamped.contains('\n'), save(STEPS).contains('\n'), "{stamped:?}");
        assert_eq!(status_of(&project, "contract", "state"), "signed");
        assert_eq!(status_of(&project, "review", "verdict"), "WARN");
        for (text, state) in [
            (stamped.replace("[ ]", "[X]"), "approved"),
            (stamped.replace("\r\n", "\n").replace('\r', "\n"), "approved"),
            (stamped.replace("Form", "Farm"), "changed"),
        ] {
            project.write(PLAN, &text);
            assert_eq!(status_of(&project, "plan", "state"), state, "{text:?}");
        }
    }
}

#[test]
fn an_approval_that_release_0_1_gave_to_a_plan_with_cr_line_ends_still_counts() {
    let project = Scratch::new();
    let stamped = |plan_hash: &str, content_hash: &str, body: &str| {
        format!("---\napproval:\n  plan_hash: {plan_hash}\n  content_hash: {content_hash}\n---\n{body}")
    };
    project.write(".meowkit/state/active-plan.json", json!({ "path": PLAN }).to_string());
    let ticked = stamped(
        "5208897b2252de47f35bb39a8da223d3fee06966f0ffa39466cc12c820e10b12",
        "bd4e14f36f34842a5231f3ce5bae3e12fa2f13420eeabce98a7c209b75ff137c",
        "# A\r- [x] One\r",
    );
    let empty = stamped(
        "62fae0fe672e9215fd4dbc3951021a72b4cd32958d240b50a00ee866185d2d14",
        "abb9936051d7a92be697c6eaa46c0b3cd84bea6da65c3d992e591bb03dccfb67",
        "# A\r- [ ] One\r",
    );
    for (text, state) in [
        (ticked.replace("One", "Two"), "changed"),
        (ticked, "approved"),
        (empty.replace("[ ]", "[x]"), "approved"),
        (empty, "approved"),
    ] {
        project.write(PLAN, &text);
        assert_eq!(status_of(&project, "plan", "state"), state, "{text:?}");
    }
}

#[test]
fn other_encodings_keep_their_bytes_or_are_named_as_the_cause() {
    let project = Scratch::new();
    project.write(PLAN, "").write("tasks/reviews/1-my login-verdict.md", "V\0e\0r\0").write("a.py", "x");
    project.write("tasks/contracts/1-my login-sprint-1.md", "-\0-\0-\0");
    std::fs::write(project.path(PLAN), b"---\ntitle: Caf\xe9\n---\n# Caf\xe9\n").unwrap();
    project.mewkit(&["plan", "approve"]).ok();
    let stamped = std::fs::read(project.path(PLAN)).unwrap();
    assert!(stamped.starts_with(b"---\ntitle: Caf\xe9\napproval:") && stamped.ends_with(b"\n---\n# Caf\xe9\n"));
    assert_has(&project.mewkit(&["plan", "status"]).ok(), &["not UTF-8"]);
    assert_has(&project.mewkit(&["plan", "approve", "--review"]).failed(), &["not UTF-8"]);
    assert_has(commit_in(&project, ".").block(), &["not UTF-8"]);
}

#[test]
fn the_agent_cannot_write_an_approval_with_any_line_ends() {
    let project = Scratch::new();
    for save in SAVED {
        let content = save("---\n---x: 1\napproval:\n  plan_hash: 00\n---\n# A\n");
        let write = project.before("Write", json!({ "file_path": PLAN, "content": content }));
        assert_has(project.guard(&write).block(), &["approval block"]);
    }
}
