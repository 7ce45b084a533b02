//! Times whole processes, from spawn to exit, in one shuffled run, and prints a Markdown table.
//!
//! `cargo bench -- GROUP...` runs only those groups. `MEWKIT_BENCH_BINARY` names another binary to time.

mod check;
mod checkers;
#[path = "../../tests/common/mod.rs"]
mod common;
mod hooks;
mod measure;
mod redaction;
mod registered;
mod scaling;
mod session;
mod snapshot;

use std::process::ExitCode;

use measure::Bench;

type Group = fn(&mut Bench);

const GROUPS: [(&str, Group); 16] = [
    ("registered", registered::beside_a_peer),
    ("whole", registered::whole_session),
    ("calls", hooks::calls),
    ("session", hooks::small_repository),
    ("history", hooks::long_history),
    ("handlers", hooks::many_handlers),
    ("large", hooks::large_repository),
    ("peak", hooks::peak_memory),
    ("snapshot", snapshot::scans),
    ("redaction", redaction::after_a_tool),
    ("text", scaling::scrub_and_scan),
    ("memory", scaling::capture),
    ("wiki", scaling::wiki_search),
    ("check", check::many_files),
    ("replay", scaling::replay),
    ("checkers", checkers::twenty_edits),
];

fn main() -> ExitCode {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let names = GROUPS.map(|(name, _)| name);
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("there is no group `{unknown}`; the groups are {}", names.join(", "));
        return ExitCode::FAILURE;
    }
    let mut bench = Bench::default();
    for (name, add) in GROUPS.into_iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|w| w == name)) {
        eprintln!("Setting up {name}");
        add(&mut bench);
    }
    eprintln!("Timing");
    bench.run();
    ExitCode::SUCCESS
}
