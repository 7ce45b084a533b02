//! `mewkit handlers`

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
    Test(test::Args),
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.command {
        Command::Test(args) => test::run(args),
    }
}
