//! What makes a host ignore hooks that are correctly registered. None of it is announced in a headless run.

use std::path::Path;

use super::{Hook, HookSettings, codex_config::Config, layers, unreadable};
use crate::host::Host;

/// A problem and its fix.
type Obstacle = (String, String);

pub fn obstacles(root: &Path, settings: &HookSettings) -> Vec<Obstacle> {
    let (host, name, mut ours) = (settings.host, &settings.file.name, settings.hooks());
    ours.retain(|hook| hook.lane().is_some());
    let cannot_read = |part| (format!("{} cannot read {name}: it has {part}", host.title()), "correct that".to_owned());
    let mut found = Vec::from_iter(unreadable::parts(settings).into_iter().map(cannot_read));
    match host {
        Host::Claude => found.extend(switched_off(root, host, "/disableAllHooks", true)),
        Host::Codex => found.extend(switched_off_in_codex(root)),
        Host::Gemini => {
            found.extend(switched_off(root, host, "/hooksConfig/enabled", false));
            found.extend(disabled_in_gemini(root, &ours));
        }
    }
    found.extend(ours.iter().find_map(|hook| off_path(root, host, hook)));
    found
}

fn switched_off(root: &Path, host: Host, pointer: &str, off: bool) -> Option<Obstacle> {
    let layers = layers(root, host);
    let (file, value) = layers.iter().find_map(|(file, settings)| Some((file, settings.pointer(pointer)?)))?;
    (*value == off).then(|| no_hook_runs(&pointer[1..].replace('/', "."), off, file))
}

fn switched_off_in_codex(root: &Path) -> Option<Obstacle> {
    let of_project = match Config::of_project(root) {
        Ok(config) => config,
        Err(error) => return Some((format!("Codex cannot read {error:#}"), "correct that".to_owned())),
    };
    // The trust check reports a user's file that does not parse.
    let configs = Vec::from_iter(of_project.into_iter().chain(Config::of_user().ok().flatten()));
    let (key, on, config) = ["hooks", "codex_hooks"].into_iter().find_map(|key| {
        configs.iter().find_map(|config| Some((key, config.get(&["features", key])?.as_bool()?, config)))
    })?;
    (!on).then(|| no_hook_runs(&format!("features.{key}"), on, &config.name))
}

fn no_hook_runs(key: &str, value: bool, file: &str) -> Obstacle {
    (format!("{key} is {value} in {file}, so no hook runs"), "remove that setting".to_owned())
}

/// Gemini CLI joins the lists of all its files. They hold a hook's `name`, or its command if it has none.
fn disabled_in_gemini(root: &Path, ours: &[Hook]) -> Vec<Obstacle> {
    let mut found = Vec::new();
    for (file, settings) in layers(root, Host::Gemini) {
        let Some(disabled) = settings["hooksConfig"]["disabled"].as_array() else { continue };
        let is_listed = |hook: &&Hook| {
            let fields = hook.fields();
            let name = fields["name"].as_str().filter(|name| !name.is_empty()).unwrap_or(&hook.command);
            disabled.iter().any(|listed| listed == name)
        };
        found.extend(ours.iter().filter(is_listed).map(|hook| {
            let event = Host::Gemini.native_event(&hook.event);
            (format!("hooksConfig.disabled in {file} lists mewkit's hook for {event}"), "take it off that list".into())
        }));
    }
    found
}

fn off_path(root: &Path, host: Host, hook: &Hook) -> Option<Obstacle> {
    let path = layers::environment(root, host, hook).into_iter().rfind(|variable| variable.name == "PATH")?;
    // Gemini CLI expands variables in its settings; Claude Code does not.
    let is_known = host == Host::Claude || !path.value.contains('$');
    (is_known && which::which_in("mewkit", Some(&path.value), root).is_err()).then(|| {
        let problem = format!("env.PATH in {} does not lead to `mewkit`, so hooks do nothing", path.file);
        (problem, "write out mewkit's directory in it, or remove that setting".to_owned())
    })
}
