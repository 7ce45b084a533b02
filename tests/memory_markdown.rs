//! Memory's Markdown as people write and save it.

mod common;

use std::fs;

use common::{Scratch, assert_has};
use serde_json::{Value, json};

const FIXES: &str = ".meowkit/memory/fixes.json";
const TOPIC: &str = ".meowkit/memory/fixes.md";
const ARCHIVE: &str = ".meowkit/memory/lessons-archive.md";
const NOTES: &str = ".meowkit/memory/quick-notes.md";

fn memory(scratch: &Scratch, args: &str) -> common::Output {
    scratch.mewkit(&["memory"].into_iter().chain(args.split_whitespace()).collect::<Vec<_>>())
}

fn column(rows: &Value, key: &str) -> Vec<Value> {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

/// What `prune` leaves of a topic file, which must not depend on whether it was seeded.
fn pruned(topic: &str) -> String {
    let [unseeded, seeded] = [&["prune"][..], &["seed-from-md", "prune"]].map(|commands| {
        let scratch = Scratch::new();
        scratch.write(TOPIC, topic);
        commands.iter().for_each(|command| drop(memory(&scratch, command).ok()));
        scratch
    });
    assert_has(&memory(&seeded, "seed-from-md").ok(), &["fixes: added 0"]);
    assert_eq!(unseeded.read(TOPIC), seeded.read(TOPIC));
    seeded.read(TOPIC)
}

#[test]
fn a_date_in_a_title_is_not_the_entrys_date() {
    let dated = [
        "Stripe API 2019-08-27 drops fields (DAY, severity: high)",
        "2019-01-01 outage (DAY)",
        "Outage (2019-01-01) revisited (severity: low, DAY) [db]",
        "Outage of 2019-01-01 — DAY",
        "Outage (2019-01-01, updated DAY, high (P1))",
        "Outage - DAY (high)",
        "DAY: dates before 1970-01-01 fail",
        "DAY Outage",
        "Outage (DAY) — fixed ✅",
        "API (2019-08-27) - DAY",
        "[DAY] Pin 2019-08-27",
        "DAYT10:00:00Z",
    ];
    let undated = [
        "Dates before 1970-01-01 fail",
        "Pin gpt-4o-2019-08-06",
        "API version: 2019-08-27",
        "Stripe API (2019-08-27) drops fields",
        "Fields are dropped (API version 2019-08-27)",
        "2020-02-29 breaks the parser",
        "No data for 2019-01-01 - 2019-02-01",
    ];
    let topic = |headings: &[&str], day| headings.iter().map(|h| format!("## {}\n", h.replace("DAY", day))).collect();
    let (old, new, undated): (String, String, String) =
        (topic(&dated, "2021-05-05"), topic(&dated, "2999-05-05"), topic(&undated, ""));
    let scratch = Scratch::new();
    memory(scratch.write(TOPIC, format!("{old}{undated}")), "seed-from-md").ok();
    let expected = [vec![json!("2021-05-05"); 12], vec![Value::Null; 7]].concat();
    assert_eq!(column(&scratch.read_json(FIXES)["patterns"], "lastSeen"), expected);
    assert_eq!(pruned(&format!("{old}{new}{undated}")), new + &undated);

    let mut store = scratch.read_json(FIXES);
    let pattern = "Dates before 1970-01-01 fail";
    store["patterns"] = json!([{ "id": "a", "pattern": pattern, "source": "seed-from-md", "lastSeen": "1970-01-01" }]);
    assert_has(&memory(scratch.write(TOPIC, "").write(FIXES, store.to_string()), "prune").ok(), &["Moved 0"]);
}

#[test]
fn prune_spares_whatever_is_marked_critical_or_security() {
    let spared = "## A (2020-01-01)\n**Severity:** critical\n## B (2020-01-01, critical)\n\
        ## [SECURITY] C (2020-01-01)\n## Critical: D — 2020-01-01\n## E (2020-01-01)\n- Tags: auth, `security`\n\
        ## F (2020-01-01)\n| Priority | 🔴 Critical |\n## G (2020-01-01)\n### Severity\n\nCritical for all users\n\
        ## SECURITY fix for H (2020-01-01)\n## I (2020-01-01) #security\n## J (2020-01-01)\nCategory: security bug\n";
    let spared =
        spared.to_owned() + "## L (2020-01-01, severity-critical)\n## M (2020-01-01)\nSeverity: P0 / critical\n";
    let due = "## The critical path is slow (2020-01-01)\nSeverity: non-critical\n\
        ## K (2020-01-01, low)\nIt was not critical. See src/security/mod.rs.\n```\nlevel: critical\n```\n";
    assert_eq!(pruned(&format!("{due}{spared}")), spared);

    let scratch = Scratch::new();
    memory(scratch.write(TOPIC, "## A (2020-01-01)\n"), "seed-from-md").ok();
    assert_has(&memory(scratch.write(TOPIC, "## A (2020-01-01)\nSeverity: critical\n"), "prune").ok(), &["Moved 0"]);
}

#[test]
fn an_entry_ends_at_a_higher_heading() {
    let entry = "## Old (2020-01-01)\n### Detail\n```\n# a comment\n```\n#12 is related\n\n";
    for rest in ["# Appendix\nSeverity: critical\n### More\n", "Appendix\n========\nText\n", " # Appendix"] {
        assert_eq!(pruned(&format!("# Fixes\n{entry}{rest}")), format!("# Fixes\n{rest}"));
        let scratch = Scratch::new();
        memory(scratch.write(TOPIC, format!("{entry}{rest}")), "seed-from-md").ok();
        assert!(!scratch.read(FIXES).contains("Appendix"));
    }
}

#[test]
fn a_finding_that_recurs_at_another_level_is_seeded() {
    const FINDINGS: &str = ".meowkit/memory/security-findings.json";
    let scratch = Scratch::new();
    let seeded = |levels: &[&str]| {
        let log: String = levels.iter().map(|level| format!("[2020-01-01] [{level}] No role check\n")).collect();
        memory(scratch.write(".meowkit/memory/security-log.md", log), "seed-from-md").ok();
        column(&scratch.read_json(FINDINGS)["findings"], "severity")
    };
    assert_eq!(seeded(&["INFO", "info", "WARN"]), ["INFO", "WARN"]);
    assert_eq!(seeded(&["INFO", "info", "WARN", "HIGH"]), ["INFO", "WARN", "HIGH"]);
    assert_eq!(seeded(&["CRITICAL"]), ["INFO", "WARN", "HIGH", "CRITICAL"]);
    scratch.write(FINDINGS, scratch.read(FINDINGS).replace("\"severity\": \"CRITICAL\"", "\"severity\": \"low\""));
    assert_eq!(seeded(&["INFO", "CRITICAL", "CRITICAL"]), ["INFO", "WARN", "HIGH", "low"]);
}

#[test]
fn a_file_saved_as_utf_16_is_untouched_and_the_note_waits() {
    let text = "# Quick Notes\r\n\r\n- [2020-01-01] old\r\n";
    let wide = |mark: &str, bytes: fn(u16) -> [u8; 2]| [mark, text].concat().encode_utf16().flat_map(bytes).collect();
    let saved: [Vec<u8>; 3] =
        [wide("\u{feff}", u16::to_le_bytes), wide("\u{feff}", u16::to_be_bytes), wide("", u16::to_le_bytes)];
    for bytes in saved {
        let scratch = Scratch::new();
        scratch.write(NOTES, &bytes).write(ARCHIVE, &bytes).write(TOPIC, "## Old (2020-01-01)\n");
        for _ in 0..2 {
            assert_has(&memory(&scratch, "capture ##note: waits").failed(), &[NOTES, "UTF-16", "notes.unsaved.md"]);
        }
        assert_has(&memory(&scratch, "search waits").failed(), &["  waits", "UTF-16"]);
        assert_has(&memory(&scratch, "validate --strict").failed(), &["UTF-16", "holds 1 entry"]);
        assert_has(&memory(&scratch, "prune").failed(), &[ARCHIVE, "UTF-16"]);
        assert_eq!([NOTES, ARCHIVE].map(|file| fs::read(scratch.path(file)).unwrap()), [&bytes[..]; 2]);
        assert_has(&scratch.read(TOPIC), &["Old"]);

        memory(scratch.write(NOTES, text), "capture ##note: later").ok();
        assert_eq!(column(&memory(&scratch, "list --json").json(), "note"), ["old", "waits", "later"]);
        assert!(!scratch.path(".meowkit/memory/quick-notes.unsaved.md").exists());
    }
}

#[test]
fn bare_carriage_returns_end_lines() {
    let files = [
        (TOPIC, "# Fixes\n\n## Old (2020-01-01)\none\n```\n## two\n```\n\n## Undated\nthree\n"),
        (NOTES, "# Quick Notes\n\nloose\n- [2020-01-01] one\n      two\n## 2020-01-02T00:00:00Z\n\n```\nopen\n"),
        (".meowkit/memory/security-notes.md", "# Notes\n[2020-01-01] [WARN] one\n[2020-01-02] [WARN] two\n"),
    ];
    let [plain, bare] = ["\n", "\r"].map(|newline| {
        let scratch = Scratch::new();
        for (file, text) in files {
            scratch.write(file, text.replace('\n', newline));
        }
        let commands = ["seed-from-md", "capture ##note: new", "list --json", "render-views", "prune"];
        (commands.map(|command| memory(&scratch, command).ok()), [TOPIC, NOTES].map(|file| scratch.read(file)))
    });
    assert_eq!(bare, (plain.0, plain.1.map(|text| text.replace('\n', "\r"))));
}

#[test]
fn a_pasted_note_may_have_no_break_spaces() {
    let scratch = Scratch::new();
    let notes = memory(scratch.write(NOTES, "-\u{a0}[2020-01-01]\u{a0}pasted\n"), "list --json").json();
    assert_eq!((&notes[0]["note"], &notes[0]["lastSeen"]), (&json!("pasted"), &json!("2020-01-01")));
}
