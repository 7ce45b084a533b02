//! `mewkit uninstall`

use std::process::ExitCode;

use super::{migrate::say_kit, output};
use crate::{host::Host, install, migrate::kit, project::Project};

/// Remove mewkit's hooks from the hosts' settings, and the workflow kit's unchanged files. Handlers, config and data stay
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit uninstall --host gemini")]
pub struct Args {
    /// A host to leave; repeat it for more [default: all]
    #[arg(long = "host", value_name = "HOST", value_delimiter = ',', ignore_case = true)]
    hosts: Vec<Host>,
    /// Remove the hooks of `init --user` instead
    #[arg(long)]
    user: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    if args.user {
        return Ok(super::user::uninstall(&args.hosts, args.dry_run));
    }
    let project = Project::here_in_full()?;
    let for_good = !args.hosts.is_empty() && !args.dry_run;
    let (lines, status) = leave_each(&args.hosts, |host| {
        let changed = install::unregister(&project, host, args.dry_run)?;
        if for_good {
            install::leave(&project, host)?;
        }
        Ok(changed)
    });
    output::say(match (lines.is_empty(), args.dry_run) {
        (true, _) => "Found no mewkit hooks to remove.",
        (false, true) => "Dry run. `mewkit uninstall` would leave:",
        (false, false) => "Removed mewkit's hooks. Your handlers, config and data are still there.",
    });
    lines.iter().for_each(|line| output::say(format_args!("  {line}")));
    let is_guarded = |host: &Host| host.setup().registered(&project.root).is_ok_and(|hooks| !hooks.is_empty());
    let staying = Host::all().filter(|host| !args.hosts.is_empty() && !args.hosts.contains(host) && is_guarded(host));
    let report = kit::uninstall(&project, &Vec::from_iter(staying), args.dry_run)?;
    Ok(if say_kit(&report, args.dry_run, "") { status } else { ExitCode::FAILURE })
}

/// Leaves the hosts `chosen`, or else all. One host's broken settings must not keep a person from leaving the others.
pub(super) fn leave_each(
    chosen: &[Host],
    leave: impl Fn(Host) -> anyhow::Result<Vec<String>>,
) -> (Vec<String>, ExitCode) {
    let (mut lines, mut status) = (Vec::new(), ExitCode::SUCCESS);
    for host in Host::all().filter(|host| chosen.is_empty() || chosen.contains(host)) {
        match leave(host) {
            Ok(changed) => lines.extend(changed),
            Err(error) => {
                output::error(format_args!("{error:#}"));
                status = ExitCode::FAILURE;
            }
        }
    }
    (lines, status)
}
