//! `mewkit handlers new`

use std::process::ExitCode;

use crate::{cli::output, scaffold};

/// Write a small working handler and its test, and add it to the manifest
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit handlers new no-console-log --paths 'src/**'")]
pub struct Args {
    name: String,
    /// An event that it handles; the first picks the template
    #[arg(long, value_name = "EVENT", default_value = "Change", value_delimiter = ',')]
    on: Vec<String>,
    /// Only for these tools, such as 'Edit|Write'
    #[arg(long, value_name = "TOOLS")]
    tools: Vec<String>,
    /// Only for files that match; may be repeated
    #[arg(long, value_name = "GLOB")]
    paths: Vec<String>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let project = super::owner()?;
    let (events, report) = scaffold::new_handler(&project, &args.name, &args.on, &args.tools, &args.paths)?;
    report.iter().for_each(output::say);
    output::say(format_args!("\nNext: edit the script and its test, then run `mewkit handlers test {}`.", args.name));
    for (host, missing) in scaffold::unregistered(&project.root, &events).unwrap_or_default() {
        let event = missing.join(" or ");
        output::say(format_args!("{} does not send {event} to mewkit yet: run `mewkit init`.", host.title()));
    }
    Ok(ExitCode::SUCCESS)
}
