//! The detached process that works through one queue. A hook starts it.

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::{pipeline::detached, project::Project};

#[derive(Parser)]
#[command(hide = true)]
pub struct Args {
    queue: String,
    /// Load nothing of the project's own
    #[arg(long)]
    untrusted: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let project = if args.untrusted { Project::untrusted(&std::env::current_dir()?) } else { Project::here_in_full() };
    detached::work(&project?, &args.queue)?;
    Ok(ExitCode::SUCCESS)
}
