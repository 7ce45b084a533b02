//! Where a checkout keeps its repository.

use std::{
    fs,
    path::{Path, PathBuf},
};

/// The top of the repository around `directory`.
pub fn top(directory: &Path) -> Option<&Path> {
    directory.ancestors().find(|top| is_top(top))
}

pub fn is_top(directory: &Path) -> bool {
    own(directory).is_some()
}

/// `.git`, or the directory that a `.git` file names. Like git, it passes over the empty ones that sandboxes leave. A
/// damaged repository still counts, or its project would lose its root.
pub fn own(checkout: &Path) -> Option<PathBuf> {
    let marker = checkout.join(".git");
    if marker.metadata().ok()?.is_dir() {
        return ["HEAD", "objects"].iter().any(|part| marker.join(part).exists()).then_some(marker);
    }
    Some(checkout.join(fs::read_to_string(marker).ok()?.strip_prefix("gitdir:")?.trim()))
}

/// The git directory that all worktrees of a repository share.
pub fn shared(checkout: &Path) -> Option<PathBuf> {
    let own = own(checkout)?;
    Some(own.join(fs::read_to_string(own.join("commondir")).unwrap_or_default().trim()))
}
