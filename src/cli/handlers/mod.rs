//! `mewkit handlers`

mod add;
mod audit;
mod diff;
mod eject;
mod list;
mod new;
mod test;

use std::process::ExitCode;

pub(super) use list::details;

use super::output;
use crate::project::Project;

/// List, write, test and audit handlers
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit handlers new no-todo && mewkit handlers test no-todo")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    List(list::Args),
    New(new::Args),
    Add(add::Args),
    Test(test::Args),
    Eject(eject::Args),
    Diff(diff::Args),
    Audit(audit::Args),
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.command {
        Command::List(args) => list::run(args),
        Command::New(args) => new::run(args),
        Command::Add(args) => add::run(args),
        Command::Test(args) => test::run(args),
        Command::Eject(args) => eject::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Audit(args) => audit::run(args),
    }
}

/// The project to change. In a worktree without a manifest, one made there would hide the main checkout's.
pub(super) fn owner() -> anyhow::Result<Project> {
    let here = Project::here_in_full()?;
    let owner = here.hooks_owner();
    if owner.root != here.root {
        output::warn(format_args!("this worktree uses the handlers of {}, so paths start there", owner.root.display()));
    }
    Ok(owner)
}
