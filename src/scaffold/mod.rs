//! Starts a project's handler: from a template, an example or a copy of a built-in one.

mod eject;
mod examples;
mod manifest_edit;

use std::fs;

use anyhow::{Result, bail};
pub use eject::{built_in_names, eject, files_in_use, of_another_release};
pub use examples::{add_example, examples};

use crate::{
    engine::{Entry, MANIFEST_FILE, embedded},
    hook::{BEFORE_TOOL, CHANGE, KNOWN_EVENTS, Lane},
    host::{self, Host, common::registration},
    install::{self, MANIFEST_TEMPLATE},
    pipeline,
    project::{HOOKS_DIR, Project},
    system::{Durability, write_atomic},
};

/// The event that the general template is written for.
const STAND_IN_EVENT: &str = "Notification";
/// The file that the templates' tests edit.
const SAMPLE_PATH: &str = "src/app.js";

/// Writes a handler and its test, and lists it in the manifest. Returns the events' proper names and a report.
pub fn new_handler<'a>(
    project: &Project,
    name: &str,
    on: &'a [String],
    tools: &[String],
    paths: &[String],
) -> Result<(Vec<&'a str>, Vec<String>)> {
    let is_word = |word: &str, also: &[char]| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric())
            && word.len() <= 64
            && word.chars().all(|c| c.is_ascii_alphanumeric() || also.contains(&c))
    };
    if !is_word(name, &['-', '_']) || name.eq_ignore_ascii_case("handlers") {
        bail!("`{name}` cannot be a handler's name; use letters, digits, - and _, such as no-console-log");
    }
    let mut events = Vec::new();
    for event in on.iter().map(|event| event.trim()) {
        if !is_word(event, &[]) {
            bail!("`{event}` is not an event's name, such as Change or PreToolUse");
        }
        let known = KNOWN_EVENTS.iter().copied().find(|known| known.eq_ignore_ascii_case(event));
        events.extend(Some(known.unwrap_or(host::our_event(event))).filter(|event| !events.contains(event)));
    }
    let keys = [lua_key("name", &[name]), lua_key("on", &events), lua_key("tools", tools), lua_key("paths", paths)];
    let entry = format!("{{ {} }},", Vec::from_iter(keys.into_iter().flatten()).join(", "));
    let event = events.first().copied().unwrap_or(CHANGE);
    let report = create(project, name, &entry, |suffix| {
        let is_for_commands = event == BEFORE_TOOL && tools == ["Bash"] && paths.is_empty();
        let template = |event| embedded::source(&format!("templates/{event}{suffix}"));
        let own = template(if is_for_commands { "Bash" } else { event });
        let text = own.or(template(STAND_IN_EVENT)).unwrap_or_default().replace(STAND_IN_EVENT, event);
        // The test must not play a tool that the entry leaves out.
        let left_out = match tools {
            [only] if only == "Bash" => Some("t.edit("),
            [_, ..] if !tools.concat().contains("Bash") => Some("t.shell("),
            _ => None,
        };
        let is_kept = |line: &&str| event != CHANGE || left_out.is_none_or(|word| !line.contains(word));
        let text = String::from_iter(text.split_inclusive('\n').filter(is_kept));
        text.replace(&lua_text(SAMPLE_PATH), &lua_text(&sample_path(paths)))
    })?;
    Ok((events, report))
}

/// A path that the first glob matches, so that the new test passes.
fn sample_path(globs: &[String]) -> String {
    let Some(glob) = globs.iter().find(|glob| !glob.starts_with('!')) else { return SAMPLE_PATH.to_owned() };
    let choices = regex::Regex::new(r"\{([^,}]*)[^}]*\}|\[(.)[^\]]*\]").expect("it is valid");
    let path = choices.replace_all(glob.trim_start_matches("./"), "$1$2").replace("**/", "").replace("**", "*");
    path.replace('*', "app").replace('?', "a") + if path.ends_with('/') { "app" } else { "" }
}

fn lua_key(key: &str, texts: &[impl AsRef<str>]) -> Option<String> {
    match &Vec::from_iter(texts.iter().map(|text| lua_text(text.as_ref())))[..] {
        [] => None,
        [one] => Some(format!("{key} = {one}")),
        several => Some(format!("{key} = {{ {} }}", several.join(", "))),
    }
}

/// Rust's escapes in a string are Lua's too.
fn lua_text(text: &str) -> String {
    format!("{text:?}")
}

/// `text` gives the script and the test by their suffixes.
fn create(project: &Project, name: &str, entry: &str, text: impl Fn(&str) -> String) -> Result<Vec<String>> {
    let inventory = pipeline::inspect(project);
    if let Some(existing) = inventory.handlers.iter().chain(&inventory.guards).find(|h| h.entry.name == name) {
        let hint = if existing.is_built_in { "; `mewkit handlers eject` copies a built-in one" } else { "" };
        bail!("there is already a handler named {name}{hint}");
    }
    let files = [".lua", ".test.lua"].map(|suffix| (format!("{HOOKS_DIR}/{name}{suffix}"), text(suffix)));
    if let Some((path, _)) = files.iter().find(|(path, _)| project.root.join(path).symlink_metadata().is_ok()) {
        bail!("{path} already exists; choose another name, or list it in {MANIFEST_FILE}");
    }

    let added = add_to_manifest(project, name, entry)?;
    let mut report = Vec::new();
    for (path, text) in files {
        write_atomic(&project.root.join(&path), text, Durability::Process)?;
        report.push(format!("create {path}"));
    }
    report.push(format!("update {MANIFEST_FILE}: {name} on {}", added.on.join(", ")));
    report.extend(added.permissions.exec.describe().map(|programs| format!("{name} may run {programs}")));
    report.extend(added.permissions.rewrite.then(|| format!("{name} may rewrite calls and their results")));
    report.extend(install::editor_support(project));
    Ok(report)
}

/// A manifest is a program, so the edit stands only if the engine then finds the entry.
fn add_to_manifest(project: &Project, name: &str, entry: &str) -> Result<Entry> {
    let path = project.root.join(MANIFEST_FILE);
    let _lock = project.lock("manifest")?;
    let original = path.exists().then(|| fs::read(&path)).transpose()?;
    let source = original.as_deref().filter(|bytes| !bytes.trim_ascii().is_empty());
    let mut problems = Vec::new();
    if let Some(edited) = manifest_edit::with_entry(source.unwrap_or(MANIFEST_TEMPLATE.as_bytes()), entry) {
        write_atomic(&path, edited, Durability::Disk)?;
        let inventory = pipeline::inspect(project);
        if let Some(handler) = inventory.handlers.into_iter().find(|handler| handler.entry.name == name) {
            return Ok(handler.entry);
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
        let registered = host.setup().registered(root)?;
        let is_sent = |event: &str| registered.iter().any(|hook| hook.lane == Lane::Run && hook.event == event);
        let missing = events.iter().filter(|event| registration::has_event(host, event) && !is_sent(event));
        let missing: std::collections::BTreeSet<String> = missing.map(|event| (*event).to_owned()).collect();
        by_host.extend((!missing.is_empty()).then(|| (host, missing.into_iter().collect())));
    }
    Ok(by_host)
}
