//! Codex runs a project's hook only after the user has trusted the project and that very entry.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};
use toml_edit::Item;

use super::{Hook, HookSettings, codex_config::Config};
use crate::text;

/// From worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    /// This user has no Codex configuration.
    Unused,
    ProjectUntrusted,
    HookUntrusted,
    HookDisabled,
    HookChanged,
    Trusted,
}

/// The least trust that the user's `config.toml` gives any of mewkit's hooks.
pub fn trust(root: &Path, settings: &HookSettings) -> Result<Trust> {
    let Some(config) = Config::of_user()? else { return Ok(Trust::Unused) };

    let level = config.get(&["projects", &root.to_string_lossy(), "trust_level"]).and_then(Item::as_str);
    // A linked worktree goes by its main checkout's entry.
    if level != Some("trusted") && !root.join(".git").is_file() {
        return Ok(Trust::ProjectUntrusted);
    }
    let trust_in = |hook: &Hook| {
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
    };
    Ok(settings.hooks().iter().filter(|hook| hook.lane().is_some()).map(trust_in).min().unwrap_or(Trust::Trusted))
}

/// Codex hashes the event and the entry, with its defaults filled in, as JSON with sorted keys.
fn hash(hook: &Hook) -> String {
    let mut entry = json!({ "async": false, "timeout": 600 });
    if let Value::Object(fields) = hook.fields() {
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
