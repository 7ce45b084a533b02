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
