//! `mewkit init --user` and `mewkit uninstall --user`

use std::process::ExitCode;

use anyhow::Result;

use super::output::{self, STRONG};
use crate::{host::Host, install::user};

pub fn init(chosen: &[Host], dry_run: bool) -> Result<ExitCode> {
    let hosts = user::hosts(chosen);
    let lines = user::register(&hosts, dry_run)?;
    let heading = match (lines.is_empty(), dry_run) {
        (true, _) => "Your own host settings are already set up.",
        (false, true) => "Dry run. `mewkit init --user` would set up your own host settings with:",
        (false, false) => "Set up your own host settings with:",
    };
    output::say_styled(&[(STRONG, heading)]);
    lines.iter().for_each(|line| output::say(format_args!("  {line}")));
    if !dry_run {
        output::say("\nOn:  the guards, in every project.\nOff: the plan and review gates.");
        output::say_styled(&[(STRONG, "\nNext:")]);
        output::say("  Restart your agent, and trust the new hooks if it asks.");
        output::say("  `mewkit trust` in a project lets its own handlers, settings and checkers run.");
        output::say("  `mewkit doctor` checks that the guards hold.");
    }
    user::obstacles(&hosts).iter().for_each(|(problem, fix)| output::warn(format_args!("{problem}; {fix}")));
    Ok(ExitCode::SUCCESS)
}

pub fn uninstall(chosen: &[Host], dry_run: bool) -> ExitCode {
    let (lines, status) = super::uninstall::leave_each(chosen, |host| user::unregister(host, dry_run));
    output::say(match (lines.is_empty(), dry_run) {
        (true, _) => "Found no mewkit hooks in your own host settings.",
        (false, true) => "Dry run. `mewkit uninstall --user` would leave:",
        (false, false) => "Removed mewkit's hooks from your own host settings. Projects keep theirs.",
    });
    lines.iter().for_each(|line| output::say(format_args!("  {line}")));
    status
}
