//! Sets a project up, and checks that it is.
//!
//! Each function returns its report, one line a change. The lines have no tense, so a dry run prints the same ones.

mod changes;

use anyhow::Result;
use changes::Changes;

use crate::{
    host::{
        Host,
        registration::{self, HookSettings, Lane},
    },
    project::Project,
};

/// Registered whatever the manifest says, so that a new rule fires with no second `init`.
const RUN_EVENTS: [&str; 7] =
    ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop", "SessionEnd"];
const GUARD_EVENTS: [&str; 3] = ["SessionStart", "UserPromptSubmit", "PreToolUse"];

/// Registers both lanes with one host, and changes nothing else.
pub fn register(project: &Project, host: Host, dry_run: bool) -> Result<Vec<String>> {
    let mut changes = Changes::new(project);
    add_hooks(&mut changes, &HookSettings::open(&project.root, host)?, host)?;
    changes.apply(dry_run)
}

fn add_hooks(changes: &mut Changes, settings: &HookSettings, host: Host) -> Result<()> {
    let wanted = wanted_hooks(host);
    wanted.iter().try_for_each(|(lane, event)| settings.register(*lane, event))?;
    changes.save(&settings.file, &format!("{} hooks for {}", wanted.len(), host.title()));
    Ok(())
}

fn wanted_hooks(host: Host) -> Vec<(Lane, String)> {
    let hooks =
        GUARD_EVENTS.map(|event| (Lane::Guard, event)).into_iter().chain(RUN_EVENTS.map(|event| (Lane::Run, event)));
    hooks
        .filter(|(_, event)| registration::has_event(host, event))
        .map(|(lane, event)| (lane, event.to_owned()))
        .collect()
}
