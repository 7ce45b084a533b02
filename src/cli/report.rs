//! `mewkit report`

use std::{
    cmp::Reverse,
    io::{IsTerminal, stdout},
    process::ExitCode,
};

use anyhow::{Context, Result};
use jiff::{Span, ZonedDateTime, civil::Date};
use serde_json::json;

use super::{
    budget::dollars,
    output::{self, CAUTION, PLAIN, STRONG},
};
use crate::{
    journal::{
        Reader,
        report::{Counts, Deed, Report},
    },
    pipeline::observe,
    project::Project,
    snapshot::{Cause, Store},
    text,
    usage::{self, cost_log},
};

const BAR_WIDTH: usize = 30;

/// Report what mewkit did, by handler, with the cost and the time that it added
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit report --since 24h")]
pub struct Args {
    /// How far back, as in 12h, 7d, 4w or 2026-01-31
    #[arg(long, default_value = "7d", value_name = "WHEN", value_parser = start)]
    since: ZonedDateTime,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { since, json }: Args) -> Result<ExitCode> {
    let project = super::memory::gathered(Project::here()?);
    let report = Report::of(&Reader::new(&project).new_lines(), since.timestamp());
    // One store that cannot be read does not hide the others.
    let warn = |error: anyhow::Error| output::warn(format_args!("{error:#}"));
    let (undos, cost) = (undos(&project, &since).map_err(warn).ok(), cost(&project, &since).map_err(warn).ok());
    if json {
        let mut all = json!(report);
        (all["since"], all["undos"], all["cost_usd"]) =
            (json!(format!("{:.0}", since.timestamp())), json!(undos), json!(cost));
        return output::json(&all).map(|()| ExitCode::SUCCESS);
    }
    output::say_styled(&[(STRONG, &since.strftime("Since %Y-%m-%d %H:%M").to_string())]);
    let time = if report.added_ms < 1000.0 { (report.added_ms, "ms") } else { (report.added_ms / 1000.0, "s") };
    for (label, value) in [
        ("Sessions", Some(report.sessions.to_string())),
        ("Cost", cost.map(dollars)),
        ("Time added", Some(format!("{:.1} {} in {} hook calls", time.0, time.1, report.hook_calls))),
        ("Undos", undos.map(|undos| undos.to_string())),
    ] {
        output::say(format_args!("  {label:<12}{}", value.as_deref().unwrap_or("unknown")));
    }
    print_counts(&report.done, "");
    print_counts(&report.observed, ", only observed");
    if report.done.is_empty() && report.observed.is_empty() {
        output::say("\nNothing was refused, redacted, caught or sent back.");
    }
    Ok(ExitCode::SUCCESS)
}

fn start(when: &str) -> Result<ZonedDateTime> {
    let (now, when) = (ZonedDateTime::now(), when.trim().to_lowercase());
    let start = match when.parse::<Date>() {
        Ok(day) => day.to_zoned_datetime(now.time_zone().clone()),
        Err(_) => when.parse::<Span>().and_then(|span| now.checked_sub(span.abs())),
    };
    start.ok().context("give a length of time such as 12h, 7d or 4w, or a date such as 2026-01-31")
}

fn undos(project: &Project, since: &ZonedDateTime) -> Result<usize> {
    let Some(store) = Store::existing(project, &project.root, observe::secrets)? else { return Ok(0) };
    let steps = store.steps()?.into_iter();
    Ok(steps.filter(|step| matches!(step.cause, Cause::Undo(_)) && step.time >= since.timestamp()).count())
}

/// The cost log knows only whole days.
fn cost(project: &Project, since: &ZonedDateTime) -> Result<f64> {
    let days = usage::report::Report::of(&cost_log::read(project)?).days.into_iter();
    let within = days.filter(|day| day.day.parse::<Date>().is_ok_and(|day| day >= since.date()));
    Ok(cost_log::rounded(within.map(|day| day.cost_usd).sum()))
}

fn print_counts(counts: &Counts, suffix: &str) {
    let all = || counts.values().flatten();
    let most = all().map(|(_, count)| *count).max().unwrap_or(1);
    let width = all().map(|(name, _)| name.chars().count()).max().unwrap_or(0).min(40);
    let bar_width = if stdout().is_terminal() { BAR_WIDTH } else { 0 };
    for (deed, by_handler) in counts {
        output::say("");
        output::say_styled(&[(STRONG, &format!("{}{suffix}: {}", title(*deed), by_handler.values().sum::<usize>()))]);
        let mut rows = Vec::from_iter(by_handler);
        rows.sort_by_key(|(_, count)| Reverse(**count));
        for (name, count) in rows {
            let (name, bar) = (text::one_line(name, 80), "█".repeat((count * bar_width).div_ceil(most)));
            let row = format!("  {name:width$} {count:>5}{}", if bar.is_empty() { "" } else { " " });
            output::say_styled(&[(PLAIN, &row), (if bar.is_empty() { PLAIN } else { CAUTION }, &bar)]);
        }
    }
}

fn title(deed: Deed) -> &'static str {
    match deed {
        Deed::Refusals => "Refusals",
        Deed::Questions => "Questions",
        Deed::Allowed => "Refusals lifted by ##allow",
        Deed::Redactions => "Results redacted",
        Deed::Rewrites => "Rewrites",
        Deed::ErrorsCaught => "Errors caught",
        Deed::StopsSentBack => "Stops sent back",
        Deed::Failures => "Handlers that failed",
    }
}
