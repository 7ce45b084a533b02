//! The detached process that finishes a checkout's first snapshot. A hook starts it.

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::Parser;

use crate::{pipeline::observe, project::Project, snapshot};

#[derive(Parser)]
#[command(hide = true)]
pub struct Args {
    checkout: PathBuf,
    /// Load nothing of the project's own
    #[arg(long)]
    untrusted: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let project = if args.untrusted { Project::untrusted(&std::env::current_dir()?) } else { Project::here_in_full() };
    snapshot::first_copy(&project?, &args.checkout, observe::secrets)?;
    Ok(ExitCode::SUCCESS)
}
