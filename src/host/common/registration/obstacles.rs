//! What makes a host ignore hooks that are correctly registered. None of it is announced in a headless run.

use std::{fs, path::Path};

use jsonc_parser::ParseOptions;
use serde_json::Value;

use super::{Hook, HookSettings, JsonHooks, layers};
use crate::{host::setup::Obstacle, text};

/// Ends the problem of a setting that switches off all hooks, whoever registered them.
pub const NO_HOOK_RUNS: &str = "so no hook runs";
pub const BOM: &str = "a byte-order mark";
pub const COMMENT: &str = "a comment";
pub const TRAILING_COMMA: &str = "a trailing comma";

/// The host passes over the whole file for each of the `fatal` liberties of syntax that it takes, and for each of
/// `parts`, which follow "it has".
pub fn unreadable(settings: &HookSettings, fatal: &[&str], parts: impl Iterator<Item = String>) -> Vec<Obstacle> {
    let content = fs::read_to_string(&settings.file.path).unwrap_or_default();
    let fails = |options| jsonc_parser::parse_to_value(text::without_bom(&content), &options).is_err();
    let liberties = [
        (BOM, content.starts_with('\u{feff}')),
        (COMMENT, fails(ParseOptions { allow_comments: false, ..text::JSONC })),
        (TRAILING_COMMA, fails(ParseOptions { allow_trailing_commas: false, ..text::JSONC })),
    ];
    let taken = liberties.into_iter().filter(|(it, taken)| *taken && fatal.contains(it)).map(|(it, _)| it.to_owned());
    let (title, file) = (settings.format.host.title(), &settings.file.name);
    taken
        .chain(parts)
        .map(|part| (format!("{title} cannot read {file}: it has {part}"), "correct that".into()))
        .collect()
}

/// The first malformed part among the hooks of `event`, whoever wrote it.
pub fn malformed(settings: &HookSettings, event: &str) -> Option<String> {
    let in_entry = |entry: &Value| match entry["type"].as_str() {
        None => Some("a hook without a `type`"),
        Some("command") if !entry["command"].is_string() => Some("a hook without a `command`"),
        _ if entry.get("timeout").is_none_or(settings.format.timeouts.is_valid) => None,
        _ => Some("a hook with an invalid `timeout`"),
    };
    let in_group = |group: &Value| match group["matcher"] {
        Value::Null | Value::String(_) => group["hooks"].as_array()?.iter().find_map(in_entry),
        _ => Some("a `matcher` that is not a string"),
    };
    let part = match settings.file.value()["hooks"].get(event)?.as_array() {
        Some(groups) => groups.iter().find_map(in_group)?,
        None => "something other than a list",
    };
    Some(format!("{part} under `hooks.{event}`"))
}

/// If the strongest of `layers` that has the setting at `pointer` has it `off`.
pub fn switched_off(layers: &[(String, Value)], pointer: &str, off: bool) -> Option<Obstacle> {
    let (file, value) = layers.iter().find_map(|(file, settings)| Some((file, settings.pointer(pointer)?)))?;
    (*value == off).then(|| no_hook_runs(&pointer[1..].replace('/', "."), off, file))
}

pub fn no_hook_runs(key: &str, value: bool, file: &str) -> Obstacle {
    (format!("{key} is {value} in {file}, {NO_HOOK_RUNS}"), "remove that setting".to_owned())
}

pub(super) fn off_path(root: &Path, format: &JsonHooks, hook: &Hook) -> Option<Obstacle> {
    let path = layers::environment(root, format, hook).into_iter().rfind(|variable| variable.name == "PATH")?;
    which::which_in("mewkit", Some(&path.value), root).is_err().then(|| {
        let problem = format!("env.PATH in {} does not lead to `mewkit`, so hooks do nothing", path.file);
        (problem, "write out mewkit's directory in it, or remove that setting".to_owned())
    })
}
