//! `mewkit uninstall`

use std::process::ExitCode;

use super::output;
use crate::{host::Host, install, project::Project};

/// Remove mewkit's hooks from the hosts' settings. Handlers, config and data stay
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit uninstall --host gemini")]
pub struct Args {
    /// A host to leave; repeat it for more [default: all]
    #[arg(long = "host", value_name = "HOST", value_delimiter = ',', ignore_case = true)]
    hosts: Vec<Host>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let project = Project::here()?;
    let (mut lines, mut status) = (Vec::new(), ExitCode::SUCCESS);
    for host in Host::ALL.into_iter().filter(|host| args.hosts.is_empty() || args.hosts.contains(host)) {
        let for_good = !args.hosts.is_empty() && !args.dry_run;
        let remember = |changed| if for_good { install::leave(&project, host).map(|()| changed) } else { Ok(changed) };
        // One host's broken settings must not keep a person from leaving the others.
        match install::unregister(&project, host, args.dry_run).and_then(remember) {
            Ok(changed) => lines.extend(changed),
            Err(error) => {
                output::error(format_args!("{error:#}"));
                status = ExitCode::FAILURE;
            }
        }
    }
    output::say(match (lines.is_empty(), args.dry_run) {
        (true, _) => "Found no mewkit hooks to remove.",
        (false, true) => "Dry run. `mewkit uninstall` would leave:",
        (false, false) => "Removed mewkit's hooks. Your handlers, config and data are still there.",
    });
    lines.iter().for_each(|line| output::say(format_args!("  {line}")));
    Ok(status)
}
