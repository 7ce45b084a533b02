//! The settings files that a host merges: the project's, and the user's own.

use std::{
    env,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{CLAUDE_LOCAL_SETTINGS, json_file::JsonFile, settings_file};
use crate::host::Host;

/// The name and content of each settings file that `host` reads for this project, strongest first.
pub fn layers(root: &Path, host: Host) -> Vec<(String, Value)> {
    let local = JsonFile::open(root, CLAUDE_LOCAL_SETTINGS).ok().filter(|_| host == Host::Claude);
    let files = [local, JsonFile::open(root, settings_file(host)).ok(), user_settings(host)];
    files.into_iter().flatten().map(|file| (file.name.clone(), file.value())).collect()
}

/// The user's twin of the project's settings file, if it can be read.
pub fn user_settings(host: Host) -> Option<JsonFile> {
    let ((directory, shown), (_, name)) = (user_directory(host)?, settings_file(host).split_once('/')?);
    let mut file = JsonFile::open(&directory, name).ok()?;
    file.name = format!("{shown}/{name}");
    Some(file)
}

/// Where the user's settings are, and how a message names that place.
pub(super) fn user_directory(host: Host) -> Option<(PathBuf, String)> {
    let (variable, below, usual) = match host {
        Host::Claude => ("CLAUDE_CONFIG_DIR", "", ".claude"),
        Host::Codex => ("CODEX_HOME", "", ".codex"),
        Host::Gemini => ("GEMINI_CLI_HOME", "/.gemini", ".gemini"),
    };
    match env::var_os(variable).filter(|value| !value.is_empty()) {
        Some(mut moved) => {
            moved.push(below);
            let shown = moved.to_string_lossy().into_owned();
            Some((moved.into(), shown))
        }
        None => Some((env::home_dir()?.join(usual), format!("~/{usual}"))),
    }
}

/// A variable that a host's settings put into a hook's environment.
pub struct Variable {
    pub name: String,
    pub value: String,
    pub file: String,
}

/// What the settings add to the environment of `hook`, weakest first.
pub fn environment(root: &Path, host: Host, hook: &super::Hook) -> Vec<Variable> {
    let holders = match host {
        Host::Claude => layers(root, host),
        Host::Codex => Vec::new(),
        Host::Gemini => vec![(settings_file(host).to_owned(), hook.fields())],
    };
    let mut variables = Vec::new();
    for (file, holder) in holders.iter().rev() {
        for (name, value) in holder["env"].as_object().into_iter().flatten() {
            let value = value.as_str().map_or_else(|| value.to_string(), String::from);
            variables.push(Variable { name: name.clone(), value, file: file.clone() });
        }
    }
    variables
}
