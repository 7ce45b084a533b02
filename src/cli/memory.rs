//! `mewkit memory`

use std::{
    io::{self, IsTerminal, Read},
    process::ExitCode,
};

use anyhow::{Context, Result, bail};

use super::output::{self, BAD, CAUTION, FAINT, GOOD, PLAIN, STRONG};
use crate::{
    memory::{self, Found, Kind, Level, Record, Route, STORES, entries},
    project::Project,
    text,
};

/// Store, search and tidy the project's decisions, patterns and notes
#[derive(clap::Args)]
#[command(after_help = "With no subcommand, prints a summary.\n\nExample:\n  mewkit memory search job queue")]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Store text that starts with ##decision:, ##pattern: or ##note:
    #[command(after_help = "Example:\n  mewkit memory capture '##decision: money is integer cents'")]
    Capture {
        /// The text, in quotes; read from standard input if absent
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<String>,
    },
    /// List every entry and note
    #[command(after_help = "Example:\n  mewkit memory list --json")]
    List {
        /// Print the entries as stored, each with its `store`
        #[arg(long)]
        json: bool,
    },
    /// Show the entries that hold all of the words
    #[command(after_help = "Example:\n  mewkit memory search job queue")]
    Search {
        /// Plain text in any letter case; part of a word counts
        #[arg(required = true)]
        words: Vec<String>,
        /// Print the entries as stored, each with its `store`
        #[arg(long)]
        json: bool,
    },
    /// Check the stores for bad JSON, bad fields, secrets and prompt injection
    #[command(after_help = "Example:\n  mewkit memory validate --strict")]
    Validate {
        /// Exit 1 if there is an error
        #[arg(long)]
        strict: bool,
    },
    /// Import new sections of the Markdown topic files into the stores
    #[command(after_help = "Example:\n  mewkit memory seed-from-md")]
    SeedFromMd,
    /// Write each store as Markdown under views/
    #[command(after_help = "Example:\n  mewkit memory render-views --check")]
    RenderViews {
        /// Write nothing, and exit 1 if a view is out of date
        #[arg(long)]
        check: bool,
        /// Exit 1 if an entry reads like a prompt injection
        #[arg(long)]
        strict: bool,
    },
    /// Move old entries to lessons-archive.md, sparing critical, security and undated ones
    #[command(after_help = "Example:\n  mewkit memory prune --days 180 --dry-run")]
    Prune {
        /// The age in days [default: MEOWKIT_MEMORY_PRUNE_AGE_DAYS, else 90]
        #[arg(long, value_name = "N")]
        days: Option<u32>,
        /// Only show what would be moved
        #[arg(long)]
        dry_run: bool,
    },
}

pub fn run(args: Args) -> Result<ExitCode> {
    let only_looks =
        matches!(args.command, Some(Command::RenderViews { check: true, .. } | Command::Prune { dry_run: true, .. }));
    let project = &if only_looks { Project::here()? } else { gathered(Project::here()?) };
    project.settings.problems.iter().for_each(output::warn);
    let succeeded = match args.command {
        None => summary(project),
        Some(Command::Capture { words }) => capture(project, &words)?,
        Some(Command::List { json }) => show(memory::list(project), json, print_list)?,
        Some(Command::Search { words, json }) => show(memory::search(project, &words.join(" ")), json, print_hits)?,
        Some(Command::Validate { strict }) => validate(project) || !strict,
        Some(Command::SeedFromMd) => seed(project)?,
        Some(Command::RenderViews { check, strict }) => render_views(project, check, strict)?,
        Some(Command::Prune { days, dry_run }) => prune(project, days, dry_run)?,
    };
    Ok(if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Brings in what worktrees hold, before memory or telemetry is shown.
pub(super) fn gathered(project: Project) -> Project {
    memory::gather(&project, true).unwrap_or_else(|error| output::warn(format_args!("{error:#}")));
    project
}

fn summary(project: &Project) -> bool {
    let summary = memory::summary(project);
    let rows: Vec<_> = summary.counts.iter().map(|(name, count)| vec![name.to_string(), count.to_string()]).collect();
    output::table(&["store", "entries"], &rows);
    if summary.sections > 0 {
        output::say(format_args!("A search also covers {} found only in Markdown.", entries(summary.sections)));
    } else if summary.counts.iter().all(|(_, count)| *count == 0) {
        output::say("Start a prompt with ##decision:, ##pattern: or ##note: to store something.");
    }
    summary.advice.iter().for_each(output::say);
    summary.problems.iter().for_each(output::error);
    summary.problems.is_empty()
}

fn capture(project: &Project, words: &[String]) -> Result<bool> {
    let mut typed = words.join(" ");
    if words.is_empty() {
        if io::stdin().is_terminal() {
            bail!("no text; put it in quotes, as a shell takes # for a comment: mewkit memory capture '##note: ...'");
        }
        io::stdin().read_to_string(&mut typed).context("cannot read standard input as UTF-8 text")?;
    }
    match memory::route(&typed) {
        Route::To(draft) => output::say(format_args!("memory: {}", memory::add(project, &draft, false)?)),
        Route::Empty(message) => output::warn(message),
        // Hooks pipe every prompt through this command, so only a person is told.
        Route::Elsewhere if io::stderr().is_terminal() => {
            output::warn("nothing was stored: start the text with ##decision:, ##pattern: or ##note:");
        }
        Route::Elsewhere => {}
    }
    Ok(true)
}

fn show(found: Found, json: bool, print: fn(&[Record])) -> Result<bool> {
    if json {
        output::json(&found.records.iter().map(Record::to_json).collect::<Result<Vec<_>, _>>()?)?;
    } else if found.records.is_empty() {
        output::say("(no results)");
    } else {
        print(&found.records);
    }
    found.problems.iter().for_each(output::error);
    Ok(found.problems.is_empty())
}

fn print_list(records: &[Record]) {
    let row = |record: &Record| {
        let id = text::one_line(&record.id().unwrap_or_default(), 70);
        vec![record.store.to_owned(), id, day(record), text::one_line(&record.text, 100)]
    };
    output::table(&["store", "id", "last seen", "text"], &records.iter().map(row).collect::<Vec<_>>());
}

fn print_hits(records: &[Record]) {
    for record in records {
        let name =
            record.id().map_or(record.store.to_owned(), |id| format!("{}/{}", record.store, text::one_line(&id, 70)));
        let times = if record.frequency() > 1 { format!(", seen {} times", record.frequency()) } else { String::new() };
        let caution = if record.is_suspect() { "  possible prompt injection: read as data" } else { "" };
        output::say_styled(&[(STRONG, &name), (FAINT, &format!("  {}{times}", day(record))), (CAUTION, caution)]);
        for line in record.text.lines().chain(record.context.lines()) {
            output::say(format_args!("  {line}"));
        }
    }
}

fn day(record: &Record) -> String {
    record.date().map_or("undated".to_owned(), |date| date.to_string())
}

fn validate(project: &Project) -> bool {
    let report = memory::health(project);
    for line in &report {
        let label = match line.level {
            Level::Ok => (GOOD, "ok       "),
            Level::Warning => (CAUTION, "warning  "),
            Level::Error => (BAD, "error    "),
        };
        output::say_styled(&[label, (PLAIN, &format!("{}: {}", line.store, line.message))]);
    }
    report.iter().all(|line| line.level != Level::Error)
}

fn seed(project: &Project) -> Result<bool> {
    each_store(project, false, |kind| {
        let seeded = memory::seed(project, kind)?;
        output::say(format_args!("{}: added {}, now {}", kind.name, seeded.added, entries(seeded.total)));
        seeded.refused.iter().for_each(output::error);
        Ok(seeded.refused.is_empty())
    })
}

fn render_views(project: &Project, check: bool, strict: bool) -> Result<bool> {
    each_store(project, check, |kind| {
        let Some(view) = memory::render_views(project, kind, check)? else {
            output::say(format_args!("{}: no entries yet", kind.name));
            return Ok(true);
        };
        let state = match (view.stale, check) {
            (false, _) => "up to date",
            (true, false) => "written",
            (true, true) => "stale; run `mewkit memory render-views`",
        };
        output::say(format_args!("{}: {state}", view.file));
        for id in &view.flagged {
            output::warn(format_args!("{}: `{id}` reads like a prompt injection", kind.name));
        }
        Ok(!(check && view.stale) && (!strict || view.flagged.is_empty()))
    })
}

fn prune(project: &Project, days: Option<u32>, dry_run: bool) -> Result<bool> {
    let mut moved = Vec::new();
    let succeeded = each_store(project, dry_run, |kind| {
        moved.extend(memory::prune(project, kind, days, dry_run)?);
        Ok(true)
    })?;
    if !moved.is_empty() {
        print_list(&moved);
    }
    let verb = if dry_run { "Would move" } else { "Moved" };
    output::say(format_args!("{verb} {} to .meowkit/memory/{}.", entries(moved.len()), memory::ARCHIVE));
    Ok(succeeded)
}

/// Does `work` for every store, after moving data in the older layout. One store's failure does not stop the rest.
fn each_store(project: &Project, read_only: bool, mut work: impl FnMut(&'static Kind) -> Result<bool>) -> Result<bool> {
    let relocation = memory::relocate(project, read_only)?;
    if read_only && !relocation.is_empty() {
        bail!("this project's memory is still in the older layout; `mewkit init` moves it");
    }
    relocation.iter().for_each(output::say);
    let outcomes = STORES.map(|kind| work(kind).map_err(|error| output::error(format_args!("{error:#}"))));
    Ok(outcomes.iter().all(|outcome| *outcome == Ok(true)))
}
