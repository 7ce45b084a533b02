//! What makes a host pass over a whole settings file that mewkit can read.

use std::fs;

use jsonc_parser::ParseOptions;
use serde_json::Value;

use super::{HookSettings, has_event, json_file::SYNTAX};
use crate::{hook, host::Host, text};

type Shape = (&'static str, fn(&Value) -> bool);

const TEXT: Shape = ("a string", Value::is_string);
const LIST: Shape = ("a list", Value::is_array);
const OBJECT: Shape = ("an object", Value::is_object);
const SWITCH: Shape = ("true or false", Value::is_boolean);
const MODE: Shape = ("a permission mode", |value| {
    let modes = ["default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"];
    modes.iter().any(|mode| value == mode)
});

/// Claude Code drops the file for any setting of the wrong type. These are the ones that people write by hand.
const CLAUDE_SETTINGS: [(&str, Shape); 13] = [
    ("/model", TEXT),
    ("/env", OBJECT),
    ("/permissions", OBJECT),
    ("/permissions/allow", LIST),
    ("/permissions/ask", LIST),
    ("/permissions/deny", LIST),
    ("/permissions/additionalDirectories", LIST),
    ("/permissions/defaultMode", MODE),
    ("/statusLine", OBJECT),
    ("/enabledPlugins", OBJECT),
    ("/disableAllHooks", SWITCH),
    ("/includeCoAuthoredBy", SWITCH),
    ("/cleanupPeriodDays", ("a number", Value::is_number)),
];

/// Each such part, to follow "it has".
pub(super) fn parts(settings: &HookSettings) -> Vec<String> {
    let (host, value) = (settings.host, settings.file.value());
    let content = fs::read_to_string(&settings.file.path).unwrap_or_default();
    let parses = |options| jsonc_parser::parse_to_value(text::without_bom(&content), &options).is_ok();
    let mut parts = Vec::new();
    if host != Host::Claude && content.starts_with('\u{feff}') {
        parts.push("a byte-order mark".to_owned());
    }
    if host != Host::Gemini && !parses(ParseOptions { allow_comments: false, ..SYNTAX }) {
        parts.push("a comment".to_owned());
    }
    if !parses(ParseOptions { allow_trailing_commas: false, ..SYNTAX }) {
        parts.push("a trailing comma".to_owned());
    }
    if host == Host::Codex {
        let keys = value.as_object().into_iter().flat_map(|object| object.keys());
        parts.extend(
            keys.filter(|key| !matches!(&***key, "hooks" | "description")).map(|key| format!("the key `{key}`")),
        );
    }
    for (pointer, (kind, fits)) in CLAUDE_SETTINGS.into_iter().filter(|_| host == Host::Claude) {
        if value.pointer(pointer).is_some_and(|setting| !fits(setting)) {
            parts.push(format!("a `{}` that is not {kind}", pointer[1..].replace('/', ".")));
        }
    }
    for (event, groups) in value["hooks"].as_object().into_iter().flatten() {
        // Elsewhere, a malformed hook costs only itself.
        let is_strict = match host {
            Host::Claude => event == hook::BEFORE_TOOL,
            Host::Codex => has_event(host, event) && hook::KNOWN_EVENTS.contains(&event.as_str()),
            Host::Gemini => false,
        };
        parts.extend(malformed(host, groups).filter(|_| is_strict).map(|part| format!("{part} under `hooks.{event}`")));
    }
    parts
}

fn malformed(host: Host, groups: &Value) -> Option<&'static str> {
    let Some(groups) = groups.as_array() else { return Some("something other than a list") };
    groups.iter().find_map(|group| match group["hooks"].as_array() {
        _ if !(group["matcher"].is_null() || group["matcher"].is_string()) => Some("a `matcher` that is not a string"),
        Some(entries) => entries.iter().find_map(|entry| malformed_entry(host, entry)),
        None => (host == Host::Claude).then_some("an entry without a `hooks` list"),
    })
}

fn malformed_entry(host: Host, entry: &Value) -> Option<&'static str> {
    let is_valid = |timeout: &Value| match host {
        Host::Codex => timeout.is_null() || timeout.is_u64(),
        _ => timeout.as_f64().is_some_and(|seconds| seconds > 0.0),
    };
    match entry["type"].as_str() {
        None => Some("a hook without a `type`"),
        Some("command") if !entry["command"].is_string() => Some("a hook without a `command`"),
        _ => entry.get("timeout").filter(|timeout| !is_valid(timeout)).map(|_| "a hook with an invalid `timeout`"),
    }
}
