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

const EJECTED: [&str; 4] = ["build-verify", "loop-detection", "pre-completion-check", "budget-tracker"];

fn with_ejected() -> Scratch {
    let project = Scratch::new();
    copy_tree(&repository("tests/fixtures/release-0.1/ejected"), &project.path(".claude/hooks"));
    project.commit_all();
    project
}

/// The four handlers do their jobs, with the help of the others, in a session of this name.
fn assert_they_work(project: &Scratch, session: &str) {
    let run = |mut payload: serde_json::Value| {
        payload["session_id"] = json!(session);
        let reply = project.run(&payload);
        assert!(!reply.notice().contains(".lua"), "{}", reply.notice());
        reply
    };
    let write = |path: &str, content: &str| {
        project.write(path, content);
        run(project.after("Write", json!({ "file_path": path, "content": content })))
    };
    assert_has(write("src/a.lua", "\nlocal = 1").context(), &["@@BUILD_VERIFY_ERROR@@", "src/a.lua:2"]);
    assert!(write("a.jsonc", "// note\n[1,]").is_silent());
    let told: String = (0..4).map(|n| write("src/b.lua", &format!("return {n}")).context().to_owned()).collect();
    assert_has(&told, &["@@LOOP_DETECT_WARN@@", "src/b.lua"]);

    let stop = || run(project.payload("Stop", json!({})));
    assert_has(stop().block(), &["has passed since you edited", "src/b.lua"]);
    run(project.after("Bash", json!({ "command": "make test" })));
    assert!(stop().is_silent());
    let checkpoint = project.read_json(".meowkit/state/checkpoints/checkpoint-latest.json");
    assert_eq!(checkpoint["progress"]["edited_files"], json!(["src/a.lua", "a.jsonc", "src/b.lua"]));

    assert_has(run(project.prompt("##budget 0")).notice(), &["its cap is $0."]);
    assert_has(run(project.before("Bash", json!({ "command": "ls" }))).halt(), &["@@BUDGET_BLOCK@@"]);
}

#[test]
fn ejected_handlers_work_beside_the_built_in_ones() {
    let project = with_ejected();
    let list = project.mewkit(&["handlers", "list", "--json"]).json();
    let copies = list["handlers"].as_array().unwrap().iter().filter(|handler| handler["source"] == "project");
    assert_eq!(copies.count(), EJECTED.len());
    assert_they_work(&project, "alone");
}

#[test]
fn ejecting_more_handlers_leaves_the_earlier_ones_whole() {
    let project = with_ejected();
    project.mewkit(&["handlers", "eject", "verification-tracker"]).ok();
    assert_they_work(&project, "one-more");
    assert_has(&project.mewkit(&["handlers", "eject", "--all"]).ok(), &["keep   .claude/hooks/build-verify.lua"]);
    assert_they_work(&project, "all");
    assert_eq!(project.git(&["diff", "--name-only"]), "");
    assert_has(&project.mewkit(&["handlers", "diff", "verification-tracker"]).ok(), &["the same"]);
    assert_has(&project.mewkit(&["handlers", "diff", "build-verify"]).ok(), &["lib/build/jobs.lua"]);
}

#[test]
fn modules_of_two_releases_are_kept_apart() {
    let project = with_ejected();
    let said = project.mewkit(&["handlers", "eject", "--force", "build-verify"]).ok();
    assert_has(&said, &["another release", "create .claude/hooks/lib2/build/jobs.lua"]);
    assert_eq!(project.git(&["diff", "--name-only"]).trim(), ".claude/hooks/build-verify.lua");
    assert_has(&project.mewkit(&["handlers", "diff", "build-verify"]).ok(), &["the same"]);
    assert_they_work(&project, "mixed");

    // A user's change to a module is not taken for another release.
    let module = ".claude/hooks/lib2/build/jobs.lua";
    project.write(module, project.read(module) + "-- ours\n");
    assert_has(&project.mewkit(&["handlers", "diff", "build-verify"]).ok(), &["+-- ours"]);
    assert_has(&project.mewkit(&["handlers", "eject", "build-verify"]).ok(), &[&format!("{module}: it has your")]);
}

#[test]
fn init_names_the_handlers_that_another_release_ejected() {
    let project = with_ejected();
    project.mewkit(&["handlers", "eject", "--force", "build-verify", "post-write"]).ok();
    let warned = project.mewkit(&["init"]).stderr;
    assert_has(&warned, &["budget-tracker, loop-detection, pre-completion-check.", "eject --force"]);
    project.mewkit(&["handlers", "eject", "--force", "--all"]).ok();
    assert_eq!(project.mewkit(&["init"]).stderr, "");
}

#[test]
fn under_an_earlier_registration_undo_works_and_the_user_is_told_that_redaction_does_not() {
    let project = Scratch::new();
    let hook = |lane: &str, event: &str| {
        let command = format!("command -v mewkit >/dev/null || exit 0; mewkit {lane} {event} --host claude");
        json!({ "hooks": [{ "type": "command", "command": command }] })
    };
    let mut hooks = json!({});
    for event in ["SessionStart", "UserPromptSubmit", "PreToolUse"] {
        hooks[event] = json!([hook("guard", event), hook("run", event)]);
    }
    for event in ["PostToolUse", "PostToolUseFailure", "Stop", "SessionEnd"] {
        hooks[event] = json!([hook("run", event)]);
    }
    project.write(".claude/settings.json", json!({ "hooks": hooks }).to_string()).write("a.txt", "mine\n");
    let start = project.payload("SessionStart", json!({ "source": "startup" }));
    project.guard(&start);
    assert_has(project.run(&start).notice(), &["may show secrets", "mewkit init --host claude"]);

    let call = json!({ "command": "sh fix.sh" });
    for payload in [project.prompt("go"), project.before("Bash", call.clone())] {
        assert!(project.guard(&payload).is_silent() && project.run(&payload).is_silent());
    }
    project.write("a.txt", "lost\n").run(&project.after("Bash", call));
    project.mewkit(&["undo", "--yes"]).ok();
    assert_eq!(project.read("a.txt"), "mine\n");

    project.mewkit(&["init"]).ok();
    assert_eq!(project.run(&start).notice(), "");
}
