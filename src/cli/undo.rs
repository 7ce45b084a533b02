//! `mewkit undo` and `mewkit redo`

use std::{
    env,
    io::{self, IsTerminal, Write},
    path::PathBuf,
    process::ExitCode,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use jiff::{Timestamp, tz::TimeZone};
use similar::TextDiff;

use super::output::{self, BAD, CAUTION, FAINT, GOOD, PLAIN, STRONG};
use crate::{
    pipeline::{observe, redact},
    project::{Project, worktrees},
    scrub::{Scrubber, known},
    snapshot::{
        Change, Store,
        undo::{self, Plan, Reason, Request, Row},
    },
    system::paths,
    text::{self, counted},
};

/// More lines of one kind would push the rest of the plan off the screen.
const MOST_LINES: usize = 40;

#[derive(clap::Args)]
pub struct Args {
    /// A turn or a step from --list [default: the latest]
    id: Option<String>,
    /// Only these files and directories
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Show the whole plan, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Show the lines that would change, and change nothing
    #[arg(long)]
    diff: bool,
    /// Also overwrite what others changed; their version is saved first
    #[arg(long)]
    force: bool,
    /// List what was recorded, newest first
    #[arg(long, conflicts_with_all = ["id", "paths", "yes", "dry_run", "diff", "force"])]
    list: bool,
    /// Print the list as JSON
    #[arg(long, requires = "list")]
    json: bool,
}

pub fn run(args: Args, redo: bool) -> Result<ExitCode> {
    let project = Project::here()?;
    Store::place(&project, &project.root).context("no snapshots are taken here")?;
    let existing = || Store::existing(&project, &project.root, observe::secrets);
    if args.list {
        let rows = existing()?.map(|mut store| store.undo_list()).transpose()?.unwrap_or_default();
        if args.json {
            output::json(&rows)?
        } else {
            print_list(&rows)
        }
        return Ok(ExitCode::SUCCESS);
    }
    let mut request = Request { redo, id: args.id, force: args.force, ..Request::default() };
    let verb = request.verb();
    let open =
        || existing()?.with_context(|| format!("there is nothing to {verb}: no agent has worked here under mewkit"));
    if args.paths.is_empty() {
        point_to_other_checkouts(&project, &request)?;
    }
    let mut store = open()?;
    for path in args.paths {
        let key = store.key(&paths::normalize(&env::current_dir()?, &path));
        request.paths.push(key.with_context(|| format!("{} is outside the project", path.display()))?);
    }
    let mut plan = store.plan_undo(&request)?;
    if args.dry_run || args.diff {
        let diffs = if args.diff { diffs(&project, &store, &plan.moves)? } else { String::new() };
        // A pager may hold up the output, and every hook waits for the store.
        drop(store);
        print_plan(&plan, redo, usize::MAX);
        output::diff(&diffs);
        return Ok(ExitCode::SUCCESS);
    }
    print_plan(&plan, redo, MOST_LINES);
    if !args.yes {
        let shared = plan.kept.values().filter(|reason| **reason == Reason::Shared).count();
        let wider = (shared > 0).then(|| store.plan_undo(&Request { shared: true, ..request.clone() })).transpose()?;
        drop(store);
        ensure!(ask("Go on?")?, "nothing was changed");
        if let Some(wider) = wider
            && ask(&format!("Also {verb} the {} that others also changed?", counted(shared, "path")))?
        {
            (plan, request.shared) = (wider, true);
        }
        store = open()?;
        let shown = std::mem::replace(&mut plan, store.plan_undo(&request)?);
        ensure!(plan.agrees_with(&shown), "files changed while you were asked, so nothing was done; run it again");
    }
    let foreseen = plan.kept.clone();
    store.carry_out_undo(&mut plan)?;
    drop(store);
    plan.kept.iter().filter(|(path, _)| !foreseen.contains_key(*path)).for_each(print_kept);
    let (changed, back) = (plan.changed().count(), if redo { "undo" } else { "redo" });
    output::say(match changed {
        0 => "No file was changed.".to_owned(),
        _ => format!("Changed {}. `mewkit {back}` takes that back.", counted(changed, "path")),
    });
    if plan.kept.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    let advice = match plan.forcing(&request) {
        Some(command) => format!("`{command}` overwrites what others changed, and "),
        None if plan.kept.values().all(|reason| matches!(reason, undo::Reason::NoCopy(_))) => String::new(),
        None => format!("`mewkit {verb} {}` tries again, and ", plan.choice.id),
    };
    bail!("kept {}; {advice}`mewkit {verb}` alone passes on to another turn", counted(plan.kept.len(), "path"))
}

/// Each worktree has its own turns, and whoever stands here may mean one of theirs.
fn point_to_other_checkouts(project: &Project, request: &Request) -> Result<()> {
    let roots = worktrees::all_roots(project).filter(|root| root.exists()).map(|root| paths::resolve(&root)).collect();
    for (root, _) in undo::latest_turn(project, observe::secrets, &roots, request, &[])? {
        if root != paths::resolve(&project.root) {
            let (place, verb) = (text::printable(&paths::from_root(&project.root, &root)).into_owned(), request.verb());
            output::say_styled(&[(
                CAUTION,
                &format!("The latest turn changed {place}. To {verb} that, run this there."),
            )]);
        }
    }
    Ok(())
}

fn ask(question: &str) -> Result<bool> {
    let _ = write!(io::stderr(), "{question} [y/N] ");
    let mut answer = String::new();
    let length = io::stdin().read_line(&mut answer)?;
    if length == 0 || !io::stdin().is_terminal() {
        let _ = writeln!(io::stderr());
    }
    ensure!(length > 0, "there was no answer, so nothing was changed; add --yes to go on without one");
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn print_plan(plan: &Plan, redo: bool, most: usize) {
    let heading = format!("{} {}", if redo { "Redo" } else { "Undo" }, plan.choice.title);
    output::say_styled(&[(STRONG, &heading), (FAINT, &format!(" (id {})", plan.choice.id))]);
    let moves: Vec<&Change> = undo::notable(&plan.moves).collect();
    for change in moves.iter().take(most) {
        let (style, action) = match (change.before, change.after) {
            (_, None) => (BAD, "  delete   "),
            (None, _) => (GOOD, "  restore  "),
            _ => (GOOD, "  revert   "),
        };
        let slash = if change.after.or(change.before).is_some_and(|state| state.is_directory()) { "/" } else { "" };
        output::say_styled(&[(style, action), (PLAIN, &undo::name(&change.path)), (PLAIN, slash)]);
    }
    for (from, to) in plan.carried.iter().take(most) {
        output::say_styled(&[(GOOD, "  move     "), (PLAIN, &format!("{} to {}", undo::name(from), undo::name(to)))]);
    }
    plan.kept.iter().take(most).for_each(print_kept);
    let counts = [moves.len(), plan.carried.len(), plan.kept.len()];
    let unshown: usize = counts.iter().map(|count| count.saturating_sub(most)).sum();
    if unshown > 0 {
        output::say(format_args!("  and {unshown} more, which --dry-run lists"));
    } else if counts == [0; 3] {
        output::say("  no file needs to change");
    }
    for note in plan.notes.iter().map(String::as_str).chain(plan.choice.warning()) {
        output::say_styled(&[(CAUTION, note)]);
    }
}

fn print_kept((path, reason): (&Vec<u8>, &Reason)) {
    output::say_styled(&[(CAUTION, "  keep     "), (PLAIN, &format!("{} ({reason})", undo::name(path)))]);
}

/// Whole files are scrubbed, since a few lines from the middle of a key do not look like one.
fn diffs(project: &Project, store: &Store, moves: &[Change]) -> Result<String> {
    let (scrubber, values) = (Scrubber::for_settings(&project.settings)?, redact::load(project)?);
    let origin = known::Origin { checkout: &project.root, files: &[], input: &serde_json::Value::Null };
    let scrub = |text: &str| {
        let masked = known::mask(text.as_bytes(), &values.find(&[text.as_bytes()], origin)[0]);
        scrubber.scrub(&String::from_utf8_lossy(&masked)).into_owned()
    };
    let files: Vec<PathBuf> = moves.iter().map(|change| store.file(&change.path)).collect();
    let mut diffs = String::new();
    for (change, kind) in moves.iter().zip(observe::secrets(project, &files)?) {
        let name = undo::name(&change.path);
        if let Some((old, new)) = change.before.zip(change.after).filter(|(a, b)| a.kind == b.kind && a.mode != b.mode)
        {
            diffs += &format!("{name}: mode {:o} becomes {:o}\n", old.mode, new.mode);
        }
        diffs += &match store.text(change.before).zip(store.text(change.after)) {
            Some((old, new)) if old == new => continue,
            _ if kind.is_secret() => format!("{name}: a secret file, not shown\n"),
            None => format!("{name}: not text\n"),
            Some((old, new)) => {
                let (old, new) = (scrub(&old), scrub(&new));
                let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&*old, &*new);
                match diff.unified_diff().header(&format!("a/{name}"), &format!("b/{name}")).to_string() {
                    same if same.is_empty() => format!("{name}: only secrets differ\n"),
                    lines => lines,
                }
            }
        };
    }
    Ok(diffs)
}

fn print_list(rows: &[Row]) {
    if rows.is_empty() {
        return output::say("No change has been recorded here.");
    }
    let mut lines = Vec::new();
    for row in rows {
        let time = row.time.parse::<Timestamp>().unwrap_or_default().to_zoned_datetime(TimeZone::system());
        lines.push(vec![
            row.id.clone(),
            time.strftime("%m-%d %H:%M").to_string(),
            text::prefix(row.session.as_deref().unwrap_or("-"), 8).to_owned(),
            row.files.len().to_string(),
            format!("+{} -{}", row.added, row.removed),
            format!("{}{}", row.title, if row.undone { " (undone)" } else { "" }),
        ]);
        for step in row.steps.iter().rev().filter(|_| row.steps.len() > 1) {
            let (id, label) = (format!("  {}", step.id), format!("  {}", text::one_line(&step.label, 60)));
            lines.push(vec![id, String::new(), String::new(), step.files.len().to_string(), String::new(), label]);
        }
    }
    output::table(&["ID", "TIME", "SESSION", "FILES", "LINES", "WHAT"], &lines);
}
