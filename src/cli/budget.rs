//! `mewkit budget`

use std::{
    io::{IsTerminal, stdout},
    process::ExitCode,
};

use super::output::{self, CAUTION, PLAIN, STRONG};
use crate::{
    project::Project,
    text,
    usage::{
        cost_log,
        report::{Report, Session},
    },
};

/// How many sessions and days are listed without `--all`.
const RECENT: usize = 15;
const BAR_WIDTH: f64 = 20.0;

/// Report what this project's sessions cost, by session, day and model
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit budget --json")]
pub struct Args {
    /// List every session and day, not only the latest
    #[arg(long)]
    all: bool,
    /// Print the whole report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let report = Report::of(&cost_log::read(&super::memory::gathered(Project::here()?))?);
    if args.json {
        output::json(&report)?;
        return Ok(ExitCode::SUCCESS);
    }
    if report.sessions.is_empty() {
        output::say("No costs are logged yet. A session's row is written when its first turn ends.");
    } else {
        print_report(&report, if args.all { usize::MAX } else { RECENT });
    }
    if report.unpriced_rows > 0 {
        let (rows, tokens) = (report.unpriced_rows, report.unpriced_tokens);
        output::say(format_args!("Older rows without a cost: {rows}, for about {tokens} tokens."));
    }
    Ok(ExitCode::SUCCESS)
}

fn print_report(report: &Report, limit: usize) {
    let sessions = report.sessions.iter().map(|session| (describe(session), session.cost_usd));
    print_costs(&["Session", "Last active", "Host", "Model", "In", "Cached", "Out"], sessions.collect(), limit);
    print_costs(&["Day"], report.days.iter().map(|day| (vec![cell(&day.day)], day.cost_usd)).collect(), limit);
    let models = report.models.iter().map(|model| (vec![cell(&model.model)], model.cost_usd));
    print_costs(&["Model"], models.collect(), usize::MAX);

    let note = format!(" in {}, estimated at list prices", text::counted(report.sessions.len(), "session"));
    output::say_styled(&[(STRONG, &format!("Total {}", dollars(report.total_usd))), (PLAIN, &note)]);
    let mut estimated: Vec<_> = report.sessions.iter().flat_map(|session| &session.estimated_models).collect();
    estimated.sort();
    estimated.dedup();
    for model in estimated {
        output::say_styled(&[(
            CAUTION,
            &format!("{} had no price and was charged at the fallback rate.", cell(model)),
        )]);
    }
}

fn describe(session: &Session) -> Vec<String> {
    let id = text::prefix(&session.session_id, 13);
    vec![
        cell(&session.run_id.as_ref().map_or_else(|| id.to_owned(), |run| format!("{id} ({run})"))),
        cell(&session.date),
        cell(session.host.as_deref().unwrap_or("-")),
        cell(&session.model),
        session.tokens_in.saturating_add(session.cache_write_tokens).to_string(),
        session.cache_read_tokens.to_string(),
        session.tokens_out.to_string(),
    ]
}

/// A table of the last `limit` rows, each followed by its cost and, in a terminal, a bar.
fn print_costs(headings: &[&str], mut rows: Vec<(Vec<String>, f64)>, limit: usize) {
    let hidden = rows.drain(..rows.len().saturating_sub(limit)).count();
    let dearest = rows.iter().map(|(_, usd)| *usd).fold(f64::MIN_POSITIVE, f64::max);
    let width = rows.iter().map(|(_, usd)| dollars(*usd).len()).max().unwrap_or_default();
    let bar_width = if stdout().is_terminal() { BAR_WIDTH } else { 0.0 };
    let with_cost = |(mut cells, usd): (Vec<String>, f64)| {
        cells.push(format!("{:>width$} {}", dollars(usd), "█".repeat((usd / dearest * bar_width).ceil() as usize)));
        cells
    };
    output::table(&[headings, &["Cost"]].concat(), &rows.into_iter().map(with_cost).collect::<Vec<_>>());
    if hidden > 0 {
        output::say(format_args!("and {hidden} earlier; --all lists them"));
    }
    output::say("");
}

fn cell(value: &str) -> String {
    text::one_line(value, 60)
}

pub(super) fn dollars(usd: f64) -> String {
    if usd > 0.0 && usd < 0.005 { "<$0.01".to_owned() } else { format!("${usd:.2}") }
}
