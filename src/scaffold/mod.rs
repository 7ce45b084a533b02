//! Starts a project's handler: from a template, or from a copy of a built-in one.

mod eject;
mod manifest_edit;

use std::fs;

use anyhow::{Result, bail};
pub use eject::{built_in_names, eject, files_of};

use crate::{
    engine::{self, MANIFEST_FILE, embedded},
    hook::{KNOWN_EVENTS, Lane},
    host::{self, Host, registration},
    install::{self, MANIFEST_TEMPLATE},
    project::{HOOKS_DIR, Project},
    store::{Durability, write_atomic},
};

/// The event that the general template is written for.
const STAND_IN_EVENT: &str = "Notification";

/// Writes a handler and its test, and lists it in the manifest. Returns the event's proper name and a report.
pub fn new_handler(project: &Project, name: &str, event: &str) -> Result<(String, Vec<String>)> {
    let is_word = |word: &str, also: &[char]| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric())
            && word.len() <= 64
            && word.chars().all(|c| c.is_ascii_alphanumeric() || also.contains(&c))
    };
    if !is_word(name, &['-', '_']) || name.eq_ignore_ascii_case("handlers") {
        bail!("`{name}` cannot be a handler's name; use letters, digits, - and _, such as no-console-log");
    }
    if !is_word(event, &[]) {
        bail!("`{event}` is not an event's name, such as PreToolUse");
    }
    let event =
        KNOWN_EVENTS.iter().find(|known| known.eq_ignore_ascii_case(event)).map_or(host::our_event(event), |e| e);
    let inventory = engine::inspect(project);
    if let Some(existing) = inventory.handlers.iter().chain(&inventory.guards).find(|h| h.entry.name == name) {
        let hint = if existing.is_built_in { "; `mewkit handlers eject` copies a built-in one" } else { "" };
        bail!("there is already a handler named {name}{hint}");
    }
    let files = [".lua", ".test.lua"].map(|suffix| {
        let template = |event| embedded::source(&format!("templates/{event}{suffix}"));
        let text = template(event).or(template(STAND_IN_EVENT)).unwrap_or_default();
        (format!("{HOOKS_DIR}/{name}{suffix}"), text.replace(STAND_IN_EVENT, event))
    });
    if let Some((path, _)) = files.iter().find(|(path, _)| project.root.join(path).symlink_metadata().is_ok()) {
        bail!("{path} already exists; choose another name, or list it in {MANIFEST_FILE}");
    }

    add_to_manifest(project, name, event)?;
    let mut report = Vec::new();
    for (path, text) in files {
        write_atomic(&project.root.join(&path), text, Durability::Process)?;
        report.push(format!("create {path}"));
    }
    report.push(format!("update {MANIFEST_FILE}: {name} on {event}"));
    match install::editor_support(project, false) {
        Ok(lines) => report.extend(lines),
        Err(error) => report.push(format!("no editor support: {error:#}")),
    }
    Ok((event.to_owned(), report))
}

/// A manifest is a program, so the edit stands only if the engine then finds the entry.
fn add_to_manifest(project: &Project, name: &str, event: &str) -> Result<()> {
    let (path, entry) = (project.root.join(MANIFEST_FILE), format!(r#"{{ name = "{name}", on = "{event}" }},"#));
    let _lock = project.lock("manifest")?;
    let original = path.exists().then(|| fs::read(&path)).transpose()?;
    let source = original.as_deref().filter(|bytes| !bytes.trim_ascii().is_empty());
    let mut problems = Vec::new();
    if let Some(edited) = manifest_edit::with_entry(source.unwrap_or(MANIFEST_TEMPLATE.as_bytes()), &entry) {
        write_atomic(&path, edited, Durability::Disk)?;
        let inventory = engine::inspect(project);
        if inventory.handlers.iter().any(|handler| handler.entry.name == name) {
            return Ok(());
        }
        problems = inventory.problems;
        match original {
            Some(original) => write_atomic(&path, original, Durability::Disk)?,
            None => fs::remove_file(&path)?,
        }
    }
    let cause = if problems.is_empty() { "it does not end in a plain list".to_owned() } else { problems.join("; ") };
    bail!("nothing was written, because {MANIFEST_FILE} cannot take the entry {entry} ({cause})")
}

/// For each host that the project uses, those of `events` that it could send to the handlers but does not.
pub fn unregistered(root: &std::path::Path, events: &[&str]) -> Result<Vec<(Host, Vec<String>)>> {
    let mut by_host = Vec::new();
    for host in registration::hosts_in_use(root) {
        let registered = registration::registered(root, host)?;
        let is_sent = |event: &str| registered.iter().any(|hook| hook.lane == Lane::Run && hook.event == event);
        let missing = events.iter().filter(|event| registration::has_event(host, event) && !is_sent(event));
        let missing: std::collections::BTreeSet<String> = missing.map(|event| (*event).to_owned()).collect();
        by_host.extend((!missing.is_empty()).then(|| (host, missing.into_iter().collect())));
    }
    Ok(by_host)
}
