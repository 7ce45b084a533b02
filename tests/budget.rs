//! Counting cost from transcripts, the cost log and `mewkit budget`.

mod common;

use std::{fs, io::Write, path::Path};

use common::{Scratch, assert_has, copy_tree, in_parallel, repository};
use serde_json::{Value, json};

const LOG: &str = ".meowkit/telemetry/cost-log.json";
const CLAUDE: &str = "claude/session/d460de76-f118-49d5-a893-8faa47598daa.jsonl";
const CLAUDE_FORK: &str = "claude/fork/1626236f-9b0f-4148-accd-f213737a3efd.jsonl";
const CODEX: &str = "rollout-2026-12-25T17-20-26-01a2ae37-dc6f-7992-9f52-a9252748dc26.jsonl";
const CODEX_SUBAGENT: &str = "rollout-2026-12-25T17-20-27-01a2ae37-df8e-7240-80bb-d38d32f24ff9.jsonl";
const GEMINI: &str = "gemini/session-2026-12-25T17-20-dbd98d87.jsonl";

/// A project in which every call tells the user the session's `spend`.
fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch.manifest(r#"{ name = "show", on = { "PreToolUse", "Stop" } }"#);
    scratch.handler("show", r#"return { notify = "spend=" .. mewkit.json.encode(mewkit.state.get("spend")) }"#);
    scratch
}

fn recorded(path: &str) -> std::path::PathBuf {
    repository("tests/fixtures/transcripts").join(path)
}

fn payload(scratch: &Scratch, event: &str, transcript: impl AsRef<Path>, mut fields: Value) -> Value {
    fields["transcript_path"] = json!(scratch.root.join(transcript));
    if event == "PreToolUse" {
        (fields["tool_name"], fields["tool_input"]) = (json!("Bash"), json!({ "command": "ls" }));
    }
    scratch.payload(event, fields)
}

fn spend_at(scratch: &Scratch, host: &str, payload: &Value) -> Value {
    let event = payload["hook_event_name"].as_str().unwrap();
    let reply = scratch.mewkit_with_input(&["run", event, "--host", host], payload.to_string()).reply();
    serde_json::from_str(reply.notice().split_once("spend=").unwrap_or_else(|| panic!("{reply:?}")).1).unwrap()
}

fn spend(scratch: &Scratch, host: &str, transcript: impl AsRef<Path>) -> Value {
    spend_at(scratch, host, &payload(scratch, "PreToolUse", transcript, json!({})))
}

fn output_tokens(scratch: &Scratch) -> Value {
    spend(scratch, "claude", "t.jsonl")["output_tokens"].clone()
}

fn tokens(spend: &Value) -> [u64; 5] {
    let keys = ["messages", "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"];
    keys.map(|key| spend[key].as_u64().unwrap())
}

fn response(id: impl ToString, output: u64) -> String {
    let message = json!({ "id": id.to_string(), "model": "claude-sonnet-5", "usage": { "output_tokens": output } });
    format!("{}\n", json!({ "type": "assistant", "message": message }))
}

fn append(scratch: &Scratch, path: &str, text: impl AsRef<[u8]>) {
    fs::create_dir_all(scratch.path(path).parent().unwrap()).unwrap();
    let mut file = fs::File::options().create(true).append(true).open(scratch.path(path)).unwrap();
    file.write_all(text.as_ref()).unwrap();
}

#[test]
fn claude_codes_own_total_is_reproduced_with_its_subagent() {
    let spend = spend(&project(), "claude", recorded(CLAUDE));
    assert_eq!(tokens(&spend), [6, 228, 77100, 8700, 1275]);
    assert_eq!(spend["usd"], 0.0505961);
    assert_eq!(spend["models"], json!({ "claude-haiku-5-5": 0.0012101, "claude-sonnet-4-6": 0.049386 }));
}

#[test]
fn a_fork_pays_only_for_its_own_responses() {
    assert_eq!(tokens(&spend(&project(), "claude", recorded(CLAUDE_FORK))), [1, 73, 16700, 2900, 405]);
    let codex_fork = repository("tests/fixtures/replay/codex-direct/fork.jsonl");
    assert_eq!(tokens(&spend(&project(), "codex", codex_fork)), [3, 300, 6000, 0, 150]);
}

#[test]
fn codex_counts_the_whole_session_from_either_rollout() {
    for rollout in [CODEX, CODEX_SUBAGENT] {
        let spend = spend(&project(), "codex", recorded("codex").join(rollout));
        assert_eq!(tokens(&spend), [7, 301, 93800, 0, 1680]);
        assert_eq!(spend["usd"], 0.107128);
    }
}

#[test]
fn a_codex_subagent_is_found_under_a_later_day_and_a_stranger_is_not() {
    let scratch = project();
    let (main, read) = (format!("sessions/2026/12/31/{CODEX}"), |name| fs::read(recorded("codex").join(name)).unwrap());
    scratch.write(&main, read(CODEX));
    assert_eq!(spend(&scratch, "codex", &main)["output_tokens"], 1035);
    scratch.write(&format!("sessions/2027/01/01/{CODEX_SUBAGENT}"), read(CODEX_SUBAGENT));
    copy_tree(&repository("tests/fixtures/replay/codex-direct"), &scratch.path("sessions/2027/01/01"));
    assert_eq!(spend_at(&scratch, "codex", &payload(&scratch, "Stop", &main, json!({})))["output_tokens"], 1680);
}

#[test]
fn an_older_codex_rollout_is_counted_by_its_running_total() {
    let scratch = project();
    append(&scratch, "t.jsonl", "{\"type\":\"turn_context\",\"payload\":{\"model\":\"gpt-5.5\"}}\n");
    for (input, expected) in [(1000, 600), (1000, 600), (2500, 2100)] {
        let info = json!({ "total_token_usage": { "input_tokens": input, "cached_input_tokens": 400 } });
        let line = json!({ "type": "event_msg", "payload": { "type": "token_count", "info": info } });
        append(&scratch, "t.jsonl", format!("{line}\n"));
        assert_eq!(tokens(&spend(&scratch, "codex", "t.jsonl"))[1..3], [expected, 400]);
    }
    assert_eq!(spend(&scratch, "codex", "t.jsonl")["models"], json!({ "gpt-5.5": 0.0107 }));
}

#[test]
fn gemini_counts_each_message_once_with_its_thoughts_and_its_subagent() {
    let spend = spend(&project(), "gemini", recorded(GEMINI));
    assert_eq!(tokens(&spend), [6, 228, 77100, 0, 1275]);
    assert_eq!(spend["usd"], 0.0226725);
}

#[test]
fn how_a_request_was_served_is_read_from_the_transcript() {
    let claude = |usage| json!({ "type": "assistant", "message": { "model": "claude-opus-5", "usage": usage } });
    let settings = json!({ "type": "event_msg", "payload": { "thread_settings": { "service_tier": "priority" } } });
    let usage = json!({ "input_tokens": 300_000 });
    let codex = json!({ "type": "token_usage_record", "payload": { "model": "gpt-5.5", "usage": usage } });
    let hour = json!({ "ephemeral_1h_input_tokens": 1_000_000 });
    for (host, lines, usd) in [
        ("claude", vec![claude(json!({ "cache_creation_input_tokens": 1_000_000, "cache_creation": hour }))], 10.0),
        ("claude", vec![claude(json!({ "cache_creation_input_tokens": 1_000_000, "input_tokens": null }))], 6.25),
        ("claude", vec![claude(json!({ "output_tokens": 100_000, "speed": "fast", "inference_geo": "us" }))], 5.5),
        ("claude", vec![claude(json!({ "server_tool_use": { "web_search_requests": 2 } }))], 0.02),
        ("codex", vec![codex.clone()], 3.0),
        ("codex", vec![settings, codex], 7.5),
    ] {
        let scratch = project();
        lines.iter().for_each(|line| append(&scratch, "t.jsonl", format!("{line}\n")));
        assert_eq!(spend(&scratch, host, "t.jsonl")["usd"], usd, "{lines:?}");
    }
}

#[test]
fn a_response_counts_once_at_its_largest_across_calls_and_files() {
    let scratch = project();
    assert_eq!(output_tokens(&scratch), 0, "the transcript does not exist yet");
    append(&scratch, "t.jsonl", response("a", 4) + &response("a", 4));
    assert_eq!(output_tokens(&scratch), 4);
    append(&scratch, "t.jsonl", (0..3000).map(|id| response(id, 1)).collect::<String>() + &response("a", 120));
    assert_eq!(output_tokens(&scratch), 3120);
    append(&scratch, "t/subagents/workflows/w1/agent-x.jsonl", response("a", 4) + &response(7, 1) + &response("b", 5));
    assert_eq!(output_tokens(&scratch), 3125);
}

#[test]
fn an_advisor_is_charged_once_under_its_own_model() {
    let scratch = project();
    let own = json!({ "type": "message", "output_tokens": 1000 });
    let advisor = json!({ "type": "advisor_message", "model": "claude-opus-4-7", "input_tokens": 200_000, "output_tokens": 8000 });
    for (iterations, advice) in [
        (json!(null), json!(null)),
        (json!([own, advisor, own]), json!(1.2)),
        (json!([advisor, own, advisor]), json!(2.4)),
    ] {
        let usage = json!({ "output_tokens": 2000, "iterations": iterations });
        let line = json!({ "type": "assistant", "message": { "id": "a", "model": "claude-sonnet-5", "usage": usage } });
        append(&scratch, "t.jsonl", format!("{line}\n{line}\n"));
        let models = &spend(&scratch, "claude", "t.jsonl")["models"];
        assert_eq!((&models["claude-sonnet-5"], &models["claude-opus-4-7"]), (&json!(0.02), &advice));
    }
}

#[test]
fn counts_in_payloads_stand_in_for_a_transcript_and_never_add_to_one() {
    for (transcript, expected) in
        [(None, [2, 200, 1800, 0, 140]), (Some(recorded("codex").join(CODEX)), [7, 301, 93800, 0, 1680])]
    {
        let scratch = project();
        for id in ["a", "b", "a"] {
            let usage = json!({ "input_tokens": 1000, "cached_input_tokens": 900, "output_tokens": 70 });
            let fields =
                json!({ "transcript_path": transcript, "model": "gpt-5.5", "response_id": id, "token_usage": usage });
            let payload = scratch.payload("PostModelRequest", fields).to_string();
            scratch.mewkit_with_input(&["run", "PostModelRequest", "--host", "codex"], payload);
        }
        let stop = scratch.payload("Stop", json!({ "transcript_path": transcript }));
        assert_eq!(tokens(&spend_at(&scratch, "codex", &stop)), expected);
    }
}

#[test]
fn a_damaged_line_loses_nothing_else() {
    let scratch = project();
    let whole = response("b", 20);
    append(&scratch, "t.jsonl", format!("\u{feff}{}{}", response("a", 1).replace('\n', "\r\n"), &whole[..50]));
    assert_eq!(output_tokens(&scratch), 1);
    append(&scratch, "t.jsonl", &whole[50..]);
    assert_eq!(output_tokens(&scratch), 21);
    append(&scratch, "t.jsonl", b"\xff\x00 \"usage\"\n\n[1]\n{\"message\":{\"usage\":\"x\"}}\n");
    append(&scratch, "t.jsonl", format!("{}{}{}", &whole[..50], response("c", 300), response("d", 4000).trim_end()));
    assert_eq!(output_tokens(&scratch), 4321);
    append(&scratch, "t.jsonl", "\n");
    assert_eq!(output_tokens(&scratch), 4321);
}

#[test]
fn a_line_too_long_to_hold_is_still_counted() {
    let scratch = project();
    let long =
        response("a", 7).replace("\"usage\"", &format!("\"content\":\"\\ud83d{}\",\"usage\"", "x".repeat(5 << 20)));
    append(&scratch, "t.jsonl", long + &response("b", 1));
    assert_eq!(output_tokens(&scratch), 8);
}

#[test]
fn what_a_cut_or_replaced_transcript_held_stays_counted_once() {
    let scratch = project();
    scratch.write("t.jsonl", response("a", 1) + &response("b", 2));
    assert_eq!(output_tokens(&scratch), 3);
    scratch.write("t.jsonl", response("a", 1));
    assert_eq!(output_tokens(&scratch), 3);
    scratch.write("t.jsonl", response("c", 4) + &response("b", 2) + &response("d", 8));
    assert_eq!(output_tokens(&scratch), 15);
    fs::remove_file(scratch.path("t.jsonl")).unwrap();
    assert_eq!(output_tokens(&scratch), 15);
}

#[test]
fn a_lost_or_half_updated_ledger_is_counted_again() {
    let scratch = project();
    let ledger = ".meowkit/state/sessions/s1.usage";
    append(&scratch, "t.jsonl", response("a", 1));
    assert_eq!(output_tokens(&scratch), 1);
    let earlier = scratch.read(ledger);
    append(&scratch, "t.jsonl", response("b", 2));
    assert_eq!(output_tokens(&scratch), 3);
    for content in [earlier.as_str(), "{\"gener"] {
        scratch.write(ledger, content);
        assert_eq!(output_tokens(&scratch), 3);
    }
}

#[test]
fn many_subagents_keep_the_ledger_small_and_none_is_missed() {
    let scratch = project();
    let file = |number| format!("t/subagents/agent-n{number}.jsonl");
    (0..200).for_each(|number| append(&scratch, &file(number), response(number, 1)));
    assert_eq!(output_tokens(&scratch), 200);
    assert!(scratch.read(".meowkit/state/sessions/s1.usage").len() < 4096);
    append(&scratch, &file(0), response("own", 1000));
    let own_call = payload(&scratch, "PreToolUse", "t.jsonl", json!({ "agent_id": "n0" }));
    assert_eq!(spend_at(&scratch, "claude", &own_call)["output_tokens"], 1200);
    append(&scratch, &file(1), response("late", 10000));
    assert_eq!(spend_at(&scratch, "claude", &payload(&scratch, "Stop", "t.jsonl", json!({})))["output_tokens"], 11200);
}

#[test]
fn a_call_writes_nothing_when_nothing_grew() {
    let scratch = project();
    append(&scratch, "t.jsonl", response("a", 1));
    let files = || {
        let entries = fs::read_dir(scratch.path(".meowkit/state/sessions")).unwrap().map(|entry| entry.unwrap().path());
        entries.map(|path| (path.clone(), fs::read(path).unwrap())).collect::<std::collections::BTreeMap<_, _>>()
    };
    output_tokens(&scratch);
    let before = files();
    assert_eq!(output_tokens(&scratch), 1);
    assert!(before == files());
}

#[test]
fn parallel_hooks_charge_once_and_every_session_gets_its_row() {
    let scratch = project();
    append(&scratch, "t.jsonl", (0..500).map(|id| response(id, 10)).collect::<String>());
    let stop =
        |number: usize| payload(&scratch, "Stop", "t.jsonl", json!({ "session_id": format!("s{}", number % 6) }));
    let jobs = (0..24).map(|number| (scratch.command(&["run", "Stop"]), stop(number).to_string()));
    in_parallel(jobs.collect()).into_iter().for_each(|output| drop(output.reply()));
    let rows = scratch.read_json(LOG);
    assert_eq!(rows.as_array().unwrap().iter().map(|row| &row["tokens_out"]).collect::<Vec<_>>(), [5000; 6]);
}

#[test]
fn a_halted_run_is_logged_whole_at_its_end() {
    let mut scratch = Scratch::new();
    scratch.set("MEOWKIT_BUDGET_CAP", "2");
    append(&scratch, "t.jsonl", response("a", 200_000));
    let call = payload(&scratch, "PreToolUse", "t.jsonl", json!({}));
    assert_has(scratch.run(&call).halt(), &["$2", "##budget"]);
    append(&scratch, "t.jsonl", response("b", 50_000));
    scratch.run(&payload(&scratch, "SessionEnd", "t.jsonl", json!({})));
    assert_eq!(scratch.read_json(LOG)[0]["cost_usd"], 2.5);
    scratch.write(".meowkit.config.json", r#"{ "features": { "costTracking": false } }"#);
    assert!(scratch.run(&call).is_silent());
}

#[test]
fn a_mistaken_price_is_named() {
    let scratch = Scratch::new();
    append(&scratch, "t.jsonl", response("a", 1));
    for (price, cause) in [("3", "must be a table"), ("{ ouput = 1 }", "`ouput`"), ("{ input = '3' }", "a number")] {
        let prices = format!(r#"{{ ["claude-sonnet-5"] = {price} }}"#);
        scratch.manifest(&format!(r#"{{ name = "budget-tracker", options = {{ prices = {prices} }} }}"#));
        let reply = scratch.run(&payload(&scratch, "PreToolUse", "t.jsonl", json!({})));
        assert_has(reply.notice(), &["options.prices[\"claude-sonnet-5\"]", cause]);
    }
}

const OLD_ROWS: &str = r#"
    {"date": "2026-05-02", "command": "plan", "estimated_tokens": "900"},
    {"date": "2026-06-01 09:00", "session_id": "old", "model": "m\u001b[2J", "cost_usd": 1.50, "tokens_in": 5},
    {"date": "2026-06-01 09:30", "session_id": "old", "model": "m\u001b[2J", "cost_usd": "4", "tokens_in": "12"}"#;

#[test]
fn meowkits_rows_survive_in_both_shapes_and_are_not_summed() {
    for (before, after) in [("[", "\n]"), ("\u{feff}{\"note\": 1, \"entries\": [", "]}\r\n")] {
        let scratch = Scratch::new();
        scratch.write(LOG, format!("{before}{OLD_ROWS}{after}"));
        for id in ["a", "b"] {
            append(&scratch, "t.jsonl", response(id, 100_000));
            scratch.run(&payload(&scratch, "Stop", "t.jsonl", json!({})));
        }
        assert_has(&scratch.read(LOG), &[&format!("{}{OLD_ROWS}", before.trim_start_matches('\u{feff}'))]);
        let report = scratch.mewkit(&["budget", "--json"]).json();
        assert_eq!(report["total_usd"], 6.0);
        assert_eq!(report["sessions"].as_array().unwrap().len(), 2);
        assert_eq!(report["sessions"][0]["tokens_in"], 12);
        assert_eq!(report["days"][0], json!({ "day": "2026-06-01", "cost_usd": 4.0 }));
        assert_eq!(report["models"][1], json!({ "model": "claude-sonnet-5", "cost_usd": 2.0 }));
        let text = scratch.mewkit(&["budget"]).ok();
        assert_has(&text, &["Total $6.00 in 2 sessions", "about 900 tokens"]);
        assert!(!text.contains(['\u{1b}', '█']));
    }
}

#[test]
fn an_empty_log_takes_a_row_and_a_broken_one_is_never_overwritten() {
    let scratch = Scratch::new();
    assert_has(&scratch.mewkit(&["budget"]).ok(), &["No costs"]);
    append(&scratch, "t.jsonl", response("a", 100_000));
    let stop = payload(&scratch, "Stop", "t.jsonl", json!({}));
    for empty in ["", " [ ]", r#"{"entries":[]}"#] {
        scratch.write(LOG, empty).run(&stop);
        assert_eq!(scratch.mewkit(&["budget", "--json"]).json()["total_usd"], 1.0);
    }
    for broken in ["[{\"date\":", "{}", "{\"entries\": 3}", "7"] {
        assert_has(scratch.write(LOG, broken).run(&stop).notice(), &["not logged", "cost-log.json"]);
        assert_eq!(scratch.read(LOG), broken);
        assert_has(&scratch.mewkit(&["budget"]).failed(), &["cost-log.json", "repair"]);
    }
}
