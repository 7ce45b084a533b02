//! What a release stored, and a handler written against it, keep working. Never edit `fixtures/release-*`: add another.

mod common;

use common::{Scratch, assert_has, copy_tree, repository};
use serde_json::json;

fn release() -> Scratch {
    let project = Scratch::new();
    project.copy_in("tests/fixtures/release-0.1/project");
    project
}

#[test]
fn a_handler_that_uses_the_whole_api_runs() {
    let mut project = release();
    copy_tree(&repository("tests/fixtures/release-0.1/hooks"), &project.path(".claude/hooks"));
    let mut call = project.after("Bash", json!({ "command": "cat src/cart.kt; echo x > src/new.kt" }));
    call["session_id"] = json!("s2");
    let reply = project.set("FLAVOUR", "mint").run(&call);
    assert_eq!((reply.context(), reply.notice()), ("for the model", "for the user"));
}

#[test]
fn memory_the_wiki_the_cost_log_and_the_journal_open_whole() {
    let project = release();
    project.mewkit(&["memory", "validate", "--strict"]).ok();
    let memory = project.mewkit(&["memory", "list"]).ok();
    assert_has(&memory, &["whole cents", "rounding twice", "with a discount", "gift cards"]);
    assert_has(&project.mewkit(&["wiki", "search", "line"]).ok(), &["Rounding"]);
    assert_has(&project.mewkit(&["wiki", "list", "eng"]).ok(), &["Refunds"]);
    assert_eq!(project.mewkit(&["budget", "--json"]).json()["total_usd"], 1.5);
    assert_has(&project.mewkit(&["log"]).ok(), &["@@LOOP_DETECT_WARN@@"]);
}

#[test]
fn approvals_the_config_the_checkpoint_and_session_state_hold() {
    let project = release();
    let status = project.mewkit(&["plan", "status", "--json"]).json();
    assert_eq!([&status["plan"]["state"], &status["review"]["state"]], ["approved", "approved"]);
    assert_has(project.guard(&project.before("Read", json!({ "file_path": "a.sqlite" }))).block(), &["privacy.deny"]);
    let start = project.run(&project.payload("SessionStart", json!({ "source": "resume" })));
    assert_has(start.context(), &["checkpoint: #1", "src/cart.kt", "claude-sonnet-4-6"]);
    assert_has(project.run(&project.prompt("##budget")).notice(), &["its cap is $1."]);
}
