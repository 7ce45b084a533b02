//! The hooks in a host's JSON file, for reading and editing.

use anyhow::Result;
use jsonc_parser::{
    cst::{CstArray, CstObject},
    json,
};
use serde_json::Value;

use super::{JsonHooks, command, entry, json_file::JsonFile};
use crate::hook::Lane;

pub struct HookSettings<'a> {
    pub file: JsonFile,
    pub(super) format: &'a JsonHooks,
}

/// One command in a settings file, whoever put it there.
pub struct Hook {
    /// By our name.
    pub event: String,
    pub command: String,
    /// A matcher or a condition keeps it from some calls.
    pub narrowed: bool,
    /// It stands in the person's own settings.
    pub is_users: bool,
    pub entry: CstObject,
    /// Holds the matcher. In a flat file, the entry itself.
    pub group: CstObject,
}

impl<'a> HookSettings<'a> {
    pub fn of(file: JsonFile, format: &'a JsonHooks) -> Result<HookSettings<'a>> {
        file.require_unique("hooks")?;
        Ok(HookSettings { file, format })
    }

    pub fn is_users(&self) -> bool {
        self.format.site.is_users
    }

    pub fn ours(&self) -> Vec<Hook> {
        self.hooks().into_iter().filter(|hook| hook.lane().is_some()).collect()
    }

    /// Every hook, in the file's order.
    pub fn hooks(&self) -> Vec<Hook> {
        let objects = |list: Option<CstArray>| {
            list.into_iter().flat_map(|list| list.elements()).filter_map(|element| element.as_object())
        };
        let mut hooks = Vec::new();
        for event in self.file.object.object_value("hooks").iter().flat_map(CstObject::properties) {
            let native = event.decoded_name().unwrap_or_default();
            let mut renamed = self.format.host.facts().renamed_events.iter().map(|(ours, _)| *ours);
            let name = renamed.find(|ours| self.format.host.native_event(ours) == native).unwrap_or(&native);
            // A host ignores an entry under our name for an event that it calls otherwise.
            if self.format.host.native_event(name) != native {
                continue;
            }
            for group in objects(event.array_value()) {
                let entries = if self.format.is_flat {
                    vec![group.clone()]
                } else {
                    objects(group.array_value("hooks")).collect()
                };
                hooks.extend(entries.into_iter().map(|entry| Hook::new(self.format, name, &group, entry)));
            }
        }
        hooks
    }

    /// Leaves exactly one entry for this lane and event, with no matcher.
    ///
    /// One that is there keeps its place, because a host may trust hooks by position, and any timeout that works.
    pub fn register(&self, lane: Lane, event: &str) -> Result<()> {
        let mut existing = self.hooks();
        existing.retain(|hook| hook.event == event && hook.lane() == Some(lane));
        let variables = existing.iter().find_map(|hook| command::recognise(&hook.command)).map(|(_, words)| words);
        let command = command::write(self.format, lane, event, &variables.unwrap_or_default());
        match existing.iter().position(|hook| !hook.narrowed).map(|index| existing.remove(index)) {
            Some(kept) => {
                kept.set_command(&command);
                entry::mend(self.format, &kept);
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
        if !self.format.is_flat && is_empty(hook.group.array_value("hooks")) {
            hook.group.remove();
        }
        let Some(events) = self.file.object.object_value("hooks") else { return };
        if let Some(event) =
            events.get(self.format.host.native_event(&hook.event)).filter(|it| is_empty(it.array_value()))
        {
            event.remove();
        }
        if let Some(key) = self.file.object.get("hooks").filter(|_| events.properties().is_empty()) {
            key.remove();
        }
    }

    fn append(&self, event: &str, command: String) -> Result<()> {
        let native = self.format.host.native_event(event);
        if self.format.is_flat && self.file.object.get("version").is_none() {
            self.file.object.append("version", 1.into());
        }
        let events = self.file.object.object_value_or_create("hooks");
        let groups = events.ok_or_else(|| self.file.misshapen("hooks", "an object"))?.array_value_or_create(native);
        let groups = groups.ok_or_else(|| self.file.misshapen(&format!("hooks.{native}"), "a list"))?;
        let timeout = self.format.timeouts.of(event);
        let entry = json!({ "type": "command", "command": command, "timeout": timeout });
        let added = groups.append(if self.format.is_flat { entry } else { json!({ "hooks": [entry] }) });
        let inner = |group: CstObject| group.array_value("hooks")?.elements().first()?.as_object();
        if let Some(entry) =
            added.as_object().and_then(|added| if self.format.is_flat { Some(added) } else { inner(added) })
        {
            // Adds the fields that only this host needs.
            entry::mend(self.format, &Hook::new(self.format, event, &entry, entry.clone()));
        }
        Ok(())
    }
}

impl Hook {
    fn new(format: &JsonHooks, event: &str, group: &CstObject, entry: CstObject) -> Hook {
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
        Hook { event: event.to_owned(), command, narrowed, is_users: format.site.is_users, entry, group: group.clone() }
    }

    /// `None` for a hook that is not mewkit's.
    pub fn lane(&self) -> Option<Lane> {
        command::recognise(&self.command).map(|(lane, _)| lane)
    }

    pub fn fields(&self) -> Value {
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
