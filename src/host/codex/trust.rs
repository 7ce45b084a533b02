//! Codex runs a project's hook only after the user has trusted the project and that very entry.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};
use toml_edit::Item;

use super::config::Config;
use super::setup::ON_WINDOWS;
use crate::{
    host::{
        common::registration::{Hook, HookSettings},
        setup::Check,
    },
    system::native,
    text,
};

/// From worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Trust {
    /// This user has no Codex configuration.
    Unused,
    ProjectUntrusted,
    HookUntrusted,
    HookDisabled,
    HookChanged,
    Trusted,
}

pub fn check(root: &Path, settings: &HookSettings) -> Check {
    const FIX: &str = "start `codex` here, and trust the project and its hooks when it asks";
    const ENABLE: &str = "remove `enabled = false` under hooks.state in its config.toml";
    let name = super::HOST.name();
    match trust(root, settings) {
        Ok(Trust::Trusted) if settings.is_users() => Check::pass(name, "Codex trusts each of your own hooks"),
        Ok(Trust::Trusted) => Check::pass(name, "Codex trusts the project and each hook"),
        Ok(Trust::Unused) => Check::warn(name, "you have not used Codex yet; it skips hooks until you trust them", FIX),
        Ok(Trust::ProjectUntrusted) => Check::fail(name, "Codex does not trust this project, so no hook runs", FIX),
        Ok(Trust::HookUntrusted) => Check::fail(name, "Codex does not trust every hook, and skips those silently", FIX),
        Ok(Trust::HookDisabled) => Check::fail(name, "a hook is disabled in Codex", ENABLE),
        // Only a warning, because another release of Codex may compute its hash differently.
        Ok(Trust::HookChanged) => Check::warn(name, "a hook seems to have changed since you trusted it in Codex", FIX),
        Err(error) => Check::fail(name, format!("cannot read Codex's trust: {error:#}"), "correct that file"),
    }
}

/// The least trust that the user's `config.toml` gives any of mewkit's hooks.
fn trust(root: &Path, settings: &HookSettings) -> Result<Trust> {
    let Some(config) = Config::of_user()? else { return Ok(Trust::Unused) };

    let level = config.get(&["projects", &root.to_string_lossy(), "trust_level"]).and_then(Item::as_str);
    // A linked worktree goes by its main checkout's entry.
    if level != Some("trusted") && !root.join(".git").is_file() && !settings.is_users() {
        return Ok(Trust::ProjectUntrusted);
    }
    Ok(settings.ours().iter().map(|hook| trust_in(&config, settings, hook)).min().unwrap_or(Trust::Trusted))
}

/// Where it trusts none, Codex runs none, or else all because it was told not to ask.
pub fn is_skipped(settings: &HookSettings, hook: &Hook) -> bool {
    let Ok(Some(config)) = Config::of_user() else { return false };
    let trust = |hook: &Hook| trust_in(&config, settings, hook);
    match trust(hook) {
        Trust::Trusted => false,
        Trust::HookDisabled => true,
        _ => settings.hooks().iter().any(|other| trust(other) == Trust::Trusted),
    }
}

fn trust_in(config: &Config, settings: &HookSettings, hook: &Hook) -> Trust {
    let position = |element: jsonc_parser::cst::CstNode| element.element_index().unwrap_or_default();
    let (group, entry) = (position(hook.group.clone().into()), position(hook.entry.clone().into()));
    let key = format!("{}:{}:{group}:{entry}", settings.file.path.display(), snake_case(&hook.event));
    let state = |field| config.get(&["hooks", "state", &key, field]);
    match state("trusted_hash").and_then(Item::as_str) {
        None => Trust::HookUntrusted,
        Some(_) if state("enabled").and_then(Item::as_bool) == Some(false) => Trust::HookDisabled,
        Some(stored) if stored != hash(hook) => Trust::HookChanged,
        Some(_) => Trust::Trusted,
    }
}

/// Codex hashes the event and the entry, with its defaults filled in, as JSON with sorted keys.
fn hash(hook: &Hook) -> String {
    let mut entry = json!({ "async": false, "timeout": 600 });
    if let Value::Object(mut fields) = hook.fields() {
        // Only the command for this system counts.
        if let Some(command) = fields.remove(ON_WINDOWS).filter(|_| native::IS_WINDOWS) {
            fields.insert("command".into(), command);
        }
        fields.into_iter().for_each(|(key, value)| entry[key] = value);
    }
    let mut identity = json!({ "event_name": snake_case(&hook.event), "hooks": [entry] });
    identity.sort_all_objects();
    format!("sha256:{}", text::sha256(identity.to_string()))
}

fn snake_case(event: &str) -> String {
    let word_start = |c: char| c.is_ascii_uppercase().then_some('_').into_iter().chain([c.to_ascii_lowercase()]);
    event.chars().flat_map(word_start).skip(1).collect()
}
