//! Which checkout of the project a file is in: the root itself, a worktree linked to it, or none.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use crate::system::{git_dir, paths};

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
            let file = paths::as_stored(&checkout, file);
            let path = paths::from_root(&checkout, &file);
            // A symlink to a checkout is that checkout, and not one more.
            let checkout = if checkout == self.root { checkout } else { paths::resolve_beside(&checkout, self.root) };
            return Located { path, file, checkout: Some(checkout) };
        }
        // The root and the file may be spelled through different symlinks.
        let real = paths::resolve(directory).join(file.strip_prefix(directory).unwrap_or(&file));
        match paths::within(&paths::resolve(self.root), &real) {
            Some(inside) => self.locate(paths::normalize(self.root, inside)),
            None => Located { path: paths::slashed(&file), file, checkout: None },
        }
    }

    /// The checkout that holds `directory`.
    pub fn around(&mut self, directory: &Path) -> Option<PathBuf> {
        const DEEPEST: usize = 256;
        let root = self.root;
        let is_root = |candidate: &Path| paths::within(root, candidate).is_some_and(|rest| rest == "");
        let is_checkout = |candidate: &&Path| is_root(candidate) || is_linked(candidate, root);
        let find = || match directory.ancestors().take(DEEPEST).find(is_checkout) {
            Some(found) if is_root(found) => Some(root.to_owned()),
            None if directory.starts_with(root) => Some(root.to_owned()),
            found => found.map(Path::to_owned),
        };
        self.by_directory.entry(directory.to_owned()).or_insert_with(find).clone()
    }
}

fn is_linked(candidate: &Path, root: &Path) -> bool {
    let real = |checkout| git_dir::shared(checkout)?.canonicalize().ok();
    real(candidate).is_some_and(|shared| Some(shared) == real(root))
}
