//! `mewkit report` and `mewkit statusline`.

mod common;

use common::{Scratch, assert_has};
use serde_json::{Value, json};

const JOURNAL: &str = ".meowkit/telemetry/journal.jsonl";

fn edit(project: &Scratch, path: &str, content: &str) {
    let input = json!({ "file_path": project.path(path), "content": content });
    let (before, after) = (project.before("Write", input.clone()), project.after("Write", input));
    project.guard(&before);
    project.write(path, content).guard(&after);
    project.run(&after);
}

#[test]
fn the_report_counts_what_was_done_by_handler() {
    let project = Scratch::new();
    assert_has(&project.mewkit(&["report"]).ok(), &["Nothing was refused", "$0.00"]);
    project.write(".meowkit.config.json", r#"{"features": {"gates": false}}"#);
    project.write(".env", "API_KEY=sk9Xq27LmPz04Tr8Wv\n").write("a.json", "{}");
    project.manifest("{ name = 'shy', on = 'PreToolUse', observe = true }, { name = 'again', on = 'Stop' }");
    project.handler("shy", "return { block = 'no' }").handler("again", "return { block = 'more' }");

    project.guard(&project.prompt("##help"));
    let read = project.before("Read", json!({ "file_path": ".env" }));
    project.guard(&read);
    project.run(&read);
    let mut shown = project.after("Bash", json!({ "command": "./show" }));
    shown["tool_response"] = json!({ "stdout": "sk9Xq27LmPz04Tr8Wv", "stderr": "" });
    project.guard(&shown);
    project.run(&shown);
    (0..7).for_each(|_| drop(project.run(&project.payload("Stop", json!({})))));
    project.guard(&project.prompt("break it"));
    edit(&project, "a.json", "{");
    project.mewkit(&["undo", "--yes"]).ok();

    let report = project.mewkit(&["report", "--json"]).json();
    let done = json!({
        "refusals": { "privacy-block": 1 },
        "redactions": { "redaction": 1 },
        "errors_caught": { "build-verify": 1 },
        "stops_sent_back": { "again": 5 },
    });
    assert_eq!((&report["done"], &report["observed"]), (&done, &json!({ "refusals": { "shy": 1 } })));
    assert_eq!((&report["undos"], &report["sessions"]), (&json!(1), &json!(1)));
    let text = project.mewkit(&["report"]).ok();
    assert_has(&text, &["Stops sent back: 5", "Refusals, only observed: 1"]);
    assert!(!text.contains('█'));
}

#[test]
fn old_lines_count_and_lanes_that_run_side_by_side_count_once() {
    let project = Scratch::new();
    let old = json!([{ "name": "rule", "micros": 2000, "verdict": "block" }]);
    let lines = [
        json!({ "time": "2020-01-01T12:00:00.000Z", "session": "a", "handlers": old }),
        json!({ "time": "2020-03-01T12:00:00.000Z", "session": "a", "handlers": old }),
        json!({ "time": "2020-03-02T12:00:00.010Z", "session": "a", "lane": "run", "micros": 10_000 }),
        json!({ "time": "2020-03-02T12:00:00.012Z", "session": "a", "lane": "guard", "micros": 11_000 }),
    ];
    project.write(JOURNAL, lines.map(|line| format!("{line}\ndamaged\n")).concat());
    let row = json!([{ "session_id": "a", "cost_usd": 3.5, "days": { "2020-01-01": 1, "2020-03-01": 2.5 } }]);
    project.write(".meowkit/telemetry/cost-log.json", row.to_string());
    let since = |when| -> Value { project.mewkit(&["report", "--json", "--since", when]).json() };
    let report = since("2020-02-01");
    assert_eq!((&report["added_ms"], &report["cost_usd"]), (&json!(14.0), &json!(2.5)));
    assert_eq!(report["done"], json!({ "refusals": { "rule": 1 } }));
    assert_eq!((&since("7D")["hook_calls"], &since("5000w")["hook_calls"]), (&json!(0), &json!(4)));
    assert_has(&project.mewkit(&["report", "--since", "soon"]).stderr, &["such as 12h"]);
}

#[test]
fn the_status_line_follows_the_session() {
    let project = Scratch::new();
    let line = |input: &str| project.mewkit_with_input(&["statusline"], input).ok();
    assert_eq!(line(""), "$0 of $100 | gates on | no edits\n");
    assert!(!project.path(".meowkit").exists());

    project.guard(&project.prompt("##gates off"));
    project.run(&project.prompt("##budget 20"));
    edit(&project, "src/a.c", "int a;\n");
    let own = json!({ "session_id": "s1", "workspace": { "project_dir": project.root } }).to_string();
    assert_eq!(line(&own), "$0 of $20 | gates off | unverified\n");
    assert_eq!(line(""), line(&own));
    assert_eq!(line(r#"{"session_id": "s2"}"#), "$0 of $100 | gates on | no edits\n");

    let mut check = project.after("Bash", json!({ "command": "make test" }));
    check["tool_response"] = json!({ "stdout": "3 passed", "stderr": "" });
    project.run(&check);
    assert_has(&line(&own), &["| verified"]);
    project.write("a.json", "{}");
    edit(&project, "a.json", "{");
    assert_has(&line(&own), &["| broken"]);
}
