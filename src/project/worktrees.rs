//! Finds a project's other checkouts, from git's own files: no process is started.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::system::{git_dir, paths};

/// The project's root in the main checkout; `root` itself unless it lies in a linked worktree.
pub fn main_root(root: &Path) -> PathBuf {
    // A submodule has a `.git` file too, and may itself lie in a worktree.
    let mut inside_repository = root.ancestors().take_while(|top| git_dir::own(top) != Some(top.join(".git")));
    let Some((top, main)) = inside_repository.find_map(|top| Some((top, main_checkout(top)?))) else {
        return root.to_owned();
    };
    let twin = paths::normalize(&main, root.strip_prefix(top).unwrap_or(root));
    // The main checkout may lack this directory, or have a submodule there that is yet to be cloned.
    if top != root && twin.read_dir().is_ok_and(|mut entries| entries.next().is_some()) { twin } else { main }
}

/// A bare repository has no main checkout, and stands in for it.
fn main_checkout(worktree: &Path) -> Option<PathBuf> {
    let own = git_dir::own(worktree)?;
    let shared = paths::resolve(&paths::normalize(&own, fs::read_to_string(own.join("commondir")).ok()?.trim()));
    if shared.ends_with(".git") {
        return shared.parent().map(Path::to_owned);
    }
    // A submodule's repository names its checkout.
    let config = fs::read_to_string(shared.join("config")).unwrap_or_default();
    let checkout = config.lines().find_map(|line| line.trim().strip_prefix("worktree = "));
    Some(paths::normalize(&shared, checkout.unwrap_or_default().trim_matches('"')))
}

/// The project's root in each linked worktree.
pub fn linked_roots(root: &Path) -> Vec<PathBuf> {
    let found = root.ancestors().find_map(|top| Some((root.strip_prefix(top).ok()?, git_dir::shared(top)?)));
    let Some((inside, shared)) = found else { return Vec::new() };
    let records = shared.join("worktrees").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let root_of = |record: PathBuf| {
        let marker = paths::normalize(&record, fs::read_to_string(record.join("gitdir")).ok()?.trim());
        Some(paths::normalize(marker.parent()?, inside))
    };
    records.filter_map(root_of).collect()
}

/// The project's root in this checkout, in the main one and in each linked one. It may repeat, and some may be gone.
pub fn all_roots(project: &super::Project) -> impl Iterator<Item = PathBuf> + use<> {
    [project.root.clone(), project.main.clone()].into_iter().chain(linked_roots(&project.root))
}
