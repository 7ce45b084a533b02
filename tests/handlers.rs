//! `mewkit handlers`, the journal, and the Lua tests of everything that ships.

mod common;

use std::{
    fs,
    io::{BufRead, BufReader},
};

use common::{Scratch, assert_has, copy_tree, repository};
use serde_json::{Value, json};

#[test]
fn the_built_in_handlers_and_guards_pass_their_tests() {
    let project = Scratch::new();
    let report = project.mewkit(&["handlers", "test", "--built-in"]).ok();
    for handler in project.mewkit(&["handlers", "list", "--json"]).json()["handlers"].as_array().unwrap() {
        assert_has(&report, &[&format!("lua/handlers/{}.test.lua", handler["name"].as_str().unwrap())]);
    }
}

#[test]
fn ejected_copies_pass_the_same_tests() {
    let project = Scratch::new();
    project.mewkit(&["handlers", "eject", "--all"]).ok();
    assert_has(&project.mewkit(&["handlers", "test"]).ok(), &[".claude/hooks/loop-detection.test.lua", " 0 failed"]);
    let list = project.mewkit(&["handlers", "list", "--json"]).json();
    assert!(list["handlers"].as_array().unwrap().iter().all(|handler| handler["source"] == "project"));
    assert_eq!((&list["unlisted_scripts"], &list["problems"]), (&json!([]), &json!([])));
}

#[test]
fn the_examples_pass_their_tests_and_are_in_the_docs() {
    let project = Scratch::new();
    copy_tree(&repository("examples/hooks"), &project.path(".claude/hooks"));
    let (report, docs) =
        (project.mewkit(&["handlers", "test"]).ok(), fs::read_to_string(repository("docs/reference/handlers.md")));
    let list = project.mewkit(&["handlers", "list", "--json"]).json();
    assert_eq!(list["unlisted_scripts"], json!([]));
    for example in list["handlers"].as_array().unwrap().iter().filter(|handler| handler["source"] == "project") {
        let name = example["name"].as_str().unwrap();
        assert_has(&report, &[&format!("{name}.test.lua")]);
        assert_has(docs.as_ref().unwrap(), &[&format!("examples/hooks/{name}.lua")]);
    }
}

#[test]
fn eject_keeps_changes_and_diff_shows_them() {
    let (project, script) = (Scratch::new(), ".claude/hooks/loop-detection.lua");
    assert_has(&project.mewkit(&["handlers", "diff", "loop-detection"]).ok(), &["no copy"]);
    assert_has(&project.mewkit(&["handlers", "eject", "loop-detection"]).ok(), &[script, "lib/files/kind.lua"]);
    assert_has(&project.mewkit(&["handlers", "diff", "loop-detection"]).ok(), &["the same"]);
    project.write(script, project.read(script) + "-- ours\n");
    assert_has(&project.mewkit(&["handlers", "eject", "loop-detection"]).ok(), &["your changes"]);
    assert_has(&project.mewkit(&["handlers", "diff", "loop-detection"]).ok(), &["+-- ours"]);
    assert_has(&project.mewkit(&["handlers", "eject", "loop"]).failed(), &["loop-detection"]);
    assert_has(&project.mewkit(&["handlers", "eject", "privacy-block"]).failed(), &["is a guard"]);
}

#[test]
fn new_writes_a_passing_handler_for_any_event() {
    let project = Scratch::new();
    let manifest = "-- ours }\r\nreturn { { name = 'loop-detection', enabled = false } -- last }\r\n}\r\n";
    project.write(".claude/hooks/handlers.lua", manifest);
    let events = ["PreToolUse", "posttooluse", "UserPromptSubmit", "Stop", "SessionStart", "PreCompact", "BeforeTool"];
    for event in events {
        project.mewkit(&["handlers", "new", &format!("on-{event}"), "--on", event]).ok();
    }
    assert_has(&project.mewkit(&["handlers", "test"]).ok(), &["on-PreCompact.test.lua", "11 passed"]);
    assert_has(&project.read(".claude/hooks/handlers.lua"), &["-- ours }\r\n", "false }, -- last }\r\n  { name"]);
    assert!(project.path(".luarc.json").exists());
}

#[test]
fn new_loses_nothing() {
    let project = Scratch::new();
    project.handler("mine", "");
    for (name, cause) in [("mine", "already exists"), ("../x", "cannot be"), ("build-verify", "eject")] {
        assert_has(&project.mewkit(&["handlers", "new", name]).failed(), &[cause]);
    }
    project.write(".claude/hooks/handlers.lua", "return { oops, ( }");
    assert_has(&project.mewkit(&["handlers", "new", "rule"]).failed(), &["nothing was written", "handlers.lua:"]);
    assert_eq!(project.read(".claude/hooks/handlers.lua"), "return { oops, ( }");
    assert!(!project.path(".claude/hooks/rule.lua").exists());
}

#[test]
fn a_failing_test_shows_file_line_expected_and_actual() {
    let mut project = Scratch::new();
    project.set("FLAVOUR", "outer").manifest("{ name = 'rule', on = 'Stop' }");
    project.handler("rule", "return { notify = mewkit.env.get('FLAVOUR') or os.date('!%Y') }");
    let test = "local test = require('mewkit.test')\n\
                test('wrong', function(t) t.env('FLAVOUR', 'mint')\n t.stop():blocks('no') end)\n\
                test('right', function(t) t.clock('2031-05-01T00:00:00Z') t.stop():notifies('2031') end)";
    project.write(".claude/hooks/rule.test.lua", test);
    let report = project.mewkit(&["handlers", "test", "rule"]).failed();
    assert_has(
        &report,
        &["rule.test.lua:3", r#"expected: block with "no""#, r#"actual:   notify "mint""#, "1 passed, 1 failed"],
    );
    assert!(!project.path(".meowkit").exists());
    project.manifest("");
    assert_has(&project.mewkit(&["handlers", "test"]).failed(), &["no handler named rule"]);
}

#[test]
fn list_says_why_a_handler_is_off_and_what_is_missing() {
    let mut project = Scratch::new();
    project.mewkit(&["init"]).ok();
    project.manifest("{ name = 'rule', on = 'PreCompact', tools = 'Edit|Wirte', permissions = { exec = { 'make' } } }");
    project.handler("rule", "require('helper')").handler("stray", "").write(".claude/hooks/helper.lua", "");
    let list = project.set("MEOWKIT_LOOP_DETECT", "off").mewkit(&["handlers", "list"]).ok();
    assert_has(
        &list,
        &["MEOWKIT_LOOP_DETECT is off", "may run make", "stray.lua is not in", "not registered for PreCompact:"],
    );
    assert_has(&list, &["did you mean `Write`?"]);
    assert!(!list.contains("helper.lua"));
}

fn busy_project() -> Scratch {
    let project = Scratch::new();
    project.manifest("{ name = 'loud', on = 'PreToolUse' }, { name = 'idle', on = 'PreToolUse' }, { name = 'echo', on = 'UserPromptSubmit' }");
    project
        .handler("loud", r"print('saw', '\27[2J', { 1 }) return { block = 'not ' .. event.command }")
        .handler("idle", "");
    project.handler("echo", "return { context = event.prompt, notify = event.prompt }");
    project
}

#[test]
fn the_journal_has_reasons_and_prints_but_no_secret_prompt_or_content() {
    let project = busy_project();
    project.run(&project.before("Bash", json!({ "command": "mysql --password=hunter2hunter2" })));
    project.run(&project.prompt("a private thought"));
    project.run(&project.after("Write", json!({ "file_path": "a.md", "content": "private content" })));
    let journal = project.read(".meowkit/telemetry/journal.jsonl");
    assert_eq!(journal.lines().count(), 3);
    assert!(!journal.contains("hunter2") && !journal.contains("private"), "{journal}");
    let log = project.mewkit(&["log"]).ok();
    assert_has(&log, &["PreToolUse Bash mysql", "block   loud: not mysql", "saw", "[1]", "context echo"]);
    assert!(!log.contains('\u{1b}') && !log.contains("a.md"));
    assert_eq!(project.mewkit(&["log", "--json", "--session", "other"]).ok(), "");
}

#[test]
fn the_journal_is_bounded_and_cannot_change_a_verdict() {
    let (project, journal) = (busy_project(), ".meowkit/telemetry/journal.jsonl");
    let call = || project.run(&project.before("Bash", json!({ "command": "ls" })));
    project.write(journal, "x".repeat(4 << 20) + "\n");
    (0..2).for_each(|_| drop(call()));
    assert_eq!(project.read(journal).lines().count(), 1);
    assert_eq!(project.mewkit(&["log", "--json"]).ok().lines().count(), 2);
    fs::remove_file(project.path(journal)).unwrap();
    fs::create_dir(project.path(journal)).unwrap();
    let reply = call();
    assert_eq!((reply.block(), reply.notice()), ("not ls", ""));
}

#[test]
fn log_follows_new_calls() {
    let project = busy_project();
    let mut follower = common::start(&mut project.command(&["log", "--follow", "--json"]));
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    for program in ["ls", "pwd"] {
        project.run(&project.before("Bash", json!({ "command": program })));
        assert_eq!(serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap()["target"], program);
    }
    follower.kill().and_then(|()| follower.wait()).unwrap();
}

#[test]
fn audit_counts_runs_and_names_dead_weight() {
    let project = busy_project();
    (0..3).for_each(|_| drop(project.run(&project.before("Bash", json!({ "command": "ls" })))));
    let audit = project.mewkit(&["handlers", "audit", "--json"]).json();
    let loud = audit["handlers"].as_array().unwrap().iter().find(|record| record["name"] == "loud").unwrap();
    assert_eq!([&loud["runs"], &loud["fired"], &loud["errors"], &loud["model_bytes"]], [3, 3, 0, 18]);
    let text = project.mewkit(&["handlers", "audit"]).ok();
    let idle = text.split_once("never fired").unwrap().1;
    assert!(idle.contains("idle:") && !idle.contains("loud"));
}

#[test]
fn handlers_that_cannot_apply_do_not_run_and_are_not_blamed() {
    let project = Scratch::new();
    let start = project.payload("SessionStart", json!({ "source": "startup" }));
    project.write(".claude/.env", "MEOW_JIRA_EMAIL=\n").run(&start);
    let audit = project.mewkit(&["handlers", "audit"]).ok();
    assert!(audit.contains("model-detector") && !audit.contains("jira") && !audit.contains("bridge"), "{audit}");

    project.write(".claude/hooks/dispatch.cjs", "").run(&start);
    std::fs::remove_file(project.path(".claude/hooks/dispatch.cjs")).unwrap();
    let audit = project.mewkit(&["handlers", "audit", "--json"]).json();
    assert!(audit["handlers"].to_string().contains("bridge") && !audit["never_fired"].to_string().contains("bridge"));
}

#[test]
fn a_mistake_in_a_test_is_shown_at_its_line_with_what_was_printed() {
    let project = Scratch::new();
    project.manifest("{ name = 'rule', on = 'PreToolUse' }").handler("rule", "print('seen')");
    for (body, shown) in [
        ("t.shell('ls').allows()", "rule.test.lua:3: write :allows(), with a colon"),
        ("t:shell('ls')", "rule.test.lua:3: write t.shell(), with a dot"),
        ("t.shell('ls', { status = 'passed' })", "rule.test.lua:3: "),
        ("t.with('privacy-blok') t.shell('ls')", "rule.test.lua:3: there is no handler or guard named privacy-blok"),
        ("return t.shell('ls'):blocks()", "rule.test.lua:2:\n"),
        ("t.shell('ls'):blocks()", "printed: seen"),
    ] {
        let test = format!("local test = require('mewkit.test')\ntest('it', function(t)\n{body}\nend)");
        let report = project.write(".claude/hooks/rule.test.lua", test).mewkit(&["handlers", "test"]).failed();
        assert_has(&report, &[shown]);
        assert!(!report.contains("traceback") && !report.contains("lua/engine"), "{report}");
    }
}

#[test]
fn tests_in_directories_run_and_an_entry_that_does_not_load_fails() {
    let (project, entry) = (Scratch::new(), "{ name = 'ours', script = 'rules/stop', on = 'Stop' }");
    project.manifest(entry).handler("rules/stop", "return { block = 'no' }");
    project
        .write(".claude/hooks/rules/stop.test.lua", "require('mewkit.test')('it', function(t) t.stop():blocks() end)");
    assert_has(&project.mewkit(&["handlers", "test"]).ok(), &["rules/stop.test.lua", "1 passed"]);
    assert_has(&project.mewkit(&["handlers", "test", "stop"]).ok(), &["1 passed"]);
    project.manifest(&format!("{entry}, {{ name = 'gone', on = 'Stop' }}, {{ name = 'odd', on = 'Stpo' }}"));
    assert_has(&project.mewkit(&["handlers", "test"]).failed(), &["gone", "Stpo", "1 passed, 2 failed"]);
}
