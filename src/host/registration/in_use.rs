//! Which hosts a project means to have guarded.

use std::path::{Path, PathBuf};

use super::{CLAUDE_LOCAL_SETTINGS, codex_config, registered, settings_file};
use crate::{host::Host, project::DATA_DIR};

/// The hosts that the project has settings for, else Claude Code. One that was left on purpose does not count.
pub fn hosts_in_use(root: &Path) -> Vec<Host> {
    let hosts = Vec::from_iter(Host::ALL.into_iter().filter(|&host| has_settings(root, host) && !was_left(root, host)));
    if hosts.is_empty() { vec![Host::Claude] } else { hosts }
}

pub fn has_settings(root: &Path, host: Host) -> bool {
    let other_file = match host {
        Host::Claude => Some(CLAUDE_LOCAL_SETTINGS),
        Host::Codex => Some(codex_config::PROJECT_FILE),
        Host::Gemini => None,
    };
    other_file.into_iter().chain([settings_file(host)]).any(|file| root.join(file).exists())
}

/// Whether `uninstall` named this host, and nobody has put hooks back since.
pub fn was_left(root: &Path, host: Host) -> bool {
    left_marker(root, host).exists() && registered(root, host).is_ok_and(|hooks| hooks.is_empty())
}

/// Settings without mewkit's hooks look the same whether it was removed or never set up. This file tells them apart.
pub fn left_marker(root: &Path, host: Host) -> PathBuf {
    root.join(DATA_DIR).join(format!("state/uninstalled-{}", host.name()))
}
