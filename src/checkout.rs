//! Which checkout of the project a file is in: the root itself, a worktree linked to it, or none.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use crate::paths;

#[derive(Clone, Debug)]
pub struct Located {
    /// From `checkout`; whole when the file is outside the project.
    pub path: String,
    pub file: PathBuf,
    pub checkout: Option<PathBuf>,
}

pub struct Checkouts<'a> {
    root: &'a Path,
    by_directory: HashMap<PathBuf, Option<PathBuf>>,
}

impl<'a> Checkouts<'a> {
    pub fn of(root: &'a Path) -> Checkouts<'a> {
        Checkouts { root, by_directory: HashMap::new() }
    }

    /// Locates an absolute, normalised path.
    pub fn locate(&mut self, file: PathBuf) -> Located {
        let directory = file.parent().filter(|_| file != self.root).unwrap_or(&file);
        if let Some(checkout) = self.around(directory) {
            return Located { path: paths::from_root(&checkout, &file), file, checkout: Some(checkout) };
        }
        // The root and the file may be spelled through different symlinks.
        let real = paths::resolve(directory).join(file.strip_prefix(directory).unwrap_or(&file));
        match real.strip_prefix(paths::resolve(self.root)) {
            Ok(inside) => self.locate(paths::normalize(self.root, inside)),
            Err(_) => Located { path: paths::slashed(&file), file, checkout: None },
        }
    }

    /// The checkout that holds `directory`.
    pub fn around(&mut self, directory: &Path) -> Option<PathBuf> {
        const DEEPEST: usize = 256;
        let root = self.root;
        let is_checkout = |candidate: &&Path| *candidate == root || is_linked(candidate, root);
        let find = || match directory.ancestors().take(DEEPEST).find(is_checkout) {
            None if directory.starts_with(root) => Some(root.to_owned()),
            found => found.map(Path::to_owned),
        };
        self.by_directory.entry(directory.to_owned()).or_insert_with(find).clone()
    }
}

fn is_linked(candidate: &Path, root: &Path) -> bool {
    let real = |checkout| shared_git_dir(checkout)?.canonicalize().ok();
    real(candidate).is_some_and(|shared| Some(shared) == real(root))
}

/// The git directory that all worktrees of a repository share.
pub fn shared_git_dir(checkout: &Path) -> Option<PathBuf> {
    let marker = checkout.join(".git");
    if marker.metadata().ok()?.is_dir() {
        return Some(marker);
    }
    let own = checkout.join(fs::read_to_string(marker).ok()?.strip_prefix("gitdir:")?.trim());
    let shared = fs::read_to_string(own.join("commondir")).unwrap_or_default();
    Some(own.join(shared.trim()))
}
