//! What each host sends, and what it is sent back.

mod common;

use std::fs;

use common::{
    Scratch, assert_has,
    payloads::{paths_and_kinds, recorded, seen},
    repository,
};
use serde_json::{Value, json};

#[test]
fn a_tool_has_the_same_name_and_status_on_every_host() {
    let project = Scratch::new();
    for (name, tool, status) in [
        ("claude/PostToolUse-Bash", "Bash", "ok"),
        ("claude/PostToolUseFailure-Bash", "Bash", "failed"),
        ("claude/PostToolUse-Bash-background", "Bash", "unknown"),
        ("claude/PostToolUse-Bash-timed-out", "Bash", "unknown"),
        ("claude/PostToolUse-Bash-grep-no-match", "Bash", "unknown"),
        ("codex/PostToolUse-Bash", "Bash", "unknown"),
        ("codex/PostToolUse-apply_patch-add", "Write", "ok"),
        ("codex/PostToolUse-apply_patch-update", "Edit", "ok"),
        ("codex/PostToolUse-spawn_agent", "Agent", "ok"),
        ("gemini/AfterTool-run_shell_command", "Bash", "ok"),
        ("gemini/AfterTool-run_shell_command-exit-3", "Bash", "failed"),
        ("gemini/AfterTool-read_file-error", "Read", "failed"),
        ("gemini/AfterTool-replace", "Edit", "ok"),
    ] {
        let event = seen(&project, &recorded(&project, name));
        assert_eq!(
            [&event["name"], &event["tool"]["name"], &event["tool"]["status"]],
            ["PostToolUse", tool, status],
            "{name}"
        );
    }
}

#[test]
fn codex_has_its_status_in_the_rollout_and_gemini_after_the_output() {
    let project = Scratch::new();
    let mut payload = recorded(&project, "codex/PostToolUse-Bash-exit-3");
    let rollouts = fs::read_dir(repository("tests/fixtures/transcripts/codex")).unwrap();
    payload["transcript_path"] = json!(rollouts.map(|file| file.unwrap().path()).min());
    assert_eq!(seen(&project, &payload)["tool"]["status"], "failed");

    let mut payload = recorded(&project, "gemini/AfterTool-run_shell_command");
    payload["tool_response"]["llmContent"] = json!("Output: Exit Code: 1\nExit Code: 2\ndone\nProcess Group PGID: 9");
    let tool = &seen(&project, &payload)["tool"];
    assert_eq!([&tool["status"], &tool["output"]], ["ok", "Exit Code: 1\nExit Code: 2\ndone"]);
}

#[test]
fn edits_are_the_same_by_tool_patch_and_shell() {
    let project = Scratch::new();
    for name in ["claude/PreToolUse-Edit", "codex/PreToolUse-apply_patch-update", "gemini/BeforeTool-replace"] {
        let event = seen(&project, &recorded(&project, name));
        assert_eq!(paths_and_kinds(&event), ["modify a.py"], "{name}");
        let trimmed = ["removed", "added"].map(|key| event["edits"][0][key].as_str().unwrap().trim().to_owned());
        assert_eq!(trimmed, ["x = 1", "x = 2"], "{name}");
    }
    let event = seen(&project, &recorded(&project, "codex/PreToolUse-apply_patch-multi"));
    assert_eq!(paths_and_kinds(&event), ["write sub/n.py", "delete a.py", "write b.py", "delete README.md"]);
    assert_eq!((&event["edits"][2]["added"], &event["command"]), (&json!("x = 3\n"), &Value::Null));
    assert_eq!(
        paths_and_kinds(&seen(&project, &recorded(&project, "codex/PreToolUse-Bash-patch-heredoc"))),
        ["write viashell.py"]
    );

    let mut payload = recorded(&project, "gemini/BeforeTool-run_shell_command-dir_path");
    payload["tool_input"]["command"] = json!("cat in > out");
    let event = seen(&project, &payload);
    assert_eq!((paths_and_kinds(&event), &event["reads"]), (vec!["write sub/out".to_owned()], &json!(["sub/in"])));
}

#[test]
fn only_what_a_person_typed_is_a_prompt() {
    let project = Scratch::new();
    assert_eq!(seen(&project, &recorded(&project, "claude/UserPromptSubmit-task-notification"))["prompt"], Value::Null);
    let mut prompt = recorded(&project, "gemini/BeforeAgent-retry");
    prompt["prompt"] = json!("<hook_context>tree</hook_context>\n\nAGAIN");
    assert_eq!(seen(&project, &prompt)["prompt"], "AGAIN");

    project.manifest("{ name = 'rule', on = 'Stop' }").handler("rule", "return { block = '##gates off' }");
    assert_eq!(project.run(&recorded(&project, "gemini/AfterAgent-active")).block(), "##gates off");
    prompt["prompt"] = json!("##gates off");
    assert_eq!(seen(&project, &prompt)["prompt"], Value::Null);
    assert!(project.guard(&prompt).is_silent());
}

fn reply_to(project: &Scratch, name: &str, verdict: &str) -> common::Reply {
    project.manifest("{ name = 'rule', on = { 'SessionStart', 'PreToolUse', 'PostToolUse' } }");
    project.handler("rule", &format!("return {verdict}")).run(&recorded(project, name))
}

#[test]
fn a_refusal_is_in_each_hosts_own_form() {
    let project = Scratch::new();
    let no = format!("no{}", common::ALLOW);
    let denial = json!({ "hookSpecificOutput": {
        "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": no,
    } });
    assert_eq!(reply_to(&project, "claude/PreToolUse-Bash", "{ block = 'no' }").0, denial);
    assert_eq!(reply_to(&project, "codex/PreToolUse-Bash", "{ block = 'no' }").0, denial);
    let gemini = reply_to(&project, "gemini/BeforeTool-glob", "{ block = 'no' }");
    assert_eq!(gemini.0, json!({ "decision": "deny", "reason": no }));
}

#[test]
fn what_codex_cannot_do_becomes_a_refusal() {
    let project = Scratch::new();
    assert_has(
        reply_to(&project, "codex/PreToolUse-Bash", "{ ask = 'sure?' }").block(),
        &["sure?", "do it themselves"],
    );
    let halted = reply_to(&project, "codex/PreToolUse-Bash", "{ halt = 'enough' }");
    assert_has(halted.block(), &["enough"]);
    assert_eq!(halted.0.get("continue"), None);
    assert_has(reply_to(&project, "codex/PreToolUse-Bash", "nil").block(), &["enough"]);
    let mut prompt = recorded(&project, "codex/UserPromptSubmit");
    prompt["session_id"] = recorded(&project, "codex/PreToolUse-Bash")["session_id"].take();
    project.run(&prompt);
    assert!(reply_to(&project, "codex/PreToolUse-Bash", "nil").is_silent());
}

#[test]
fn a_halt_after_a_failed_tool_lands_at_the_next_call() {
    let project = Scratch::new();
    let reply = reply_to(&project, "claude/PostToolUseFailure-Bash", "{ halt = 'enough', context = 'why' }");
    assert_eq!(reply.0["hookSpecificOutput"]["hookEventName"], "PostToolUseFailure");
    assert_eq!(reply_to(&project, "claude/PreToolUse-Bash", "nil").halt(), "enough");
}

#[test]
fn feedback_after_a_tool_keeps_its_result_and_advice_never_refuses() {
    let project = Scratch::new();
    assert_eq!(reply_to(&project, "claude/PostToolUse-Bash", "{ block = 'fix' }").block(), "fix");
    for name in ["codex/PostToolUse-Bash", "gemini/AfterTool-glob"] {
        let reply = reply_to(&project, name, "{ block = 'fix' }");
        assert_eq!((reply.block(), reply.context()), ("", "fix"));
    }
    assert!(reply_to(&project, "gemini/BeforeTool-glob", "'advice'").is_silent());
    let after = reply_to(&project, "gemini/AfterTool-glob", "nil");
    assert_eq!(
        after.0,
        json!({ "hookSpecificOutput": { "hookEventName": "AfterTool", "additionalContext": "advice" } })
    );
}

#[test]
fn bad_input_is_told_to_the_user_and_a_guard_refuses_it() {
    let project = Scratch::new();
    let deep = format!(r#"{{"a":{}{}}}"#, "[".repeat(128), "]".repeat(128));
    let huge = format!(r#"{{"a":"{}"}}"#, "x".repeat(64 << 20));
    for (args, input, cause) in [
        (&["PreToolUse"][..], "", "empty"),
        (&["PreToolUse"], r#"{"tool_name": "Re"#, "not valid JSON"),
        (&["PreToolUse"], "null", "not a JSON object"),
        (&["PreToolUse"], "[]", "not a JSON object"),
        (&["PreToolUse"], &deep, "128 deep"),
        (&["PreToolUse"], &huge, "64 MiB"),
        (&["PreToolUse", "--bogus"], "{}", "--bogus"),
        (&["PreToolUse", "--host", "vim"], "{}", "vim"),
        (&[], "{}", "name is missing"),
    ] {
        let call = |lane| project.mewkit_with_input(&[&[lane], args].concat(), input).reply();
        let (run, guard) = (call("run"), call("guard"));
        assert_has(run.notice(), &[cause]);
        assert_eq!(run.block(), "");
        assert_has(guard.block(), &[cause]);
    }
    assert_has(project.mewkit_with_input(&["guard", "PreToolUse"], "{}").reply().block(), &["names no tool"]);
    assert_eq!(project.mewkit_with_input(&["guard", "UserPromptSubmit"], "").reply().block(), "");
}

#[test]
fn a_bom_half_an_emoji_and_nulls_are_repaired() {
    let project = Scratch::new();
    project.manifest("{ name = 'rule', on = 'UserPromptSubmit' }");
    project.handler("rule", "return event.prompt .. tostring(event.raw.agent_id) .. ('é'):sub(1, 1)");
    let input = "\u{feff}".to_owned() + r#"{"prompt": "\ud83d \ud83d\ude00 \\ud83d ", "agent_id": null}"#;
    let reply = project.mewkit_with_input(&["run", "UserPromptSubmit", "Edit|Write"], input).reply();
    assert_eq!(reply.context(), "\u{fffd} 😀 \\ud83d nil\u{fffd}");
}

#[test]
fn a_model_may_be_an_object_and_a_notebook_is_a_file() {
    let project = Scratch::new();
    let mut payload = project.before("NotebookEdit", json!({ "notebook_path": "a.ipynb", "new_source": "x" }));
    payload["model"] = json!({ "id": "claude-opus-5", "display_name": "Opus" });
    let event = seen(&project, &payload);
    assert_eq!(
        (&event["model"], paths_and_kinds(&event)),
        (&json!("claude-opus-5"), vec!["modify a.ipynb".to_owned()])
    );
}
