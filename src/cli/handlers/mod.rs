//! `mewkit handlers`

mod audit;
mod diff;
mod eject;
mod list;
mod new;
mod test;

use std::process::ExitCode;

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
    Test(test::Args),
    Eject(eject::Args),
    Diff(diff::Args),
    Audit(audit::Args),
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.command {
        Command::List(args) => list::run(args),
        Command::New(args) => new::run(args),
        Command::Test(args) => test::run(args),
        Command::Eject(args) => eject::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Audit(args) => audit::run(args),
    }
}
