//! `mewkit completions`

use std::{io::Write, process::ExitCode};

use clap::CommandFactory;

/// Print a completion script for your shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit completions zsh > ~/.zfunc/_mewkit")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    // The generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Command::command(), "mewkit", &mut script);
    let _ = std::io::stdout().write_all(&script);
    Ok(ExitCode::SUCCESS)
}
