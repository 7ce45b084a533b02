//! `mewkit replay`

mod common;

use std::{
    fs,
    time::{Duration, SystemTime},
};

use common::{Scratch, assert_has, copy_tree, repository};
use serde_json::{Value, json};

/// A project with a handler that describes every event to the user.
fn describing() -> Scratch {
    let scratch = Scratch::new();
    let events = r#"{ "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SubagentStart", "SubagentStop" }"#;
    scratch.manifest(&format!(r#"{{ name = "describe", on = {events} }}"#));
    scratch.write(".meowkit.config.json", r#"{ "features": { "gates": false } }"#);
    scratch.handler(
        "describe",
        r#"local tool = event.tool or {}
        local edits = {}
        for index, edit in ipairs(event.edits) do
          -- Only a live call has the file, and so its line ends.
          edits[index] = { path = edit.path, kind = edit.kind, added = edit.added and edit.added:match("(.-)%s*$") }
        end
        return { notify = "<<" .. mewkit.json.encode({
          name = event.name, agent = event.agent_id, prompt = event.prompt, tool = tool.name, command = event.command,
          edits = edits, reads = event.reads, failed = tool.status == "failed",
        }) .. ">>" }"#,
    );
    scratch
}

fn description(notice: &str) -> String {
    notice.split_once("<<").unwrap().1.rsplit_once(">>").unwrap().0.to_owned()
}

fn replay(scratch: &Scratch, transcript: &str, handler: &str) -> Value {
    scratch.mewkit(&["replay", transcript, "--json", "--handler", handler]).json()
}

fn texts(report: &Value) -> Vec<&str> {
    let timeline = report["sessions"][0]["timeline"].as_array().unwrap();
    timeline.iter().map(|moment| moment["findings"][0]["text"].as_str().unwrap()).collect()
}

/// How the replay of a recorded session differs from what its host really sent: (only replayed, only sent).
fn differences(recording: &str, host: &str) -> (Vec<Value>, Vec<Value>) {
    let (scratch, directory) = (describing(), repository("tests/fixtures/replay").join(recording));
    let transcript = directory.join("session.jsonl");
    let report = replay(&scratch, transcript.to_str().unwrap(), "describe");
    assert_eq!(report["sessions"][0]["unknown_lines"], 0);
    let mut replayed: Vec<_> = texts(&report).into_iter().map(description).collect();

    let mut only_sent = Vec::new();
    for line in fs::read_to_string(directory.join("payloads.ndjson")).unwrap().lines() {
        let line = line.replace("/home/dev/project", scratch.root.to_str().unwrap());
        let mut payload: Value = serde_json::from_str(&line).unwrap();
        payload["transcript_path"] = json!(transcript);
        let event = payload["hook_event_name"].as_str().unwrap();
        if event.starts_with("Session") || payload["session_id"] != report["sessions"][0]["session_id"] {
            continue;
        }
        let reply = scratch.mewkit_with_input(&["run", event, "--host", host], payload.to_string()).reply();
        let sent = description(reply.notice());
        match replayed.iter().position(|replayed| *replayed == sent) {
            Some(index) => drop(replayed.remove(index)),
            None => only_sent.push(sent),
        }
    }
    let parsed = |texts: Vec<String>| texts.iter().map(|text| serde_json::from_str(text).unwrap()).collect();
    (parsed(replayed), parsed(only_sent))
}

fn names(events: &[Value]) -> Vec<String> {
    let name = |event: &Value| format!("{} {}", event["name"].as_str().unwrap(), event["tool"].as_str().unwrap_or("-"));
    events.iter().map(name).collect()
}

#[test]
fn claude_codes_calls_are_rebuilt_as_it_sent_them() {
    let (only_replayed, only_sent) = differences("claude", "claude");
    // The host turned this edit down before any hook saw it.
    assert_eq!(names(&only_replayed), ["PreToolUse Edit"]);
    assert_eq!(names(&only_sent), [""; 0]);
}

#[test]
fn codexs_direct_calls_are_rebuilt_as_it_sent_them() {
    let (only_replayed, only_sent) = differences("codex-direct", "codex");
    // A patch in a heredoc is replayed as its command alone. The host offered no `update_plan`.
    assert_eq!(names(&only_replayed), ["PostToolUse Bash", "PreToolUse update_plan"]);
    assert_eq!(names(&only_sent), ["PreToolUse Write", "PostToolUse Write"]);
    assert_eq!(only_replayed[0]["edits"], only_sent[1]["edits"]);
}

#[test]
fn codexs_scripted_calls_are_rebuilt_as_it_sent_them() {
    assert_eq!(differences("codex-script", "codex"), (vec![], vec![]));
}

#[test]
fn geminis_calls_are_rebuilt_as_it_sent_them() {
    assert_eq!(differences("gemini", "gemini"), (vec![], vec![]));
}

/// A Claude Code transcript, recorded elsewhere, in which each command succeeded and cost a dollar.
fn session_of(commands: &[&str]) -> String {
    let turn = |(number, command): (usize, &&str)| {
        let id = format!("call{number}");
        let call = json!({ "type": "tool_use", "id": id, "name": "Bash", "input": { "command": command } });
        let usage = json!({ "output_tokens": 100_000 });
        let asked = json!({ "id": id, "model": "claude-sonnet-5", "content": [call], "usage": usage });
        let answered = json!({ "content": [{ "type": "tool_result", "tool_use_id": id, "content": "" }] });
        let line = |kind, message| json!({ "type": kind, "cwd": "/old/app", "sessionId": "old", "message": message });
        format!("{}\n{}\n", line("assistant", asked), line("user", answered))
    };
    commands.iter().enumerate().map(turn).collect()
}

#[test]
fn the_example_shows_a_secret_a_loop_the_budget_and_a_stop() {
    let printed = Scratch::new().copy_in("examples/session").mewkit(&["replay", "session.jsonl"]).ok();
    let words = printed.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_has(
        &words,
        &[
            "0:00:29 PreToolUse Bash grep -n TAX_RATE .env blocked by privacy-block",
            "0:04:45 PostToolUse Edit src/cart.rs context from loop-detection",
            "1:12:07 PreToolUse Edit src/cart.rs context from budget-tracker This session has cost about $30.63",
            "1:13:28 Stop blocked by pre-completion-check",
        ],
    );
}

#[test]
fn a_known_value_is_shown_as_redacted_and_never_printed() {
    let (scratch, value) = (Scratch::new(), "plain words 7c41e9");
    scratch.write(".env", format!("API_KEY='{value}'"));
    scratch.manifest(r#"{ name = "echo", on = "PreToolUse" }"#).handler("echo", "return { notify = event.command }");
    let example = fs::read_to_string(repository("examples/session/session.jsonl")).unwrap();
    let session = example.replace("image: shop", value).replace("docker compose config", &format!("./show {value}"));
    scratch.write("t.jsonl", session).write("print.jsonl", session_of(&["echo $API_KEY"]));
    let printed = scratch.mewkit(&["replay", "t.jsonl", "print.jsonl", "--full"]).ok();
    assert_has(&printed, &["Bash ./show [REDACTED:API_KEY]", "by redaction\n            [REDACTED:API_KEY]\n"]);
    assert!(!printed.contains("7c41e9") && !printed.contains("blocked by secret-values"), "{printed}");
    assert!(!scratch.path(".meowkit").exists());
}

#[test]
fn spend_is_as_it_stood_at_each_call() {
    let mut scratch = Scratch::new();
    scratch.set("MEOWKIT_BUDGET_WARN", "2").set("MEOWKIT_BUDGET_CAP", "4");
    scratch.write("t.jsonl", session_of(&["echo 1", "echo 2", "echo 3", "echo 4"]));
    let report = replay(&scratch, "t.jsonl", "budget-tracker");
    let timeline = report["sessions"][0]["timeline"].as_array().unwrap();
    let said: Vec<_> =
        timeline.iter().map(|moment| json!([moment["subject"], moment["findings"][0]["kind"]])).collect();
    assert_eq!(said, [json!(["echo 2", "context"]), json!(["echo 4", "halt"])]);
    assert_eq!(report["handlers"].as_object().unwrap().keys().collect::<Vec<_>>(), ["budget-tracker"]);
}

#[test]
fn a_subagents_calls_come_in_their_place_on_every_host() {
    let scratch = describing();
    scratch.copy_in("tests/fixtures/transcripts");
    for transcript in [
        "claude/session/d460de76-f118-49d5-a893-8faa47598daa.jsonl",
        "codex/rollout-2026-12-25T17-20-26-01a2ae37-dc6f-7992-9f52-a9252748dc26.jsonl",
        "gemini/session-2026-12-25T17-20-dbd98d87.jsonl",
    ] {
        let report = replay(&scratch, transcript, "describe");
        let timeline = report["sessions"][0]["timeline"].as_array().unwrap();
        let place = |key: &str, value: &str| timeline.iter().position(|moment| moment[key] == value).unwrap();
        assert!(place("tool", "Agent") < place("subject", "ls") && place("subject", "ls") < place("event", "Stop"));
        assert!(timeline[place("subject", "ls")]["agent_id"].is_string());
        assert_eq!(timeline.iter().filter(|moment| moment["event"] == "UserPromptSubmit").count(), 1);
    }
}

#[test]
fn paths_of_another_checkout_are_judged_as_ours_and_a_refused_call_has_no_result() {
    let scratch = Scratch::new();
    scratch.manifest(r#"{ name = "rule", on = { "PreToolUse", "PostToolUse" }, paths = { "notes/**" } }"#);
    scratch.handler("rule", r#"return { block = event.name .. " " .. event.reads[1] }"#);
    scratch
        .write("t.jsonl", session_of(&["cat /old/app/notes/a", "cat \"/old/app/notes/b c\"", "cat /old/app2/notes/d"]));
    assert_eq!(texts(&replay(&scratch, "t.jsonl", "rule")), ["PreToolUse notes/a", "PreToolUse notes/b c"]);
}

#[test]
fn a_rule_is_shown_only_the_lines_that_an_edit_adds() {
    let scratch = Scratch::new();
    scratch.manifest(r#"{ name = "rule", on = "Change" }"#);
    scratch.handler("rule", "return { block = event.edits[1].path .. ' ' .. event.edits[1].added }");
    let (old, new) = ("TODO old\nx = 1\n", "TODO old\nx = 2\n");
    let calls = [
        ("Write", json!({ "content": new }), Some(old)),
        ("Edit", json!({ "old_string": "1", "new_string": "2" }), Some(old)),
        ("Edit", json!({ "old_string": old, "new_string": new }), None),
        ("Edit", json!({ "old_string": old, "new_string": format!("{old}TODO old\n") }), None),
        ("Write", json!({ "content": new }), None),
    ];
    let line = |kind, block, result| {
        let message = json!({ "content": [block] });
        format!("{}\n", json!({ "type": kind, "cwd": "/old/app", "message": message, "toolUseResult": result }))
    };
    // All the calls come before the first result.
    let (mut asked, mut answered) = (String::new(), String::new());
    for (number, (tool, mut input, original)) in calls.into_iter().enumerate() {
        let id = format!("f{number}");
        input["file_path"] = format!("/old/app/{id}").into();
        asked += &line("assistant", json!({ "type": "tool_use", "id": id, "name": tool, "input": input }), Value::Null);
        answered +=
            &line("user", json!({ "type": "tool_result", "tool_use_id": id }), json!({ "originalFile": original }));
    }
    scratch.write("t.jsonl", asked + &answered);
    let report = replay(&scratch, "t.jsonl", "rule");
    let shown = Vec::from_iter(texts(&report).into_iter().map(str::trim_end));
    assert_eq!(shown, ["f0 x = 2", "f1 x = 2", "f2 x = 2", "f3 TODO old", "f4 TODO old\nx = 2"]);
}

#[test]
fn nothing_is_written_or_started_and_what_could_not_run_is_shown() {
    let scratch = Scratch::new();
    scratch.manifest(r#"{ name = "busy", on = "PostToolUse", permissions = { exec = true, write = true } }"#);
    scratch.handler("busy", r#"mewkit.fs.write("written", "x") mewkit.process.run({ "git", "init", "started" })"#);
    scratch.write("t.jsonl", session_of(&["ls"])).commit_all();
    let example = repository("examples/session/session.jsonl");
    assert_has(&scratch.mewkit(&["replay", "t.jsonl", example.to_str().unwrap()]).ok(), &["skipped busy", "run git"]);
    assert_eq!(scratch.git(&["status", "--porcelain", "--ignored"]), "");
    assert_eq!(fs::read_dir(&scratch.home).unwrap().count(), 0);
}

#[test]
fn secrets_and_control_characters_stay_out_and_unknown_lines_are_counted() {
    let scratch = Scratch::new();
    scratch.manifest(r#"{ name = "echo", on = "PreToolUse" }"#).handler("echo", "return { block = event.command }");
    let token = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let session = session_of(&[&format!("echo {token} \u{1b}[2J\u{9b}\u{202e}")]);
    scratch.write("t.jsonl", format!("not json\n{session}{{\"type\":\"novel\"}}\n\n[]\n{{\"type\":\"us"));
    for flags in [&[][..], &["--full"], &["--json"]] {
        let printed = scratch.mewkit(&[&["replay", "t.jsonl"], flags].concat()).ok();
        assert_has(&printed, &["[REDACTED"]);
        assert!(!printed.contains("a1B2c3D4") && !printed.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{printed}");
    }
    assert_has(&scratch.mewkit(&["replay", "t.jsonl"]).ok(), &["4 unknown lines skipped"]);
}

#[test]
fn by_default_it_is_this_projects_latest_session_on_any_host() {
    let scratch = Scratch::new();
    assert_has(&scratch.mewkit(&["replay"]).failed(), &["no host has a transcript"]);
    let root = scratch.root.to_str().unwrap();
    let hash: String = <sha2::Sha256 as sha2::Digest>::digest(root).iter().map(|byte| format!("{byte:02x}")).collect();
    let sessions = [
        (
            "claude",
            ".claude/projects/app/a.jsonl",
            json!({ "type": "user", "message": { "content": "hi" }, "cwd": format!("{root}/sub") }),
        ),
        ("codex", ".codex/sessions/2026/12/25/b.jsonl", json!({ "type": "session_meta", "payload": { "cwd": root } })),
        ("gemini", ".gemini/tmp/app/chats/c.jsonl", json!({ "sessionId": "c", "projectHash": hash })),
    ];
    copy_tree(&repository("tests/fixtures/replay/claude"), &scratch.home.join(".claude/projects/another"));
    for (age, (host, path, first_line)) in (1..=3).rev().zip(sessions) {
        let path = scratch.home.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, format!("{first_line}\n")).unwrap();
        let file = fs::File::options().write(true).open(path).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(age * 100)).unwrap();
        assert_eq!(scratch.mewkit(&["replay", "--json"]).json()["sessions"][0]["host"], host);
    }
}

#[test]
fn bad_arguments_are_explained_and_cost_only_themselves() {
    let scratch = Scratch::new();
    scratch.write("t.jsonl", session_of(&["ls"])).write("notes.txt", "hello\n");
    assert_has(&scratch.mewkit(&["replay", "t.jsonl", "--handler", "loop-detect"]).failed(), &["`loop-detection`"]);
    let output = scratch.mewkit(&["replay", "--json", "missing.jsonl", "notes.txt", ".", "t.jsonl"]);
    assert_eq!(serde_json::from_str::<Value>(&output.stdout).unwrap()["sessions"][0]["events"], 4);
    assert_has(&output.failed(), &["missing.jsonl", "notes.txt holds no session", "not a regular file"]);
}

#[test]
fn any_damage_to_a_recording_is_survived() {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(3));
    let mut arguments = vec!["replay".to_owned(), "--json".to_owned()];
    for recording in ["claude", "codex-direct", "codex-script", "gemini"].repeat(5) {
        let text =
            fs::read_to_string(repository("tests/fixtures/replay").join(recording).join("session.jsonl")).unwrap();
        let mut lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        for line in &mut lines[1..] {
            let mut place = &mut *line;
            while let Some(length) =
                place.as_object().map(|fields| fields.len()).filter(|n| *n > 0 && random.u8(..5) > 0)
            {
                place = place.as_object_mut().unwrap().values_mut().nth(random.usize(..length)).unwrap();
            }
            *place = [json!(null), json!(-1), json!("é%"), json!([[]]), json!({})][random.usize(..5)].clone();
        }
        arguments.push(format!("{}.jsonl", arguments.len()));
        scratch.write(arguments.last().unwrap(), lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    }
    let report = scratch.mewkit(&arguments.iter().map(String::as_str).collect::<Vec<_>>()).json();
    assert_eq!(report["sessions"].as_array().unwrap().len(), 20);
}
