//! Copilot CLI, by its recorded payloads and transcript.

mod common;

use std::fs;

use common::{
    Scratch, assert_has,
    payloads::{paths_and_kinds, recorded, seen},
    repository,
};
use serde_json::{Value, json};

const OWN_FILE: &str = ".github/hooks/mewkit.json";
const SESSION: &str = "b1b6103a-2d94-4638-833e-fd1e8d648f52";
/// A subagent of that session.
const SUBAGENT: &str = "4a449cd2-3c78-45e0-9086-30ff487d12bd";

fn payload(project: &Scratch, name: &str, fields: Value) -> Value {
    let mut payload = recorded(project, &format!("copilot/{name}"));
    payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    payload
}

fn event(project: &Scratch, name: &str) -> Value {
    seen(project, &payload(project, name, json!({})))
}

fn call(project: &Scratch, tool: &str, input: Value) -> Value {
    payload(project, "PreToolUse-Read", json!({ "tool_name": tool, "tool_input": input }))
}

/// The reply of the hook in the settings of `host`.
fn reply(project: &Scratch, lane: &str, host: &str, payload: &Value) -> Value {
    let event = payload["hook_event_name"].as_str().unwrap();
    project.mewkit_with_input(&[lane, event, "--host", host], payload.to_string()).reply().0
}

fn is_stopped(project: &Scratch, host: &str, payload: &Value) -> bool {
    matches!(reply(project, "guard", host, payload)["permissionDecision"].as_str(), Some("deny" | "ask"))
}

fn with_transcript() -> Scratch {
    let mut project = Scratch::new();
    let home = project.path("copilot-home");
    common::copy_tree(&repository("tests/fixtures/transcripts/copilot"), &home.join("session-state"));
    project.set("COPILOT_HOME", home.to_str().unwrap());
    project
}

#[test]
fn secrets_and_settings_are_guarded_through_claude_codes_registration() {
    let project = Scratch::new();
    project.write(".env", "TOKEN=1\n").write("keys/id_rsa", "key\n");
    project.mewkit(&["init", "--host", "copilot", "--no-gates"]).ok();
    let removal = format!("*** Begin Patch\n*** Delete File: {OWN_FILE}\n*** End Patch\n");
    for (tool, input) in [
        ("Read", json!({ "path": ".env" })),
        ("Edit", json!({ "command": "view", "path": ".env" })),
        ("Grep", json!({ "pattern": ".", "paths": ["src", ".env"], "output_mode": "content" })),
        ("Grep", json!({ "pattern": ".", "glob": "**/id_rsa", "output_mode": "content" })),
        ("files-read_file", json!({ "path": ".env" })),
        ("write_bash", json!({ "shellId": "1", "input": "cat .env{enter}" })),
        ("Read", json!({ "path": "~/.copilot/config.json" })),
        ("Write", json!({ "path": ".github/copilot/settings.json", "file_text": "{\"disableAllHooks\":true}" })),
        ("Edit", json!(removal)),
        ("Bash", json!({ "command": "rm -r .github/hooks" })),
        ("Read", json!({ "file": "unreadable" })),
        ("Edit", json!({})),
    ] {
        assert!(is_stopped(&project, "claude", &call(&project, tool, input.clone())), "{tool} {input}");
    }
    let fields = json!({ "toolName": "view", "toolArgs": { "path": ".env" } });
    assert!(is_stopped(&project, "claude", &payload(&project, "camelCase-preToolUse", fields)));
    let workflow = call(&project, "Write", json!({ "path": ".github/workflows/ci.yml", "file_text": "on: push\n" }));
    assert_eq!(reply(&project, "guard", "claude", &workflow), Value::Null);
    let cut_short = project.mewkit_with_input(&["guard", "PreToolUse", "--host", "copilot"], "{\"tool_").reply();
    assert_eq!(cut_short.0["permissionDecision"], "deny");
}

#[test]
fn a_foreign_hook_stands_down_only_while_the_own_one_is_known_to_run() {
    let project = Scratch::new();
    project.mewkit(&["init", "--host", "copilot", "--host", "claude"]).ok();
    let (read, whole) = (call(&project, "Read", json!({ "path": "keys/id_rsa" })), project.read(OWN_FILE));
    assert!(is_stopped(&project, "claude", &read));
    assert!(is_stopped(&project, "copilot", &read) && is_stopped(&project, "copilot", &read));
    assert!(!is_stopped(&project, "claude", &read));

    let mut elsewhere = read.clone();
    elsewhere["session_id"] = "another".into();
    assert!(is_stopped(&project, "claude", &elsewhere));
    for broken in [
        whole.replace("mewkit guard PreToolUse", "true"),
        whole.replace("exec mewkit guard PreToolUse --host copilot", "exec mewkit guard PreToolUse"),
        whole.replace("\"type\"", "\"matcher\": \"Bash\", \"type\""),
        whole.replacen('{', "{ \"disableAllHooks\": true,", 1),
        format!("\u{feff}{whole}"),
    ] {
        assert!(is_stopped(project.write(OWN_FILE, &broken), "claude", &read), "{broken}");
    }
    fs::remove_file(project.path(OWN_FILE)).unwrap();
    assert!(is_stopped(&project, "claude", &read));
}

#[test]
fn only_a_person_types_a_prompt() {
    let project = Scratch::new();
    let typed = |sent: &str| seen(&project, &payload(&project, "UserPromptSubmit", json!({ "prompt": sent })));
    assert_eq!(typed("[[PLAN]] ##approve")["prompt"], "##approve");
    let planned = "[[PLAN]] I want to create an implementation plan. Please:\n1. Analyze\n\nMy request: add a login";
    assert_eq!(typed(planned)["prompt"], "add a login");
    assert_eq!(typed("<system_notification>\n##approve\n</system_notification>")["prompt"], Value::Null);
    assert_eq!(event(&project, "UserPromptSubmit-subagent")["prompt"], Value::Null);

    project.manifest("{ name = 'gate', on = 'Stop' }").handler("gate", "return { block = 'Run the tests first.' }");
    assert_eq!(project.run(&payload(&project, "Stop-active", json!({}))).block(), "Run the tests first.");
    assert_eq!(event(&project, "UserPromptSubmit-after-stop")["prompt"], Value::Null);
}

#[test]
fn tools_have_their_edits_and_exit_codes() {
    let project = Scratch::new();
    assert_eq!(paths_and_kinds(&event(&project, "PreToolUse-Edit-patch")), ["write n.py"]);
    assert_eq!(event(&project, "PreToolUse-Edit")["edits"][0]["added"], "x = 2");
    assert_eq!(event(&project, "PreToolUse-Write")["edits"][0]["added"], "x = 1\n");
    let tool = |name| event(&project, name)["tool"].take();
    assert_eq!(tool("PostToolUse-Bash-exit-3")["status"], "failed");
    assert_eq!(tool("PostToolUseFailure-mcp")["status"], "failed");
    assert_eq!([&tool("camelCase-postToolUse")["status"], &tool("PostToolUse-Bash")["output"]], ["ok", "hello"]);
    let started =
        json!({ "tool_result": { "text_result_for_llm": "<command started in background with shellId: 2>" } });
    assert_eq!(seen(&project, &payload(&project, "PostToolUse-Bash", started))["tool"]["status"], "unknown");
}

#[test]
fn a_subagent_at_any_depth_is_in_its_parents_session_and_spends_its_budget() {
    let project = with_transcript();
    for parent in [SESSION, SUBAGENT] {
        let call = payload(&project, "PreToolUse-Bash-subagent", json!({ "parent_agent_id": parent }));
        let event = seen(&project, &call);
        assert_eq!([&event["session_id"], &event["agent_id"]], [&json!(SESSION), &call["agent_id"]]);

        project.handler("spy", "return mewkit.json.encode(mewkit.state.get('spend'))");
        let spend: Value = serde_json::from_str(project.run(&call).0["additionalContext"].as_str().unwrap()).unwrap();
        let keys = ["messages", "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"];
        assert_eq!(keys.map(|key| spend[key].as_u64().unwrap()), [5, 185, 62000, 3400, 1005]);
        assert_eq!(spend["usd"], 0.04698);
    }
    assert_eq!(event(&project, "Stop-subagent")["name"], "SubagentStop");
}

#[test]
fn a_compaction_is_paid_for() {
    let project = Scratch::new();
    let used = json!({ "compactionTokensUsed": { "model": "claude-sonnet-4-6", "outputTokens": 200 } });
    project.write("events.jsonl", format!("{}\n", json!({ "type": "session.compaction_complete", "data": used })));
    project.manifest("{ name = 'spend', on = 'Stop' }");
    project.handler("spend", "return { block = mewkit.state.get('spend').output_tokens .. ' tokens' }");
    let stop = payload(&project, "Stop", json!({ "transcript_path": project.path("events.jsonl") }));
    assert_eq!(project.run(&stop).block(), "200 tokens");
}

#[test]
fn a_session_is_replayed_with_its_subagent() {
    let project = with_transcript();
    project.manifest("{ name = 'say', on = { 'UserPromptSubmit', 'PostToolUse', 'Stop', 'SubagentStop' } }");
    let said = "(event.prompt or event.command or event.last_message or event.tool.name)";
    project.handler("say", &format!("return {{ notify = {said} .. (event.agent_id and ' (sub)' or '') }}"));
    let transcript = format!("copilot-home/session-state/{SESSION}/events.jsonl");
    let report = project.mewkit(&["replay", &transcript, "--json", "--handler", "say"]).json();
    let session = &report["sessions"][0];
    let texts = session["timeline"].as_array().unwrap().iter().map(|moment| &moment["findings"][0]["text"]);
    assert_eq!(
        Vec::from_iter(texts),
        ["Do the task.", "echo hi", "echo sub (sub)", "Sub done. (sub)", "Agent", "Finished."]
    );
    assert_eq!(session["unknown_lines"], 0);
}

#[test]
fn one_flat_file_serves_both_systems_and_leaves_with_mewkit() {
    let project = Scratch::new();
    project.mewkit(&["init", "--host", "copilot"]).ok();
    let (file, whole) = (project.read_json(OWN_FILE), project.read(OWN_FILE));
    let guard = &file["hooks"]["PreToolUse"][0];
    assert_eq!(file["version"], 1);
    for key in ["command", "powershell"] {
        assert_has(guard[key].as_str().unwrap(), &["exit 0", "mewkit guard PreToolUse --host copilot"]);
    }
    project.mewkit(&["init", "--host", "copilot"]).ok();
    assert_eq!(project.read(OWN_FILE), whole);
    project.mewkit(&["uninstall"]).ok();
    assert!(!project.path(OWN_FILE).exists());

    let theirs = json!({ "version": 1, "hooks": { "PreToolUse": [{ "type": "command", "bash": "./audit.sh" }] } });
    project.write(OWN_FILE, theirs.to_string()).mewkit(&["init", "--host", "copilot"]).ok();
    assert_eq!(project.read_json(OWN_FILE)["hooks"]["PreToolUse"].as_array().unwrap().len(), 3);
    project.mewkit(&["uninstall"]).ok();
    assert_eq!(project.read_json(OWN_FILE), theirs);
}
