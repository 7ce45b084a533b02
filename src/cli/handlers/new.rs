//! `mewkit handlers new`

use std::process::ExitCode;

use crate::{cli::output, project::Project, scaffold};

/// Write a small working handler and its test, and add it to the manifest
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit handlers new no-console-log --on PreToolUse")]
pub struct Args {
    name: String,
    /// The event that it handles
    #[arg(long, value_name = "EVENT", default_value = "PreToolUse")]
    on: String,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let project = Project::here()?;
    let (event, report) = scaffold::new_handler(&project, &args.name, &args.on)?;
    report.iter().for_each(output::say);
    output::say(format_args!("\nNext: edit the script and its test, then run `mewkit handlers test {}`.", args.name));
    for (host, _) in scaffold::unregistered(&project.root, &[&event]).unwrap_or_default() {
        output::say(format_args!("{} does not send {event} to mewkit yet: run `mewkit init`.", host.title()));
    }
    Ok(ExitCode::SUCCESS)
}
