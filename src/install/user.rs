//! mewkit's hooks in the person's own host settings, which hold in every project.

use std::fs;

use anyhow::{Context, Result};

use super::{program, wanted_hooks};
use crate::{
    hook::Lane,
    host::{
        Host,
        setup::{Obstacle, UserSetup},
    },
    pipeline,
    project::{Project, trust},
    system::{Durability, entry, write_atomic},
    text,
};

/// Those `chosen`, else the hosts that this person has used, else the usual one.
pub fn hosts(chosen: &[Host]) -> Vec<Host> {
    let is_used = |host: &Host| host.setup().of_user().is_some_and(|own| own.directory.is_dir());
    let hosts =
        Vec::from_iter(Host::all().filter(|it| if chosen.is_empty() { is_used(it) } else { chosen.contains(it) }));
    if hosts.is_empty() { vec![Host::USUAL] } else { hosts }
}

/// The hosts whose user settings call mewkit.
pub fn registered() -> Vec<(Host, UserSetup)> {
    let has_hooks = |own: &UserSetup| own.setup.registered(&own.directory).is_ok_and(|hooks| !hooks.is_empty());
    Host::all().filter_map(|host| Some((host, host.setup().of_user().filter(has_hooks)?))).collect()
}

/// The hooks that the built-in handlers and the person's own need. No project has a say.
pub(super) fn wanted(host: Host, own: &UserSetup) -> Result<Vec<(Lane, String)>> {
    Ok(wanted_hooks(&pipeline::inspect(&Project::untrusted(&own.directory)?).handlers, host))
}

/// A file that cannot be used stops all changes.
pub fn register(hosts: &[Host], dry_run: bool) -> Result<Vec<String>> {
    let (mut changes, mut lines) = (Vec::new(), Vec::new());
    for &host in hosts {
        let own = settings_of(host)?;
        let hooks = wanted(host, &own)?;
        if let Some(text) = own.setup.register(&own.directory, &hooks).with_context(|| format!("in {}", own.shown))? {
            lines.push(format!("{}: {} hooks for {}", own.name(), hooks.len(), host.title()));
            changes.push((own, text));
        }
    }
    if !dry_run {
        entry::create_private_directory(&trust::marks()?).context("cannot create mewkit's state directory")?;
    }
    for (own, text) in changes {
        lines.extend(change(&own, Some(text), dry_run)?);
    }
    Ok(lines)
}

pub fn unregister(host: Host, dry_run: bool) -> Result<Vec<String>> {
    let own = settings_of(host)?;
    let count = own.setup.registered(&own.directory).with_context(|| format!("in {}", own.shown))?.len();
    if count == 0 {
        return Ok(Vec::new());
    }
    let backup = change(&own, own.setup.unregister(&own.directory)?, dry_run)?;
    Ok([format!("{}: without mewkit's hooks ({count})", own.name())].into_iter().chain(backup).collect())
}

pub fn obstacles(hosts: &[Host]) -> Vec<Obstacle> {
    let settings = hosts.iter().filter_map(|host| host.setup().of_user());
    settings.flat_map(|own| own.setup.obstacles(&own.directory)).chain(program::problem_with_path()).collect()
}

fn settings_of(host: Host) -> Result<UserSetup> {
    host.setup().of_user().context("your home directory is not known; set HOME")
}

/// Writes or removes the file. Returns the report's line about a backup, if it needs one.
fn change(own: &UserSetup, content: Option<String>, dry_run: bool) -> Result<Option<String>> {
    let (file, mut line) = (own.directory.join(own.setup.site().file), None);
    if own.setup.would_lose_edits(&own.directory) {
        let old = fs::read(&file).with_context(|| format!("cannot read {}", own.name()))?;
        let name = format!("mewkit-backup-{}", &text::sha256(&old)[..8]);
        line = Some(format!("{}/{name}: a backup of {}", own.shown, own.name()));
        if !dry_run {
            write_atomic(&own.directory.join(name), old, Durability::Disk)?;
        }
    }
    match content {
        _ if dry_run => {}
        Some(content) => write_atomic(&file, content, Durability::Disk)?,
        None => fs::remove_file(&file).with_context(|| format!("cannot remove {}", own.name()))?,
    }
    Ok(line)
}
