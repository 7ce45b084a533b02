//! Which hosts a project means to have guarded.

use std::path::{Path, PathBuf};

use crate::{host::Host, project::DATA_DIR};

/// The hosts that the project has settings for, else the usual one. One that was left on purpose does not count.
pub fn hosts_in_use(root: &Path) -> Vec<Host> {
    let hosts = Vec::from_iter(Host::all().filter(|&host| has_settings(root, host) && !was_left(root, host)));
    if hosts.is_empty() { vec![Host::USUAL] } else { hosts }
}

/// Whether the project registers mewkit with any host.
pub fn is_registered(root: &Path) -> bool {
    Host::all().any(|host| host.setup().registered(root).is_ok_and(|hooks| !hooks.is_empty()))
}

pub fn has_settings(root: &Path, host: Host) -> bool {
    let site = host.setup().site();
    site.other_files.iter().chain([&site.file]).any(|file| root.join(file).exists())
}

/// Whether `uninstall` named this host, and nobody has put hooks back since.
pub fn was_left(root: &Path, host: Host) -> bool {
    left_marker(root, host).exists() && host.setup().registered(root).is_ok_and(|hooks| hooks.is_empty())
}

/// Settings without mewkit's hooks look the same whether it was removed or never set up. This file tells them apart.
pub fn left_marker(root: &Path, host: Host) -> PathBuf {
    root.join(DATA_DIR).join(format!("state/uninstalled-{}", host.name()))
}
