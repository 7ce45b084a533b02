//! `mewkit handlers audit`

use std::process::ExitCode;

use serde_json::json;

use crate::{
    cli::output,
    journal::{
        Reader,
        audit::{self, Record},
    },
    pipeline,
    project::Project,
};

/// Show what each handler costs, and how often it has something to say
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit handlers audit")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let project = Project::here()?;
    let (lines, handlers) = (Reader::new(&project).new_lines(), pipeline::inspect(&project).handlers);
    let (records, since) = (audit::summarize(&lines), lines.first().map(|line| line.time.as_str()));
    // A guard cannot be removed, and is meant to be quiet. A handler that is off or gone costs nothing any more.
    let is_on = |name: &str| handlers.iter().any(|handler| handler.entry.name == name && handler.off_because.is_none());
    let is_idle = |record: &&Record| record.fired == 0 && record.lane == "run" && is_on(&record.name);
    let idle = Vec::from_iter(records.iter().filter(is_idle));
    if args.json {
        let never_fired: Vec<_> = idle.iter().map(|record| &record.name).collect();
        output::json(
            &json!({ "calls": lines.len(), "since": since, "handlers": records, "never_fired": never_fired }),
        )?;
        return Ok(ExitCode::SUCCESS);
    }
    let Some(since) = since else {
        output::say("The journal is empty: no hook has run in this project yet.");
        return Ok(ExitCode::SUCCESS);
    };
    output::say(format_args!("{} hook calls since {since}\n", lines.len()));
    let row = |record: &Record| {
        let counts = [record.runs, record.fired, record.errors].map(|count| count.to_string());
        let times = [record.median_ms, record.worst_ms].map(|millis| format!("{millis:.2}"));
        [&[record.name.clone()][..], &counts, &times, &[record.model_bytes.to_string()]].concat()
    };
    let headings = ["Handler", "Runs", "Fired", "Errors", "Median ms", "Worst ms", "Bytes to model"];
    output::table(&headings, &records.iter().map(row).collect::<Vec<_>>());
    if !idle.is_empty() {
        output::say("\nThese cost time and never fired (one that only keeps state for others is quiet by design):");
        idle.iter().for_each(|record| output::say(format_args!("  {}: {:.1} ms in all", record.name, record.total_ms)));
    }
    Ok(ExitCode::SUCCESS)
}
