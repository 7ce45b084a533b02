//! What makes a host ignore hooks that are correctly registered. None of it is announced in a headless run.

use std::{env, fs, path::Path};

use jsonc_parser::ParseOptions;
use serde_json::Value;

use super::{
    HookSettings,
    json_file::{JsonFile, SYNTAX},
    settings_file,
};
use crate::{host::Host, text};

/// Each obstacle, with its fix.
pub fn obstacles(root: &Path, settings: &HookSettings) -> Vec<(String, String)> {
    let (host, name, value) = (settings.host, &settings.file.name, settings.file.value());
    let content = fs::read_to_string(&settings.file.path).unwrap_or_default();
    let parses = |options| jsonc_parser::parse_to_value(text::without_bom(&content), &options).is_ok();
    let mut unreadable = Vec::new();
    if host != Host::Claude && content.starts_with('\u{feff}') {
        unreadable.push("a byte-order mark".to_owned());
    }
    if host != Host::Gemini && !parses(ParseOptions { allow_comments: false, ..SYNTAX }) {
        unreadable.push("a comment".to_owned());
    }
    if !parses(ParseOptions { allow_trailing_commas: false, ..SYNTAX }) {
        unreadable.push("a trailing comma".to_owned());
    }
    if host == Host::Codex {
        let keys = value.as_object().into_iter().flat_map(|object| object.keys());
        unreadable.extend(
            keys.filter(|key| !matches!(&***key, "hooks" | "description")).map(|key| format!("the key `{key}`")),
        );
    }
    let cannot_read = |part| (format!("{} cannot read {name}: it has {part}", host.title()), "remove that".to_owned());
    unreadable.into_iter().map(cannot_read).chain(switched_off(root, host)).collect()
}

fn switched_off(root: &Path, host: Host) -> Option<(String, String)> {
    let (pointer, off) = match host {
        Host::Claude => ("/disableAllHooks", true),
        Host::Gemini => ("/hooksConfig/enabled", false),
        Host::Codex => return None,
    };
    let layers = layers(root, host);
    let (file, value) = layers.iter().find_map(|(file, settings)| Some((file, settings.pointer(pointer)?)))?;
    let key = pointer[1..].replace('/', ".");
    (*value == off).then(|| (format!("{key} is {off} in {file}, so no hook runs"), "remove that setting".to_owned()))
}

/// The name and content of each settings file that `host` reads for this project, strongest first.
pub fn layers(root: &Path, host: Host) -> Vec<(String, Value)> {
    let open = |directory: &Path, prefix: &str, name: &str| {
        Some((format!("{prefix}{name}"), JsonFile::open(directory, name).ok()?.value()))
    };
    let local = open(root, "", super::CLAUDE_LOCAL_SETTINGS).filter(|_| host == Host::Claude);
    let user = env::home_dir().and_then(|home| open(&home, "~/", settings_file(host)));
    [local, open(root, "", settings_file(host)), user].into_iter().flatten().collect()
}
