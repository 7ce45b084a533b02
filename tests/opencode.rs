//! OpenCode's plugin file, and what mewkit makes of the payloads that the plugin sends.

mod common;

use std::fs;

use common::{
    Scratch, assert_has,
    payloads::{paths_and_kinds, recorded, seen},
    repository,
};
use serde_json::{Value, json};

const PLUGIN: &str = ".opencode/plugins/mewkit.js";

fn init(project: &Scratch) -> String {
    project.mewkit(&["init", "--host", "opencode", "--no-gates"]).ok()
}

fn call(project: &Scratch, tool: &str, input: Value) -> Value {
    let mut payload = recorded(project, "opencode/PreToolUse-bash");
    (payload["tool_name"], payload["tool_input"]) = (tool.into(), input);
    payload
}

fn backups(project: &Scratch) -> Vec<String> {
    let directories = fs::read_dir(project.path(".meowkit/migrations")).into_iter().flatten();
    directories.map(|directory| fs::read_to_string(directory.unwrap().path().join("mewkit.js")).unwrap()).collect()
}

#[test]
fn the_plugin_is_written_once_whatever_its_line_endings_and_removed_whole() {
    let project = Scratch::new();
    assert_has(&init(&project), &[PLUGIN]);
    project.write(PLUGIN, format!("\u{feff}{}", project.read(PLUGIN).replace('\n', "\r\n")));
    let before = project.read(PLUGIN);
    init(&project);
    assert_eq!(project.read(PLUGIN), before);
    project.manifest("{ name = 'a', on = 'SubagentStop' }").handler("a", "");
    init(&project);
    assert_has(&project.read(PLUGIN), &["guard:PreToolUse", "run:SubagentStop"]);
    project.mewkit(&["uninstall"]).ok();
    assert!(!project.path(".opencode/plugins").exists() && backups(&project).is_empty());
}

#[test]
fn an_edited_plugin_is_reported_and_backed_up() {
    for command in ["init", "uninstall"] {
        let project = Scratch::new();
        init(&project);
        let edited = project.read(PLUGIN) + "// mine\n";
        assert_has(&project.write(PLUGIN, &edited).mewkit(&["doctor"]).stdout, &["was edited"]);
        assert_has(&project.mewkit(&[command]).ok(), &["a backup of"]);
        assert_eq!(backups(&project), [edited]);
    }
}

#[test]
fn only_an_older_plugin_is_reported_at_the_start() {
    let project = Scratch::new();
    init(&project);
    let (plugin, start) = (project.read(PLUGIN), recorded(&project, "opencode/SessionStart"));
    let line = plugin.lines().find(|line| line.starts_with("const REVISION")).unwrap();
    for (other, is_older) in [(line, false), ("const REVISION = 0;", true), ("const REVISION = 999;", false)] {
        let reply = project.write(PLUGIN, plugin.replace(line, other)).run(&start);
        assert_eq!(reply.notice().contains("older mewkit. Run `mewkit init --host opencode`"), is_older);
    }
}

#[test]
fn tools_become_edits_reads_and_commands() {
    let project = Scratch::new();
    project.write("a.txt", "a\n").write("sub/b.txt", "b\n");
    let event = |tool, input| seen(&project, &call(&project, tool, input));
    let edit = |old| event("edit", json!({ "filePath": "a.txt", "oldString": old, "newString": "b" }));
    assert_eq!(paths_and_kinds(&edit("a")), ["modify a.txt"]);
    assert_eq!(paths_and_kinds(&edit("")), ["write a.txt"]);
    let patch = "*** Begin Patch\n*** Add File: n.py\n+x\n*** Delete File: a.txt\n*** End Patch";
    assert_eq!(paths_and_kinds(&event("apply_patch", json!({ "patchText": patch }))), ["write n.py", "delete a.txt"]);
    let shell = event("bash", json!({ "command": "echo > c.txt", "workdir": "sub" }));
    assert_eq!(paths_and_kinds(&shell), ["write sub/c.txt"]);
    assert_eq!(paths_and_kinds(&event("fs_write_file", json!({ "path": "d.txt", "content": "" }))), ["write d.txt"]);
    let reads = event("task", json!({ "prompt": "See @sub/b.txt. Ask me@a.txt or @general." }))["reads"].take();
    assert!(reads.as_array().unwrap().len() == 1 && reads.to_string().contains("sub/b.txt"), "{reads}");
}

#[test]
fn the_plugin_the_settings_and_the_logins_are_protected() {
    let project = Scratch::new();
    init(&project);
    let refusal = |tool, input| project.guard(&call(&project, tool, input)).block().to_owned();
    let write = |path: &str| refusal("write", json!({ "filePath": path, "content": "" }));
    for path in [PLUGIN, ".opencode/plugin/other.ts", "opencode.json", "~/.config/opencode/plugins/a.js"] {
        assert_has(&write(path), &["self-protection"]);
    }
    assert_eq!(write(".opencode/agents/reviewer.md"), "");
    assert_has(&refusal("bash", json!({ "command": "rm -r .opencode" })), &["self-protection"]);
    assert_has(&refusal("read", json!({ "filePath": "~/.local/share/opencode/auth.json" })), &["@@PRIVACY_BLOCK@@"]);
    assert_has(&refusal("bash", json!({})), &["could not check it"]);
}

#[test]
fn each_response_counts_once_with_the_subagents() {
    let project = Scratch::new();
    let mut payload = recorded(&project, "opencode/PostModelRequest");
    for line in fs::read_to_string(repository("tests/fixtures/opencode-message-updates.jsonl")).unwrap().lines() {
        let info = &serde_json::from_str::<Value>(line).unwrap()["properties"]["info"];
        (payload["message_id"], payload["tokens"]) = (info["id"].clone(), info["tokens"].clone());
        project.run(&payload);
    }
    project.run(&recorded(&project, "opencode/Stop"));
    let row = &project.read_json(".meowkit/telemetry/cost-log.json")[0];
    assert_eq!(row["tokens_out"], 360 + 645, "{row}");
    assert!((row["cost_usd"].as_f64().unwrap() - (0.020007 + 0.026973)).abs() < 1e-6, "{row}");
}
