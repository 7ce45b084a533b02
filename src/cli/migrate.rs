//! `mewkit migrate`

use std::{collections::BTreeMap, process::ExitCode};

use anyhow::Result;

use super::output::{self, CAUTION, FAINT, GOOD, PLAIN, STRONG, say, say_styled};
use crate::{
    migrate::{self, Outcome, Report, Target},
    project::Project,
};

pub const TO_REPLACE: &str = "; delete it and run this again to replace it";

/// Carry this project's Claude Code agents, instructions and skills to another tool
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit migrate codex --dry-run")]
pub struct Args {
    /// The tool to carry them to
    #[arg(value_enum, ignore_case = true)]
    target: Target,
    /// Say what would be written, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let report = migrate::migrate(&Project::here_in_full()?, args.target, args.dry_run)?;
    say_parts(grouped(&report.parts, 3), args.dry_run, TO_REPLACE);
    if report.parts.is_empty() && report.errors.is_empty() {
        say("There are no agents, instructions or skills to carry.");
    }
    report.hooks.iter().for_each(say);
    if !report.left.is_empty() {
        say_styled(&[(STRONG, "\nNot carried:")]);
        report.left.iter().for_each(|line| say(format_args!("  {line}")));
    }
    if report.is_newly_shared {
        say("\nHere git ignores all of .claude/, but not the copies: read them before you commit, or ignore them too.");
    }
    if args.target == Target::Codex && !args.dry_run {
        say("\nStart Codex here once, and trust the project and its hooks: until then it skips .codex/.");
    }
    report.errors.iter().for_each(output::error);
    Ok(if report.errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Prints what was done with the workflow kit. True if all of it could be.
pub fn say_kit(report: &Report, dry_run: bool, advice: &str) -> bool {
    if !report.parts.is_empty() {
        say_styled(&[(STRONG, "\nThe workflow kit:")]);
    }
    say_parts(grouped(&report.parts, 2), dry_run, advice);
    report.left.iter().for_each(output::warn);
    report.errors.iter().for_each(output::error);
    report.errors.is_empty()
}

fn say_parts(lines: BTreeMap<(Outcome, &str), usize>, dry_run: bool, advice: &str) {
    for ((outcome, part), files) in lines {
        let (style, word) = match (outcome, dry_run) {
            (Outcome::Created, false) => (GOOD, "created"),
            (Outcome::Created, true) => (GOOD, "would create"),
            (Outcome::Updated, false) => (GOOD, "updated"),
            (Outcome::Updated, true) => (GOOD, "would update"),
            (Outcome::Removed, false) => (GOOD, "removed"),
            (Outcome::Removed, true) => (GOOD, "would remove"),
            (Outcome::Unchanged, _) => (FAINT, "unchanged"),
            (Outcome::Kept, _) => (CAUTION, "kept"),
        };
        let remark = match files {
            _ if outcome == Outcome::Kept => format!(": yours differs{advice}"),
            1 => String::new(),
            _ => format!(" ({files} files)"),
        };
        say_styled(&[(style, word), (PLAIN, &format!(" {part}{remark}"))]);
    }
}

/// Counts the files of a directory that is `depth` deep as one line. A file that was kept is always named.
fn grouped(parts: &[(Outcome, String)], depth: usize) -> BTreeMap<(Outcome, &str), usize> {
    let mut lines = BTreeMap::new();
    for (outcome, part) in parts {
        let slash = part.match_indices('/').nth(depth - 1).filter(|_| *outcome != Outcome::Kept);
        *lines.entry((*outcome, slash.map_or(part.as_str(), |(end, _)| &part[..=end]))).or_default() += 1;
    }
    lines
}
