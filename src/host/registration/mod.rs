//! Where and how each host registers hooks.
//!
//! All three use one shape: `{"hooks": {EVENT: [{"matcher": ..., "hooks": [{"command": ...}]}]}}`.

mod codex_config;
pub mod codex_trust;
pub mod command;
mod entry;
mod in_use;
pub mod json_file;
mod layers;
mod obstacles;
pub mod probe;
mod unreadable;

use std::path::Path;

use anyhow::Result;
pub use in_use::{has_settings, hosts_in_use, left_marker, was_left};
use json_file::JsonFile;
use jsonc_parser::{
    cst::{CstArray, CstObject},
    json,
};
pub use layers::{layers, user_settings};
pub use obstacles::obstacles;
use serde_json::Value;

use super::{GEMINI_EVENTS, Host};
use crate::hook::Lane;

pub const CLAUDE_LOCAL_SETTINGS: &str = ".claude/settings.local.json";

/// Events that only some hosts have, by our name. Any other is registered everywhere.
const UNEVEN_EVENTS: [(&[&str], &[Host]); 5] = [
    (&["PostToolUseFailure", "PostToolBatch", "CwdChanged", "InstructionsLoaded"], &[Host::Claude]),
    (&["PreModelRequest", "PostModelRequest"], &[Host::Codex]),
    (&["BeforeModel", "AfterModel", "BeforeToolSelection"], &[Host::Gemini]),
    (&["SubagentStart", "SubagentStop", "PostCompact", "PermissionRequest", "Interrupt"], &[Host::Claude, Host::Codex]),
    (&["Notification"], &[Host::Claude, Host::Gemini]),
];

/// One of mewkit's entries in a host's settings.
pub struct Registered {
    pub lane: Lane,
    /// By our name.
    pub event: String,
}

/// mewkit's entries in the project's settings for `host`.
pub fn registered(root: &Path, host: Host) -> Result<Vec<Registered>> {
    let ours = |hook: Hook| Some(Registered { lane: hook.lane()?, event: hook.event });
    Ok(HookSettings::open(root, host)?.hooks().into_iter().filter_map(ours).collect())
}

/// The file that holds a project's hooks, from the root.
pub fn settings_file(host: Host) -> &'static str {
    match host {
        Host::Claude => ".claude/settings.json",
        Host::Codex => ".codex/hooks.json",
        Host::Gemini => ".gemini/settings.json",
    }
}

/// Whether `host` may send `event`. The name goes into a shell command, so it must be a plain word.
pub fn has_event(host: Host, event: &str) -> bool {
    let elsewhere = UNEVEN_EVENTS.iter().any(|(events, hosts)| events.contains(&event) && !hosts.contains(&host));
    !elsewhere && !event.is_empty() && event.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// A host's settings file, open for reading and editing its hooks.
pub struct HookSettings {
    pub file: JsonFile,
    host: Host,
}

/// One command in a settings file, whoever put it there.
pub struct Hook {
    /// By our name.
    pub event: String,
    pub command: String,
    /// A matcher or a condition keeps it from some calls.
    pub narrowed: bool,
    entry: CstObject,
    group: CstObject,
}

impl HookSettings {
    pub fn open(root: &Path, host: Host) -> Result<HookSettings> {
        HookSettings::of(JsonFile::open(root, settings_file(host))?, host)
    }

    pub fn of(file: JsonFile, host: Host) -> Result<HookSettings> {
        file.require_unique("hooks")?;
        Ok(HookSettings { file, host })
    }

    /// Every hook, in the file's order.
    pub fn hooks(&self) -> Vec<Hook> {
        let objects = |list: Option<CstArray>| {
            list.into_iter().flat_map(|list| list.elements()).filter_map(|element| element.as_object())
        };
        let mut hooks = Vec::new();
        for event in self.file.object.object_value("hooks").iter().flat_map(CstObject::properties) {
            let native = event.decoded_name().unwrap_or_default();
            let renamed = GEMINI_EVENTS.iter().find(|(_, gemini)| self.host == Host::Gemini && *gemini == native);
            let name = renamed.map_or(native.as_str(), |(ours, _)| ours);
            // Gemini CLI ignores an entry under Claude Code's name for one of its events.
            if self.host.native_event(name) != native {
                continue;
            }
            for group in objects(event.array_value()) {
                hooks.extend(objects(group.array_value("hooks")).map(|entry| Hook::new(name, &group, entry)));
            }
        }
        hooks
    }

    /// Leaves exactly one entry for this lane and event, with no matcher.
    ///
    /// One that is there keeps its place, because Codex trusts hooks by position, and any timeout that works.
    pub fn register(&self, lane: Lane, event: &str) -> Result<()> {
        let mut existing = self.hooks();
        existing.retain(|hook| hook.event == event && hook.lane() == Some(lane));
        let variables = existing.iter().find_map(|hook| command::recognise(&hook.command)).map(|(_, words)| words);
        let command = command::write(self.host, lane, event, &variables.unwrap_or_default());
        match existing.iter().position(|hook| !hook.narrowed).map(|index| existing.remove(index)) {
            Some(kept) => {
                kept.set_command(&command);
                kept.mend(self.host);
            }
            None => self.append(event, command)?,
        }
        existing.into_iter().for_each(|extra| self.remove(extra));
        Ok(())
    }

    /// Removes a hook, with each container that this leaves empty.
    pub fn remove(&self, hook: Hook) {
        let is_empty = |list: Option<CstArray>| list.is_some_and(|list| list.elements().is_empty());
        hook.entry.remove();
        if !is_empty(hook.group.array_value("hooks")) {
            return;
        }
        hook.group.remove();
        let Some(events) = self.file.object.object_value("hooks") else { return };
        if let Some(event) = events.get(self.host.native_event(&hook.event)).filter(|it| is_empty(it.array_value())) {
            event.remove();
        }
        if let Some(key) = self.file.object.get("hooks").filter(|_| events.properties().is_empty()) {
            key.remove();
        }
    }

    fn append(&self, event: &str, command: String) -> Result<()> {
        let native = self.host.native_event(event);
        let events = self.file.object.object_value_or_create("hooks");
        let groups = events.ok_or_else(|| self.file.misshapen("hooks", "an object"))?.array_value_or_create(native);
        let groups = groups.ok_or_else(|| self.file.misshapen(&format!("hooks.{native}"), "a list"))?;
        let timeout = entry::timeout(self.host, event);
        groups.append(json!({ "hooks": [{ "type": "command", "command": command, "timeout": timeout }] }));
        Ok(())
    }
}

impl Hook {
    fn new(event: &str, group: &CstObject, entry: CstObject) -> Hook {
        let fields = entry.to_serde_value().unwrap_or_default();
        let mut command = fields["command"].as_str().unwrap_or_default().to_owned();
        if let Some(arguments) = fields["args"].as_array() {
            let is_plain = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
            let quoted = |word: &str| if is_plain(word) { word.to_owned() } else { format!("\"{word}\"") };
            let arguments: Vec<String> = arguments.iter().filter_map(Value::as_str).map(quoted).collect();
            command = format!("\"{command}\" {}", arguments.join(" "));
        }
        let matcher = group.get("matcher").and_then(|matcher| matcher.to_serde_value()).unwrap_or_default();
        let matches_all = matcher.is_null() || matches!(matcher.as_str(), Some("" | "*" | ".*"));
        let narrowed = !matches_all || !fields["if"].is_null();
        Hook { event: event.to_owned(), command, narrowed, entry, group: group.clone() }
    }

    /// `None` for a hook that is not mewkit's.
    pub fn lane(&self) -> Option<Lane> {
        command::recognise(&self.command).map(|(lane, _)| lane)
    }

    fn fields(&self) -> Value {
        self.entry.to_serde_value().unwrap_or_default()
    }

    fn set_command(&self, command: &str) {
        let Some(current) = self.entry.get("command").filter(|_| self.command != command) else { return };
        current.set_value(command.into());
        if let Some(arguments) = self.entry.get("args") {
            arguments.remove();
        }
    }
}
