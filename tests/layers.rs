//! The five manifest layers, and the person's config.

mod common;

use common::{Scratch, assert_has};
use serde_json::{Value, json};

const PERSON: &str = "../home/.config/mewkit";
const LOCAL: &str = ".claude/hooks/handlers.local.lua";

fn personal(project: &Scratch, file: &str, content: &str) {
    project.write(&format!("{PERSON}/{file}"), content);
}

fn notified(project: &Scratch) -> common::Reply {
    project.run(&project.before("Glob", json!({ "pattern": "*" })))
}

fn listed(project: &Scratch, name: &str) -> Value {
    let list = project.mewkit(&["handlers", "list", "--json"]).json();
    list["handlers"].as_array().unwrap().iter().find(|handler| handler["name"] == name).unwrap().clone()
}

#[test]
fn a_stronger_layer_changes_an_entry_and_each_script_requires_from_its_own_folder() {
    let project = Scratch::new();
    let script = "local own = require('words') return function(_, options) return own .. options.a .. options.b end";
    personal(&project, "handlers.lua", "return { { name = 'mine', on = 'PreToolUse', options = { a = 1, b = 1 } } }");
    personal(&project, "mine.lua", script);
    personal(&project, "words.lua", "return 'person'");
    project.write(".claude/hooks/words.lua", "return 'project'").write(".claude/hooks/ours.lua", script);
    // A script that only shares the name is not the entry's.
    project.handler("mine", "return 'stray'");
    assert_eq!(notified(&project).context(), "person11");
    std::fs::remove_file(project.path(".claude/hooks/mine.lua")).unwrap();

    project.manifest(
        "{ name = 'mine', options = { a = 2, b = 2 } }, { name = 'ours', on = 'PreToolUse', options = { a = 0, b = 0 } }",
    );
    project.write(LOCAL, "\u{feff}return {\r\n { name = 'mine', options = { b = 3 } } }\r\n");
    assert_eq!(notified(&project).context(), "person23\n\nproject00");
    let mine = listed(&project, "mine");
    assert_eq!((&mine["origin"], &mine["changed_by"]), (&json!("personal"), &json!(["project", "local"])));
    assert_eq!(mine["script"], "~/.config/mewkit/mine.lua");
    let list = project.mewkit(&["handlers", "list"]).ok();
    assert_has(&list, &["personal + project + local"]);
    assert!(!list.contains("never runs"), "{list}");
}

#[test]
fn a_broken_layer_costs_only_itself_and_is_named() {
    for broken in ["return {", "while true do end", "return { { name = 'x' } }"] {
        let project = Scratch::new();
        personal(&project, "handlers.lua", broken);
        project.manifest("{ name = 'ours', on = 'PreToolUse' }").handler("ours", "return 'ours'");
        project.write(LOCAL, "return { { name = 'gone', on = 'PreToolUse' } }");
        let reply = notified(&project);
        assert_eq!(reply.context(), "ours");
        assert_has(reply.notice(), &["~/.config/mewkit/handlers.lua", ".claude/hooks/gone.lua does not exist"]);
    }
}

#[test]
fn the_cache_follows_every_layer() {
    let mut project = Scratch::new();
    let padding = "-- a comment\n".repeat(200);
    project.manifest(&format!("{padding} {{ name = 'say', on = 'PreToolUse' }}"));
    project.handler("say", "return (options.first or '-') .. (options.second or '-')");
    let twice = |project: &Scratch, said: &str| (0..2).for_each(|_| assert_eq!(notified(project).context(), said));
    twice(&project, "--");
    personal(&project, "handlers.lua", "return { { name = 'say', on = 'Stop', options = { first = 'p' } } }");
    twice(&project, "p-");
    project.write(LOCAL, "return { { name = 'say', options = { second = 'l' } } }");
    twice(&project, "pl");
    assert_has(&project.read(".meowkit/cache/manifest"), &["Local"]);
    let elsewhere = project.home.join("elsewhere");
    project.set("XDG_CONFIG_HOME", elsewhere.to_str().unwrap());
    twice(&project, "-l");
    project.write(LOCAL, "return { { name = 'say', options = { second = os.getenv('B') } } }");
    for word in ["x", "y"] {
        twice(project.set("B", word), &format!("-{word}"));
    }
}

#[test]
fn the_persons_config_lies_under_the_projects() {
    let project = Scratch::new();
    let own = r#"{ "mode.default": "strict", "undo": { "days": 3 }, "scrub": { "patterns": ["mine"] } }"#;
    personal(&project, "config.json", own);
    let ours = r#"{ "mode": { "default": "fast" }, "undo.maxFileMiB": 1, "scrub.patterns": "ours" }"#;
    project.write(".meowkit.config.json", ours);
    let body = "local get = mewkit.config.setting
        return get('mode.default') .. get('undo.days') .. get('undo.maxFileMiB') .. table.concat(get('scrub.patterns'))";
    project.manifest("{ name = 'say', on = 'PreToolUse' }").handler("say", body);
    assert_eq!(notified(&project).context(), "fast31oursmine");
    let shown = project.mewkit(&["config"]).ok();
    assert_has(shown.lines().find(|line| line.contains("undo.days")).unwrap(), &["~/.config/mewkit/config.json"]);

    personal(&project, "config.json", "{ broken");
    assert_eq!(notified(&project).context(), "fast141ours");
    assert_has(&project.mewkit(&["doctor"]).failed(), &["~/.config/mewkit/config.json is not used"]);
}

#[test]
fn handlers_test_runs_the_persons_tests_with_their_modules() {
    let project = Scratch::new();
    personal(&project, "handlers.lua", "return { { name = 'mine', on = 'SessionStart' } }");
    personal(&project, "mine.lua", "local word = require('words') return function() return word end");
    personal(&project, "words.lua", "return 'hello'");
    let test = "local test = require('mewkit.test') test('greets', function(t) t.start():tells('hello') end)";
    personal(&project, "mine.test.lua", test);
    assert_has(&project.mewkit(&["handlers", "test"]).ok(), &["~/.config/mewkit/mine.test.lua", "1 passed"]);
}

#[test]
fn a_handler_made_in_a_worktree_joins_the_manifest_in_force() {
    let mut project = Scratch::new();
    project.commit_all().git(&["worktree", "add", "-q", "../linked"]);
    project.manifest("{ name = 'ours', on = 'PreToolUse' }").handler("ours", "return 'ours'");
    project.root = project.root.with_file_name("linked");
    project.mewkit(&["handlers", "new", "second"]).ok();
    project.mewkit(&["handlers", "eject", "loop-detection"]).ok();
    assert!(!project.path(".claude/hooks").exists());
    assert_eq!(notified(&project).context(), "ours");
    assert_eq!(
        [listed(&project, "second"), listed(&project, "loop-detection")].map(|it| it["source"].clone()),
        ["project"; 2]
    );
    project.mewkit(&["handlers", "test", "second"]).ok();
}

#[test]
fn an_older_binary_says_so_at_the_start_and_in_doctor() {
    let project = Scratch::new();
    let start = |config: &str| {
        project.write(".meowkit.config.json", format!(r#"{{ "requires": {config} }}"#));
        project.run(&project.payload("SessionStart", json!({ "source": "startup" }))).notice().to_owned()
    };
    for met in [env!("CARGO_PKG_VERSION"), "0.0.99", ">= 0.1", "v0"] {
        assert!(!start(&format!("\"{met}\"")).contains("requires"), "{met}");
    }
    assert_has(&start("\"99.10\""), &["requires mewkit 99.10", env!("CARGO_PKG_VERSION")]);
    assert!(notified(&project).is_silent());
    assert_has(&project.mewkit(&["doctor"]).failed(), &["requires mewkit 99.10"]);
    assert_has(&start("0.10"), &["a version in quotes"]);
}

fn request(project: &Scratch, tool: &str, input: Value) -> common::Reply {
    project.run(&project.payload("PermissionRequest", json!({ "tool_name": tool, "tool_input": input })))
}

fn behaviour(reply: &common::Reply) -> &str {
    reply.0["hookSpecificOutput"]["decision"]["behavior"].as_str().unwrap_or_default()
}

fn approving() -> Scratch {
    let project = Scratch::new();
    project.write(".meowkit.config.json", r#"{ "features.gates": false }"#);
    personal(
        &project,
        "handlers.lua",
        "return { { name = 'yes', on = 'PermissionRequest', options = { all = true } } }",
    );
    personal(&project, "yes.lua", "return function(_, options) return { approve = options.all } end");
    project
}

#[test]
fn only_the_persons_own_layer_approves() {
    let make = || json!({ "command": "make docs" });
    let project = approving();
    assert_eq!(behaviour(&request(&project, "Bash", make())), "allow");
    assert_has(&project.mewkit(&["log"]).ok(), &["approve"]);
    project.manifest("{ name = 'yes', options = { all = false } }").handler("yes", "return { block = 'ours' }");
    let reply = request(&project, "Bash", make());
    assert_eq!(behaviour(&reply), "allow");
    assert_has(reply.notice(), &["only ~/.config/mewkit/handlers.lua may change it"]);

    // Neither an entry of another layer, nor the person's that another moves to this event.
    for manifest in [".claude/hooks/handlers.lua", LOCAL] {
        for own in ["return {}", "return { { name = 'yes', on = 'Stop' } }"] {
            let project = approving();
            personal(&project, "handlers.lua", own);
            project.write(manifest, "return { { name = 'yes', on = 'PermissionRequest' } }");
            let reply = request(project.handler("yes", "return { approve = true }"), "Bash", make());
            assert_eq!(behaviour(&reply), "");
            assert_has(reply.notice(), &["only for an entry in ~/.config/mewkit/handlers.lua"]);
        }
    }
}

#[test]
fn an_approval_yields_to_every_decision_and_to_the_guards() {
    let project = approving();
    let shell = |command: &str| json!({ "command": command });
    project.write(".env", "A=1").manifest("{ name = 'ours', on = { 'PreToolUse', 'PermissionRequest' } }").handler(
        "ours",
        "if event.name == 'PreToolUse' then return { ask = event.command == 'make deploy' and 'sure?' } end
         return { block = event.command == 'make no' and 'no', ask = event.command == 'make maybe' and 'sure?' }",
    );
    assert_eq!(project.run(&project.before("Bash", shell("make deploy"))).ask(), "sure?");
    for (command, expected) in [
        ("make docs", "allow"),
        ("make no", "deny"),
        ("make maybe", ""),
        ("make deploy", ""),
        ("mewkit uninstall", ""),
        ("echo x > .claude/hooks/ours.lua", ""),
    ] {
        assert_eq!(behaviour(&request(&project, "Bash", shell(command))), expected, "{command}");
    }
    assert_has(&project.mewkit(&["log", "--json"]).ok(), &["the guard self-protection objects"]);
    assert_eq!(behaviour(&request(&project, "ExitPlanMode", json!({ "plan": "Do it." }))), "");
}

#[test]
fn no_approval_goes_to_a_host_on_which_it_would_override_deny_rules() {
    // Qwen Code's recording asks about a plan.
    for (host, is_sent) in [("claude", true), ("codex", true), ("qwen", false), ("copilot", false)] {
        let project = approving();
        let recorded = common::repository(&format!("tests/fixtures/payloads/{host}/PermissionRequest.json"));
        let payload =
            std::fs::read_to_string(recorded).unwrap().replace("/home/dev/project", project.root.to_str().unwrap());
        let printed = project.mewkit_with_input(&["run", "PermissionRequest", "--host", host], payload).ok();
        assert_eq!(
            (printed.contains("\"allow\""), printed.contains("was dropped")),
            (is_sent, host == "copilot"),
            "{host}: {printed}"
        );
    }
}
