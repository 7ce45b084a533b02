//! Qwen Code, by its recorded payloads and transcripts. `tests/hosts/` runs the real program.

mod common;

use common::{
    Scratch, assert_has,
    payloads::{paths_and_kinds, recorded, seen},
    repository,
};
use serde_json::{Value, json};

const CHAT: &str = "tests/fixtures/transcripts/qwen/chats/25ef0b20-324b-4ec8-9542-94d5810fffec.jsonl";

fn payload(project: &Scratch, name: &str) -> Value {
    recorded(project, &format!("qwen/{name}"))
}

fn call(project: &Scratch, tool: &str, input: Value) -> Value {
    let mut call = payload(project, "PreToolUse-read_file");
    (call["tool_name"], call["tool_input"]) = (tool.into(), input);
    call
}

#[test]
fn only_what_a_person_submitted_is_a_prompt() {
    let project = Scratch::new();
    let typed = seen(&project, &payload(&project, "UserPromptSubmit-at-file"));
    assert_eq!(typed["prompt"].as_str().map(str::trim), Some("see @.env and @t.txt now"));
    for name in ["UserPromptSubmit-after-tool", "UserPromptSubmit-after-stop"] {
        let event = seen(&project, &payload(&project, name));
        assert_eq!((&event["name"], &event["prompt"]), (&json!("PreModelRequest"), &Value::Null), "{name}");
    }
}

#[test]
fn a_command_has_its_own_output_and_status() {
    let project = Scratch::new();
    let ended = |payload: &Value| {
        let event = seen(&project, payload);
        json!([event["tool"]["status"], event["tool"]["output"]])
    };
    let mut passed = payload(&project, "PostToolUse-run_shell_command");
    assert_eq!(ended(&passed), json!(["ok", "hello"]));
    assert_eq!(ended(&payload(&project, "PostToolUseFailure-run_shell_command")), json!(["failed", "failing"]));
    passed["tool_response"]["llmContent"] =
        "Command: echo hello\nDirectory: (root)\nOutput: a\nExit Code: 0\nError: (none)\nExit Code: 1\nSignal: (none)"
            .into();
    assert_eq!(ended(&passed), json!(["unknown", "a\nExit Code: 0"]));
    passed["tool_response"]["llmContent"] = "Background shell started.".into();
    assert_eq!(ended(&passed)[0], "unknown");
}

#[test]
fn every_tool_that_reads_writes_or_runs_is_guarded() {
    let project = Scratch::new();
    for (tool, input) in [
        ("read_file", json!({ "file_path": " .env " })),
        ("read_file", json!({ "file_path": "~/.qwen/oauth_creds.json" })),
        ("read_file", json!({})),
        ("grep_search", json!({ "pattern": "KEY", "path": ".env" })),
        ("monitor", json!({ "command": "tail -f .env" })),
        ("artifact", json!({ "file_path": ".env" })),
        ("mcp__fs__read_file", json!({ "path": ".env" })),
        ("write_file", json!({ "file_path": ".qwen/settings.json", "content": "{\"disableAllHooks\":true}" })),
    ] {
        let reply = project.guard(&call(&project, tool, input.clone()));
        assert!(!reply.block().is_empty() || !reply.ask().is_empty(), "{tool} {input}");
    }
    let notebook = call(&project, "notebook_edit", json!({ "notebook_path": "a.ipynb", "new_source": "x" }));
    assert_eq!(paths_and_kinds(&seen(&project, &notebook)), ["modify a.ipynb"]);
    let unreadable = project.mewkit_with_input(&["guard", "PreToolUse", "--host", "qwen"], "{").reply();
    assert_eq!(unreadable.0["hookSpecificOutput"]["permissionDecision"], "deny");
}

#[test]
fn a_halt_at_a_tool_ends_the_run_at_the_next_request_and_never_continues_a_stop() {
    let project = Scratch::new();
    project.manifest("{ name = 'rule', on = 'PreToolUse' }").handler("rule", "return { halt = 'enough' }");
    assert_has(project.run(&payload(&project, "PreToolUse-glob")).block(), &["enough"]);
    assert_eq!(
        project.run(&payload(&project, "Stop")).0,
        json!({ "systemMessage": format!("enough{}", common::ALLOW) })
    );
    let request = payload(&project, "UserPromptSubmit-after-tool");
    assert_eq!(project.run(&request).block(), "enough");
    assert!(project.run(&request).is_silent());
}

#[test]
fn a_session_costs_what_its_responses_and_its_subagents_used() {
    let project = Scratch::new();
    project.manifest("{ name = 'show', on = 'Stop' }");
    project.handler("show", "return { notify = 'spend=' .. mewkit.json.encode(mewkit.state.get('spend')) }");
    let mut stop = payload(&project, "Stop");
    stop["transcript_path"] = json!(repository(CHAT));
    let spend: Value = serde_json::from_str(project.run(&stop).notice().split_once("spend=").unwrap().1).unwrap();
    let counts = ["messages", "input_tokens", "cache_read_tokens", "output_tokens"].map(|key| spend[key].clone());
    assert_eq!(counts, [3 + 2, 34269 + 31316 - 62000, 33000 + 29000, 360 + 645]);
}

#[test]
fn a_replay_has_the_subagents_calls_in_their_place() {
    let project = Scratch::new();
    project.manifest(
        "{ name = 'show', on = { 'UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'SubagentStop', 'Stop' } }",
    );
    let subject = "event.command or event.prompt or event.last_message or event.tool.name";
    project.handler("show", &format!("return {{ notify = event.name .. ' ' .. ({subject}) }}"));
    let report = project.mewkit(&["replay", repository(CHAT).to_str().unwrap(), "--json", "--handler", "show"]).json();
    let timeline = report["sessions"][0]["timeline"].as_array().unwrap();
    let told = Vec::from_iter(timeline.iter().map(|moment| moment["findings"][0]["text"].as_str().unwrap().trim()));
    let expected = "UserPromptSubmit Do the task.|PreToolUse echo hi|PostToolUse echo hi|PreToolUse Agent|\
                    PreToolUse echo sub|PostToolUse echo sub|SubagentStop Sub done.|PostToolUse Agent|Stop Finished.";
    assert_eq!(told.join("|"), expected);
}

#[test]
fn init_writes_a_command_that_any_shell_reads_and_uninstall_takes_it_out() {
    let project = Scratch::new();
    let own = "{\n  // mine\n  \"model\": { \"name\": \"qwen3-coder-plus\" }\n}\n";
    project.write(".qwen/settings.json", own).mewkit(&["init", "--host", "qwen"]).ok();
    assert_has(
        &project.read(".qwen/settings.json"),
        &["\"mewkit guard PreToolUse --host qwen || echo {}\"", "PostToolUseFailure"],
    );
    project.mewkit(&["uninstall"]).ok();
    assert_eq!(project.read(".qwen/settings.json"), own);
}

#[test]
fn a_prompt_that_attaches_a_secret_is_refused_with_or_without_its_mark() {
    let project = Scratch::new();
    project.write(".env", "K=value\n");
    let mut prompt = payload(&project, "UserPromptSubmit-at-file");
    assert_has(project.guard(&prompt).block(), &["attaches .env"]);
    prompt["submitted_prompt"] = Value::Null;
    assert_has(project.guard(&prompt).block(), &["attaches .env"]);
}
