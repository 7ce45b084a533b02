//! `mewkit trust`

use std::process::ExitCode;

use super::output;
use crate::project::{Project, trust};

/// Let the hooks of `init --user` load this project's handlers and settings, and run its checkers
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit trust\n  mewkit trust --remove")]
pub struct Args {
    /// Take the trust back
    #[arg(long)]
    remove: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let project = Project::here_in_full()?;
    if !args.remove {
        let root = trust::grant(&project)?;
        output::say(format_args!("Trusted {}. Its handlers, settings and checkers now run.", root.display()));
    } else if let Some(root) = trust::revoke(&project)? {
        output::say(format_args!("{} is no longer trusted.", root.display()));
    } else {
        output::say(format_args!("{} was not trusted.", project.root.display()));
    }
    Ok(ExitCode::SUCCESS)
}

/// Says why the project's own files will be missing from what a command shows.
pub(super) fn told(project: Project) -> Project {
    if !project.is_trusted() {
        output::warn(trust::UNTRUSTED);
    }
    project
}
