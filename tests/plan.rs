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
