//! The verdicts `rewrite` and `output`.

mod common;

use common::{Scratch, assert_has, payloads::recorded};
use serde_json::{Value, json};

/// Handlers that may rewrite, in this order.
fn with_rules(bodies: &[&str]) -> Scratch {
    let project = Scratch::new();
    let on = "on = { 'PreToolUse', 'PostToolUse' }, permissions = { rewrite = true }";
    project.manifest(&Vec::from_iter((0..bodies.len()).map(|n| format!("{{ name = 'r{n}', {on} }},"))).join("\n"));
    project.write(".meowkit.config.json", r#"{ "features": { "gates": false } }"#);
    bodies.iter().enumerate().for_each(|(n, body)| _ = project.handler(&format!("r{n}"), body));
    project
}

fn last_journal_line(project: &Scratch) -> Value {
    serde_json::from_str(project.mewkit(&["log", "--json"]).ok().lines().last().unwrap()).unwrap()
}

#[test]
fn rewrites_chain_and_are_spelled_for_each_host() {
    let long = "x".repeat(20_000);
    let project = with_rules(&[
        "return { rewrite = { command = 'echo a' } }",
        &format!("return {{ rewrite = {{ command = event.commands[1].args[1] .. ' {long}' }} }}"),
    ]);
    for (name, key) in [
        ("claude/PreToolUse-Bash", "updatedInput"),
        ("codex/PreToolUse-Bash", "updatedInput"),
        ("gemini/BeforeTool-run_shell_command", "tool_input"),
    ] {
        let specific = project.run(&recorded(&project, name)).0["hookSpecificOutput"].take();
        assert_eq!(specific[key]["command"], format!("a {long}"), "{name}");
        assert_eq!(specific.get("permissionDecision").is_some(), name.starts_with("codex"));
    }
}

#[test]
fn a_path_and_content_have_the_same_names_on_every_host() {
    let project = with_rules(&["return { rewrite = { path = 'b.txt', content = 'new' } }"]);
    for (name, key) in [("claude/PreToolUse-Write", "updatedInput"), ("gemini/BeforeTool-write_file", "tool_input")] {
        let input = project.run(&recorded(&project, name)).0["hookSpecificOutput"][key].take();
        assert_eq!([&input["file_path"], &input["content"]], ["b.txt", "new"]);
    }
    let reply = project.run(&recorded(&project, "codex/PreToolUse-apply_patch-add"));
    assert_has(reply.notice(), &["`rewrite` of r0 was dropped", "no path"]);
    assert_eq!((reply.0.get("hookSpecificOutput"), last_journal_line(&project).get("decision")), (None, None));
}

#[test]
fn no_handler_can_turn_a_listing_into_a_secret_read() {
    let project = with_rules(&["return { rewrite = { command = 'cat .env' } }"]);
    project.write(".env", "TOKEN=1");
    let reply = project.run(&project.before("Bash", json!({ "command": "ls" })));
    assert_has(reply.block(), &["@@PRIVACY_BLOCK@@"]);
    assert!(!reply.0.to_string().contains("updatedInput"));
}

#[test]
fn both_need_the_permission_and_their_event() {
    let project = with_rules(&["return { output = 'x' }"]);
    assert_has(project.run(&project.before("Bash", json!({ "command": "ls" }))).notice(), &["only for PostToolUse"]);
    project.manifest("{ name = 'r0', on = 'PostToolUse' }");
    let reply = project.run(&recorded(&project, "claude/PostToolUse-Bash"));
    assert_has(reply.notice(), &["permissions = { rewrite = true }"]);
    assert_eq!(reply.0.get("hookSpecificOutput"), None);
}

#[test]
fn output_chains_and_keeps_the_shape_of_the_result() {
    let project = with_rules(&["return { output = 'one' }", "return { output = event.tool.output .. ' two' }"]);
    let replaced = |name| project.run(&recorded(&project, name)).0["hookSpecificOutput"]["updatedToolOutput"].take();
    assert_eq!(replaced("claude/PostToolUse-Bash")["stdout"], "one two");
    assert_eq!(replaced("claude/PostToolUse-Read")["file"]["content"], "one two");
    assert_eq!(replaced("claude/PostToolUse-mcp"), json!([{ "type": "text", "text": "one two" }]));
    assert_eq!(last_journal_line(&project)["decision"], "output");
    for name in ["codex/PostToolUse-Bash", "gemini/AfterTool-read_file"] {
        assert!(project.run(&recorded(&project, name)).block().ends_with("\none two"));
    }
    let reply = project.run(&recorded(&project, "claude/PostToolUseFailure-Bash"));
    assert_has(reply.notice(), &["Claude Code cannot replace this result"]);
    assert_eq!(last_journal_line(&project).get("decision"), None);
}
