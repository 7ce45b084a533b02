//! Rolling a rule out: trying it on past sessions, observing, and `##allow`.

mod common;

use common::{Scratch, assert_has, in_parallel};
use serde_json::{Value, json};

const CONFIG: &str = ".meowkit.config.json";

fn shell(project: &Scratch, command: &str) -> Value {
    project.before("Bash", json!({ "command": command }))
}

/// A project whose rule refuses commands that mention `deploy`.
fn ruled(keys: &str) -> Scratch {
    let project = Scratch::new();
    project.write(CONFIG, r#"{"features": {"gates": false}}"#).write(".env", "API_KEY=sk9Xq27LmPz04Tr8Wv\n");
    project.manifest(&format!("{{ name = 'rule', on = 'PreToolUse', tools = 'Bash', {keys} }},"));
    project.handler("rule", "return { block = event.command:find('deploy') and 'not today' }");
    project
}

fn allow(project: &Scratch) -> String {
    project.guard(&project.prompt("##allow")).notice().to_owned()
}

/// Whether the guards and the handlers refuse it.
fn refused(project: &Scratch, call: &Value) -> [bool; 2] {
    [project.guard(call), project.run(call)].map(|reply| !reply.block().is_empty())
}

#[test]
fn an_observers_verdict_goes_only_to_the_journal() {
    let project = ruled("observe = true, on_error = 'block', permissions = { rewrite = true }");
    for body in ["return { block = 'no', context = 'a', notify = 'b' }", "return { halt = 'stop' }", "error('oops')"] {
        assert!(project.handler("rule", body).run(&shell(&project, "ls")).is_silent(), "{body}");
    }
    project.handler("rule", "return { ask = mewkit.fs.read('.env'):match('=(%w+)') }").run(&shell(&project, "ls"));
    let log = project.mewkit(&["log"]).ok();
    assert_has(&log, &["block   rule (observed): no", "halt    rule (observed)", "oops", "[REDACTED:API_KEY]"]);
    assert_has(&project.mewkit(&["handlers", "list"]).ok(), &["observes"]);
    project.manifest("{ name = 'rule', on = 'PreToolUse', observe = 'yes' }");
    assert_has(project.run(&shell(&project, "ls")).notice(), &["`observe` must be true or false"]);
}

#[test]
fn later_handlers_do_not_see_an_observers_rewrite() {
    let project = Scratch::new();
    project.manifest(
        "{ name = 'a', on = 'PreToolUse', observe = true, permissions = { rewrite = true } },
         { name = 'b', on = 'PreToolUse' }",
    );
    project.handler("a", "return { rewrite = { command = 'pwd' } }").handler("b", "return event.command");
    let reply = project.run(&shell(&project, "ls"));
    assert_eq!((reply.context(), &reply.0["hookSpecificOutput"]["updatedInput"]), ("ls", &Value::Null));
    assert_has(&project.mewkit(&["log"]).ok(), &["rewrite a (observed)"]);
}

#[test]
fn guards_can_observe_but_not_self_protection_or_redaction() {
    let project = ruled("");
    project.write(CONFIG, r#"{"guards": {"observe": ["privacy-block"]}}"#);
    assert!(project.guard(&project.before("Read", json!({ "file_path": ".env" }))).is_silent());
    assert_has(&project.mewkit(&["log"]).ok(), &["privacy-block (observed)"]);

    project.write(CONFIG, r#"{"guards": {"observe": ["self-protection", "secret-values", "gate-enforcement"]}}"#);
    let reply = project.guard(&shell(&project, "rm -r .meowkit/state"));
    assert_has(reply.block(), &["self-protection"]);
    assert_has(reply.notice(), &["`self-protection` in guards.observe has no effect", "privacy-block"]);
    let leak = project.before("Write", json!({ "file_path": "a.md", "content": "sk9Xq27LmPz04Tr8Wv" }));
    assert_has(project.guard(&leak).block(), &["API_KEY"]);
    assert_has(&project.mewkit(&["handlers", "list"]).ok(), &["`secret-values` in guards.observe"]);
}

#[test]
fn allow_lets_the_latest_refused_call_through_both_lanes_once() {
    let project = ruled("");
    assert_has(&allow(&project), &["no refused call"]);
    let (earlier, mut call) = (shell(&project, "deploy"), shell(&project, "cat .env && deploy"));
    assert_eq!(refused(&project, &earlier), [false, true]);
    for reply in [project.guard(&call), project.run(&call)] {
        assert!(reply.offers_allow());
    }
    assert_has(&allow(&project), &["allowed the refused call (Bash cat deploy .env)"]);

    let mut elsewhere = call.clone();
    elsewhere["session_id"] = json!("s2");
    assert_eq!(refused(&project, &elsewhere), [true, true]);
    assert_eq!(refused(&project, &earlier), [false, true]);
    (call["tool_use_id"], call["tool_input"]["description"]) = (json!("another"), json!("Once more"));
    assert_eq!(refused(&project, &call), [false, false]);
    assert_eq!(refused(&project, &call), [true, true]);
    assert_has(&project.mewkit(&["log"]).ok(), &["the user allowed", "allowed rule", "allowed privacy-block"]);
}

#[test]
fn allow_still_reaches_a_refusal_after_a_question_about_it() {
    let project = ruled("");
    let call = shell(&project, "deploy");
    assert_ne!(refused(&project, &call), [false, false]);
    project.guard(&project.prompt("why was that refused?"));
    assert_has(&allow(&project), &["the user allowed"]);
    assert_eq!(refused(&project, &call), [false, false]);
}

#[test]
fn a_lane_that_had_no_objection_uses_it_up_too_and_parallel_calls_share_one() {
    let project = ruled("");
    let call = shell(&project, "deploy");
    refused(&project, &call);
    allow(&project);
    assert!(project.guard(&call).is_silent());
    let jobs = (0..6).map(|_| (project.command(&["run", "PreToolUse"]), call.to_string())).collect();
    assert_eq!(in_parallel(jobs).into_iter().filter(|output| output.stdout.is_empty()).count(), 1);
    allow(&project);
    assert_eq!(refused(&project, &call), [false, false]);
    assert_has(&allow(&project), &["no refused call"]);
}

#[test]
fn allow_covers_the_guards_second_look_at_a_rewritten_call() {
    let project = ruled("permissions = { rewrite = true }");
    project.handler("rule", "return { rewrite = { command = 'cat .env' } }");
    let call = shell(&project, "ls");
    assert_eq!(project.run(&call).0.to_string().matches("##allow").count(), 1);
    allow(&project);
    assert_eq!(project.run(&call).0["hookSpecificOutput"]["updatedInput"]["command"], "cat .env");
    assert_eq!(refused(&project, &call), [false, true]);
}

#[test]
fn a_question_is_a_refusal_only_where_the_host_cannot_ask() {
    let project = ruled("");
    project.handler("rule", "return { ask = 'sure?' }");
    let call = shell(&project, "ls");
    assert_eq!(project.run(&call).ask(), "sure?");
    assert_has(&allow(&project), &["no refused call"]);
    let mut on_codex = call.clone();
    on_codex.as_object_mut().unwrap().remove("prompt_id");
    on_codex["turn_id"] = json!("t1");
    let ask = || project.mewkit_with_input(&["run", "PreToolUse", "--host", "codex"], on_codex.to_string()).reply();
    assert!(ask().offers_allow());
    allow(&project);
    assert!(ask().is_silent());
}

#[test]
fn allow_never_lifts_self_protection_redaction_or_the_cap() {
    let project = ruled("");
    let leak = project.before("Write", json!({ "file_path": "a.md", "content": "sk9Xq27LmPz04Tr8Wv" }));
    for (call, by) in [(shell(&project, "rm -r .meowkit/state; deploy"), "self-protection"), (leak, "secret-values")] {
        assert!(!project.guard(&call).offers_allow());
        project.run(&call);
        assert_has(&allow(&project), &["nothing is allowed", by]);
        assert!(refused(&project, &call)[0]);
    }

    let call = shell(&project, "cat .env");
    refused(&project, &call);
    allow(&project);
    project.run(&project.prompt("##budget 0"));
    project.guard(&call);
    let capped = project.run(&call);
    assert!(capped.halt().contains("BUDGET_BLOCK") && !capped.offers_allow());
    assert_has(&allow(&project), &["nothing is allowed", "budget-tracker"]);
    project.run(&project.prompt("##budget 5"));
    assert_eq!(refused(&project, &call), [true, false]);
    assert_has(&allow(&project), &["the user allowed"]);
}

#[test]
fn strict_mode_refuses_allow_and_no_handler_can_give_it() {
    let mut project = ruled("");
    let call = shell(&project, "deploy");
    assert!(!project.set("MEOWKIT_MODE", "strict").run(&call).offers_allow());
    assert_has(&allow(&project), &["refused in strict mode"]);
    assert!(refused(&project, &call)[1]);
    assert_has(project.handler("rule", "mewkit.refusal.allow()").run(&call).notice(), &["only the guards"]);
}

#[test]
fn replay_takes_every_session_of_the_project_and_handlers_can_read_git() {
    let project = ruled("observe = true");
    project.commit_all().handler("rule", "return { block = mewkit.git.read({ 'log', '--format=after %s' }) }");
    let stored = project.home.join(".claude/projects/any");
    std::fs::create_dir_all(&stored).unwrap();
    for (name, cwd) in [("one", &project.root), ("two", &project.root), ("other", &project.home)] {
        let call = json!({ "type": "tool_use", "id": "1", "name": "Bash", "input": { "command": name } });
        let line = json!({ "type": "assistant", "cwd": cwd, "message": { "content": [call] } });
        std::fs::write(stored.join(name).with_extension("jsonl"), format!("{line}\n")).unwrap();
    }
    let shown = project.mewkit(&["replay", "--all", "--handler", "rule"]).ok();
    assert_has(&shown, &["Bash one", "Bash two", "blocked by rule (observed)", "after work"]);
    assert!(!shown.contains("Bash other"));
    assert_eq!(project.mewkit(&["replay", "--json"]).json()["sessions"].as_array().unwrap().len(), 1);
}
