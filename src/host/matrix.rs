//! Holds the matrix in `docs/reference/hosts.md` to what the adapters claim for their hosts' recorded payloads.
//! `MEWKIT_UPDATE_DOCS=1 cargo test --lib matrix` writes it anew.

use std::{env, fs, path::Path};

use super::{Host, common::payload, event_named_in};
use crate::hook::{AFTER_TOOL, Abilities, BEFORE_TOOL, Event, PERMISSION_REQUEST, PROMPT, SESSION_START, STOP, Status};

const FIRST_CELL: &str = "| A handler or guard can |";

/// What it says, the events that it is about, and the ability.
type Row = (&'static str, fn(&Event) -> bool, fn(Abilities) -> bool);

#[rustfmt::skip]
const ROWS: &[Row] = &[
    ("Refuse a call", |event| event.name == BEFORE_TOOL, |can| can.block),
    ("Make the user confirm a command", |event| event.name == BEFORE_TOOL && event.command.is_some(), |can| can.ask),
    ("Approve a permission request", |event| event.name == PERMISSION_REQUEST, |can| can.approve),
    ("Rewrite a call", |event| event.name == BEFORE_TOOL, |can| can.rewrite),
    ("Halt the run before a tool", |event| event.name == BEFORE_TOOL, |can| can.halt),
    ("Refuse a prompt", |event| event.name == PROMPT, |can| can.block),
    ("Send a stop back", |event| event.name == STOP, |can| can.block),
    ("Tell the model at the start", |event| event.name == SESSION_START, |can| can.context),
    ("Tell the model at a prompt", |event| event.name == PROMPT, |can| can.context),
    ("Tell the model before a tool", |event| event.name == BEFORE_TOOL, |can| can.context),
    ("Tell the model after a tool", |event| event.name == AFTER_TOOL, |can| can.context),
    ("Tell the user after a tool", |event| event.name == AFTER_TOOL, |can| can.notify),
    ("Replace a command's output", |event| ran_command(event, false), |can| can.output),
    ("Redact a command that succeeded", |event| ran_command(event, false), |can| can.redact),
    ("Redact a command that failed, by a hook", |event| ran_command(event, true), |can| can.redact),
];

fn ran_command(event: &Event, failed: bool) -> bool {
    let status = event.tool.as_ref().and_then(|tool| tool.status).filter(|_| event.command.is_some());
    // Where the payload does not tell, the host treats both alike.
    status.is_some_and(|status| match status {
        Status::Unknown => !failed || event.response().is_string(),
        status => failed == (status == Status::Failed),
    })
}

fn recorded_events(host: Host, repository: &Path) -> Vec<Event> {
    let files = fs::read_dir(repository.join("tests/fixtures/payloads").join(host.name())).unwrap();
    let payloads = files.filter_map(|file| payload::parse(&fs::read(file.unwrap().path()).unwrap()).ok());
    let decode = |payload| {
        let name = event_named_in(&payload)?.to_owned();
        Some(host.read(&name, payload, repository))
    };
    payloads.filter_map(decode).collect()
}

#[test]
fn the_manual_shows_what_the_adapters_can_do() {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    let hosts = Vec::from_iter(Host::all().map(|host| (host, recorded_events(host, repository))));
    let cells = |cell: &dyn Fn(Host, &[Event]) -> String| {
        hosts.iter().map(|(host, events)| format!(" {} |", cell(*host, events))).collect::<String>() + "\n"
    };
    let yes_or_no = |can| if can { "yes" } else { "no" }.to_owned();
    let harness = fs::read_to_string(repository.join("tests/hosts/harness.py")).unwrap();
    let title = |host: Host, _: &[Event]| match harness.contains(&format!("\"{}\":", host.name())) {
        true => host.title().to_owned(),
        false => format!("{} (not run)", host.title()),
    };
    let mut matrix = format!("{FIRST_CELL}{}| --- |{}", cells(&title), cells(&|_, _| "---".into()));
    for (title, is_about, ability) in ROWS {
        let can = |host: Host, events: &[Event]| events.iter().any(|it| is_about(it) && ability(host.abilities(it)));
        matrix += &format!("| {title} |{}", cells(&|host, events| yes_or_no(can(host, events))));
    }
    let counts = |host: Host, events: &[Event]| {
        host.transcripts().is_some() || events.iter().any(|event| host.reported_usage(event).is_some())
    };
    matrix += &format!("| Count what a session costs |{}", cells(&|host, events| yes_or_no(counts(host, events))));
    matrix += &format!("| Be tried on a past session |{}", cells(&|host, _| yes_or_no(host.transcripts().is_some())));

    let path = repository.join("docs/reference/hosts.md");
    let page = fs::read_to_string(&path).unwrap();
    let start = page.find(FIRST_CELL).unwrap();
    let written = &page[start..=start + page[start..].find("\n\n").unwrap()];
    match env::var_os("MEWKIT_UPDATE_DOCS") {
        Some(_) => fs::write(path, page.replace(written, &matrix)).unwrap(),
        None => assert_eq!(written, matrix, "run `MEWKIT_UPDATE_DOCS=1 cargo test --lib matrix`"),
    }
}
