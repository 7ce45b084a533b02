//! `mewkit handlers eject`

use std::process::ExitCode;

use crate::{cli::output, pipeline, scaffold};

/// Copy built-in handlers into the project for editing, with their tests and modules
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit handlers eject loop-detection")]
pub struct Args {
    #[arg(value_name = "NAME", required_unless_present = "all")]
    names: Vec<String>,
    /// Every built-in handler
    #[arg(long, conflicts_with = "names")]
    all: bool,
    /// Replace copies that you have changed
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let project = super::owner()?;
    let mut names = Vec::from_iter(args.names.iter().map(String::as_str));
    if args.all {
        // A script such as `forbid` is no handler by itself.
        let handlers = pipeline::inspect(&project).handlers;
        names = scaffold::built_in_names();
        names.retain(|name| handlers.iter().any(|handler| handler.entry.name == *name));
    }
    scaffold::eject(&project, &names, args.force)?.iter().for_each(output::say);
    output::say("\nThe project's copy runs from now on. Delete it to go back; `mewkit handlers diff NAME` compares.");
    Ok(ExitCode::SUCCESS)
}
