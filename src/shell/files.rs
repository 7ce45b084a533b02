//! Bounded looks at the disk: directory listings and globs.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use super::{MAX_DEPTH, expand};
use crate::system::paths;

/// How many directory entries one line may look at.
const MAX_ENTRIES: usize = 20_000;

pub struct Entry {
    pub name: String,
    /// False for a link to a directory.
    pub is_directory: bool,
}

#[derive(Default)]
pub struct Disk {
    seen: Cell<usize>,
    /// The links that the line itself has made so far, and their targets.
    links: RefCell<HashMap<PathBuf, PathBuf>>,
}

impl Disk {
    pub fn add_link(&self, link: PathBuf, target: PathBuf) {
        self.links.borrow_mut().insert(link, target);
    }

    /// Where `path` leads, if it goes through a link that the line made.
    pub fn follow(&self, path: PathBuf) -> PathBuf {
        let links = self.links.borrow();
        let through = |link: &Path| Some(paths::normalize(links.get(link)?, path.strip_prefix(link).ok()?));
        path.ancestors().take(MAX_DEPTH).find_map(through).unwrap_or(path)
    }

    /// Sorted by name, and empty for what is not a directory. `None` past the bound.
    pub fn list(&self, directory: &Path) -> Option<Vec<Entry>> {
        let allowed = MAX_ENTRIES.checked_sub(self.seen.get())?;
        let found = fs::read_dir(directory).into_iter().flatten().flatten().take(allowed);
        let mut entries: Vec<Entry> = found
            .map(|entry| Entry {
                name: entry.file_name().to_string_lossy().into_owned(),
                is_directory: entry.file_type().is_ok_and(|kind| kind.is_dir()),
            })
            .collect();
        self.seen.set(self.seen.get() + entries.len() + 1);
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        (entries.len() < allowed).then_some(entries)
    }

    /// The paths that a pattern matches, spelled as the shell would. `None` past the bound.
    pub fn glob(&self, pattern: &str, cwd: &Path) -> Option<Vec<String>> {
        let mut found = vec![String::new()];
        for piece in pattern.split_inclusive('/') {
            if !expand::has_wildcard(piece) {
                found.iter_mut().for_each(|path| *path += &expand::unescape(piece));
                continue;
            }
            let (name, slash) = piece.split_at(piece.trim_end_matches('/').len());
            let mut matched = Vec::new();
            while let Some(parent) = found.pop() {
                for entry in self.list(&cwd.join(paths::usual(parent.as_ref())))? {
                    if entry.name.starts_with('.') && !name.starts_with('.') {
                        continue;
                    }
                    if piece == "**/" {
                        found.extend(entry.is_directory.then(|| format!("{parent}{}/", entry.name)));
                    } else if expand::matches(name, &entry.name) {
                        matched.push(format!("{parent}{}{slash}", entry.name));
                    }
                }
                matched.extend((piece == "**/").then_some(parent));
            }
            found = matched;
        }
        found.retain(|path| cwd.join(paths::usual(path.as_ref())).symlink_metadata().is_ok());
        found.sort();
        Some(found)
    }
}
