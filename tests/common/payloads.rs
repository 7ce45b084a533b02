//! The hosts' recorded payloads, and the event that a handler sees for one.

use std::fs;

use serde_json::Value;

use super::{Scratch, repository};

pub fn recorded(project: &Scratch, name: &str) -> Value {
    let text = fs::read_to_string(repository(&format!("tests/fixtures/payloads/{name}.json"))).unwrap();
    let mut payload: Value =
        serde_json::from_str(&text.replace("/home/dev/project", project.root.to_str().unwrap())).unwrap();
    // Where a host leaves the event to the hook's command, the recording's name ends in it.
    if payload["hook_event_name"].is_null() {
        payload["hook_event_name"] = name.rsplit(['/', '-']).next().into();
    }
    payload
}

/// The event as a handler sees it.
pub fn seen(project: &Scratch, payload: &Value) -> Value {
    let names = "'SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'Stop', 'PreCompact'";
    let others = "'SessionEnd', 'SubagentStart', 'SubagentStop', 'PostCompact', 'PostToolBatch', 'PermissionRequest', \
                  'Notification', 'Interrupt', 'CwdChanged', 'InstructionsLoaded', 'PreModelRequest', \
                  'PostModelRequest', 'BeforeModel', 'AfterModel'";
    project.manifest(&format!("{{ name = 'spy', on = {{ {names}, {others} }}, permissions = {{ write = true }} }}"));
    project.handler("spy", "mewkit.fs.write(event.project_root .. '/seen.json', mewkit.json.encode(event))");
    let _ = fs::remove_file(project.path("seen.json"));
    assert!(!project.run(payload).notice().contains("failed"));
    project.read_json("seen.json")
}

pub fn paths_and_kinds(event: &Value) -> Vec<String> {
    let describe = |edit: &Value| format!("{} {}", edit["kind"].as_str().unwrap(), edit["path"].as_str().unwrap());
    event["edits"].as_array().unwrap().iter().map(describe).collect()
}
