//! What every adapter owes, over each payload that was recorded from its host.

mod common;

use std::fs;

use common::{
    Scratch,
    payloads::{recorded, seen},
    repository,
};
use serde_json::Value;

/// Each host's name, and the names of its recordings.
fn recordings() -> Vec<(String, String)> {
    let entries = |path: &str| fs::read_dir(repository(path)).unwrap().map(|entry| entry.unwrap().path());
    let stem = |path: std::path::PathBuf| path.file_stem().unwrap().display().to_string();
    let hosts = entries("tests/fixtures/payloads").filter(|path| path.is_dir()).map(stem);
    let of_host = |host: String| {
        entries(&format!("tests/fixtures/payloads/{host}"))
            .map(move |file| (host.clone(), format!("{host}/{}", stem(file))))
    };
    hosts.flat_map(of_host).collect()
}

#[test]
fn every_host_has_recordings() {
    let project = Scratch::new();
    project.manifest("{ name = 'names', on = 'SessionStart' }");
    project.handler(
        "names",
        "local all = {} for i, host in ipairs(mewkit.hosts.list()) do all[i] = host.name end \
                              return { notify = table.concat(all, ' ') }",
    );
    let reply = project.run(&project.payload("SessionStart", serde_json::json!({})));
    let (names, recordings) = (Vec::from_iter(reply.notice().split(' ')), recordings());
    assert!(names.len() >= 3 && names.iter().all(|name| recordings.iter().any(|(host, _)| host == name)), "{names:?}");
}

#[test]
fn a_payload_tells_its_host_and_becomes_a_whole_event() {
    let project = Scratch::new();
    // No tool really runs here, so a snapshot would find nothing changed.
    project.write(".meowkit.config.json", r#"{ "features": { "undo": false } }"#);
    for (host, name) in recordings() {
        let payload = recorded(&project, &name);
        let event = seen(&project, &payload);
        assert_eq!(event["host"], *host, "{name}");
        assert!(event["session_id"].is_string() && event["cwd"].is_string(), "{name}");
        let has = |key: &str| event[key].as_array().is_some_and(|list| !list.is_empty());
        let (tool, status) = (event["tool"]["name"].as_str(), event["tool"]["status"].as_str());
        assert_eq!(status.is_some(), event["name"] == "PostToolUse", "{name}");
        match tool {
            Some("Bash") => assert!(event["command"].is_string(), "{name}"),
            Some("Write" | "Edit") => assert_eq!(has("edits"), status != Some("failed"), "{name}"),
            Some("Read") => assert!(has("reads"), "{name}"),
            _ => assert_eq!(event["command"], Value::Null, "{name}"),
        }
        assert!(!project.guard(&payload).notice().contains("failed"), "{name}");
    }
}

#[test]
fn a_refusal_before_a_tool_is_always_sent_and_no_reply_holds_a_null() {
    let project = Scratch::new();
    for (_, name) in recordings() {
        let payload = recorded(&project, &name);
        let event = seen(&project, &payload)["name"].take();
        for decision in ["block", "ask", "halt"] {
            let verdict = format!("return {{ {decision} = 'THE REASON', context = 'advice', notify = 'notice' }}");
            let reply = project.handler("spy", &verdict).run(&payload).0.to_string();
            assert!(!reply.contains(":null"), "{name}: {reply}");
            let stops_it = ["deny", "ask"].iter().any(|word| reply.contains(&format!("\"{word}\"")));
            assert!(event != "PreToolUse" || (stops_it && reply.contains("THE REASON")), "{name}: {reply}");
        }
        fs::remove_dir_all(project.path(".meowkit")).unwrap();
    }
}
