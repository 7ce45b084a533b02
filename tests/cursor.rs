//! Cursor, by payloads that were written from its documentation. The real program was not run.

mod common;

use common::{
    Scratch, assert_has,
    payloads::{paths_and_kinds, recorded, seen},
};
use serde_json::{Value, json};

fn payload(project: &Scratch, name: &str) -> Value {
    recorded(project, &format!("cursor/{name}"))
}

fn call(project: &Scratch, name: &str, tool: &str, input: Value) -> Value {
    let mut call = payload(project, name);
    (call["tool_name"], call["tool_input"]) = (tool.into(), input);
    call
}

/// The reply of the hook that is registered in the settings of `host`.
fn through(project: &Scratch, host: &str, lane: &str, payload: &Value) -> Value {
    let event = payload["hook_event_name"].as_str().unwrap();
    project.mewkit_with_input(&[lane, event, "--host", host], format!("\u{feff}{payload}")).reply().0
}

#[test]
fn every_tool_that_reads_writes_or_runs_is_guarded_through_claude_codes_settings_too() {
    let project = Scratch::new();
    for (tool, input) in [
        ("Read", json!({ "file_path": ".env" })),
        ("Read", json!({ "path": "~/.config/cursor/auth.json" })),
        ("Read", json!({})),
        ("Grep", json!({ "pattern": "KEY", "file_path": ".env" })),
        ("Shell", json!({ "command": "cat .env", "cwd": "" })),
        ("MCP:read_file", json!(r#"{"path":".env"}"#)),
        ("Delete", json!({ "file_path": ".meowkit.config.json" })),
        ("Write", json!({ "file_path": ".cursor/hooks.json", "content": "{}" })),
    ] {
        project.mewkit(&["init", "--host", if tool == "Write" { "cursor" } else { "claude" }, "--no-gates"]).ok();
        let reply = through(&project, "claude", "guard", &call(&project, "preToolUse-Read", tool, input.clone()));
        assert_eq!(reply["permission"], "deny", "{tool} {input}");
        assert_eq!(reply["user_message"], reply["agent_message"]);
    }
    let unreadable = project.mewkit_with_input(&["guard", "beforeShellExecution", "--host", "cursor"], "{").reply();
    assert_eq!(unreadable.0["permission"], "deny");
}

#[test]
fn an_empty_cwd_is_the_workspace_and_results_are_unpacked() {
    let project = Scratch::new();
    let mut ran = payload(&project, "postToolUse-Shell");
    let event = seen(&project, &ran);
    assert_eq!(event["cwd"], json!(project.root));
    assert_eq!(json!([event["tool"]["status"], event["tool"]["output"]]), json!(["ok", "hello\n"]));
    ran["tool_output"] = r#"{"output":"","exitCode":2}"#.into();
    assert_eq!(seen(&project, &ran)["tool"]["status"], "failed");
    assert_eq!(seen(&project, &payload(&project, "postToolUseFailure-Shell"))["tool"]["status"], "failed");
    let edit = json!({ "path": "a.py", "old_string": "1", "new_string": "2" });
    assert_eq!(
        paths_and_kinds(&seen(&project, &call(&project, "preToolUse-Write", "StrReplace", edit))),
        ["modify a.py"]
    );
}

#[test]
fn a_drive_letter_after_a_slash_means_windows() {
    let project = Scratch::new();
    let mut read = call(&project, "preToolUse-Shell", "Shell", json!({ "command": r"Get-Content .\.env" }));
    read["cwd"] = "/C:/work".into();
    assert_eq!(project.guard(&read).0["permission"], "deny");
}

#[test]
fn a_command_is_judged_once_in_each_lane_with_both_hosts_registered() {
    let project = Scratch::new();
    for host in ["claude", "cursor"] {
        project.mewkit(&["init", "--host", host, "--no-gates"]).ok();
    }
    project.manifest("{ name = 'rule', on = 'PreToolUse' }").handler("rule", "return { block = 'no' }");
    let before = call(&project, "preToolUse-Shell", "Shell", json!({ "command": "cat .env" }));
    let mut narrower = payload(&project, "beforeShellExecution");
    narrower["command"] = "cat .env".into();
    let answers = |lane| ["cursor", "claude"].map(|host| !through(&project, host, lane, &before).is_null());
    assert_eq!(answers("run"), [true, false]);
    assert_eq!(answers("guard"), [false, false]);
    assert!(through(&project, "cursor", "guard", &narrower)["permission"].is_string());

    // Without the narrower hook, the wider one judges.
    let mut settings = project.read_json(".cursor/hooks.json");
    let removed = settings["hooks"].as_object_mut().unwrap().remove("beforeShellExecution").unwrap();
    assert_eq!(removed.as_array().unwrap().len(), 1);
    project.write(".cursor/hooks.json", settings.to_string());
    assert_eq!(answers("guard"), [true, false]);
}

#[test]
fn each_verdict_is_sent_only_where_cursor_heeds_it() {
    let project = Scratch::new();
    let events = "{ 'SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'Stop' }";
    project.manifest(&format!("{{ name = 'rule', on = {events}, permissions = {{ rewrite = true }} }}"));
    let reply =
        |verdict: &str, payload: &Value| project.handler("rule", &format!("return {{ {verdict} }}")).run(payload).0;
    let to = |verdict, name| reply(verdict, &payload(&project, name));
    assert_eq!(to("ask = 'sure?'", "beforeShellExecution")["permission"], "ask");
    assert_eq!(to("ask = 'sure?'", "preToolUse-Write")["permission"], "deny");
    assert_eq!(to("rewrite = { command = 'ls' }", "preToolUse-Shell")["updated_input"]["command"], "ls");
    assert_eq!(to("block = 'no'", "beforeSubmitPrompt"), json!({ "continue": false, "user_message": "no" }));
    assert_eq!(to("block = 'go on'", "stop"), json!({ "followup_message": "go on" }));
    assert_has(to("context = 'advice'", "postToolUse-Read")["additional_context"].as_str().unwrap(), &["advice"]);
    assert!(to("output = 'new'", "postToolUse-Shell")["updated_mcp_tool_output"].is_null());
    let mcp = call(&project, "postToolUse-Read", "MCP:get", json!({}));
    assert_eq!(reply("output = 'new'", &mcp)["updated_mcp_tool_output"]["content"][0]["text"], "new");
    let mut aborted = payload(&project, "stop");
    aborted["status"] = "aborted".into();
    assert_eq!(reply("block = 'go on'", &aborted), Value::Null);
}

#[test]
fn a_stops_reason_is_no_prompt() {
    let project = Scratch::new();
    project.manifest("{ name = 'rule', on = 'Stop' }").handler("rule", "return { block = '##gates off' }");
    project.run(&payload(&project, "stop"));
    let mut prompt = payload(&project, "beforeSubmitPrompt");
    assert_eq!(seen(&project, &prompt)["prompt"], "Do the task.");
    prompt["prompt"] = "##gates off".into();
    assert_eq!(seen(&project, &prompt)["prompt"], Value::Null);
}

#[test]
fn each_turns_tokens_count_once() {
    let project = Scratch::new();
    project.manifest("{ name = 'show', on = 'Stop' }");
    project.handler("show", "return { block = mewkit.json.encode(mewkit.state.get('spend')) }");
    let mut stop = payload(&project, "stop");
    project.run(&stop);
    project.run(&stop);
    stop["generation_id"] = "next".into();
    let spend: Value = serde_json::from_str(project.run(&stop).0["followup_message"].as_str().unwrap()).unwrap();
    assert_eq!(["input_tokens", "cache_read_tokens", "output_tokens"].map(|key| spend[key].clone()), [1600, 4000, 100]);
}

#[test]
fn init_and_doctor_say_that_it_was_not_run_and_uninstall_leaves_others_hooks() {
    let mut project = Scratch::new();
    let programs = std::path::Path::new(env!("CARGO_BIN_EXE_mewkit")).parent().unwrap().to_owned();
    let search = std::env::var_os("PATH").unwrap();
    let search = std::env::join_paths([programs].into_iter().chain(std::env::split_paths(&search))).unwrap();
    project.set("PATH", search.to_str().unwrap());
    let own = json!({ "version": 1, "hooks": { "stop": [{ "command": "./mine.sh" }] } });
    project.write(".cursor/hooks.json", format!("{own:#}"));
    assert_has(&project.mewkit(&["init", "--host", "cursor"]).ok(), &["not run"]);
    let written = project.read(".cursor/hooks.json");
    assert_has(&written, &["\"mewkit guard beforeShellExecution --host cursor\"", "\"postToolUseFailure\""]);
    project.mewkit(&["init", "--host", "cursor"]).ok();
    assert_eq!(project.read(".cursor/hooks.json"), written);
    assert_has(&project.mewkit(&["doctor"]).ok(), &["not run"]);
    project.mewkit(&["uninstall"]).ok();
    assert_eq!(project.read_json(".cursor/hooks.json"), own);
}

#[test]
fn a_prompt_that_attaches_a_secret_is_refused() {
    let project = Scratch::new();
    let mut prompt = payload(&project, "beforeSubmitPrompt");
    prompt["attachments"] = json!([{ "type": "file", "file_path": project.write(".env", "K=value\n").path(".env") }]);
    assert_eq!(project.guard(&prompt).0["continue"], false);
}
