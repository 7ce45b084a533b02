//! What a scan leaves out: what git ignores and does not track, and what a tool can make again.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use super::{Key, Store, key_of, show};
use crate::{
    git::{self, gitignore::Rules},
    project::{DATA_DIR, VERSION_CONTROL},
    system::{entry, git_dir, paths},
};

const CACHES: [&str; 3] = ["node_modules", ".venv", "__pycache__"];
const CACHE_MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// What git has been asked so far.
#[derive(Default)]
pub(super) struct Ignores {
    /// By the repository's top.
    tracked: HashMap<PathBuf, BTreeSet<Key>>,
}

/// The rules that hold in one directory.
pub(super) struct Judge {
    top: PathBuf,
    /// From `top`: empty, or ending in a slash.
    directory: Key,
    rules: Rules,
    /// The directory itself is ignored, and was entered only for what is tracked in it.
    is_covered: bool,
}

impl Judge {
    pub fn of(root: &Path, directory: &Path) -> Judge {
        let top = git::top(directory).unwrap_or(root);
        let judge = Judge::from_top(top, directory);
        // A repository that ignores the whole project, as one of dotfiles may, has no say about the files in it.
        let stands_apart = judge.is_covered && !top.starts_with(root) && Judge::from_top(top, root).is_covered;
        if stands_apart { Judge::from_top(root, directory) } else { judge }
    }

    fn from_top(top: &Path, directory: &Path) -> Judge {
        let (mut rules, mut path, mut is_covered) = (Rules::outer(top), Key::new(), false);
        rules.enter(top, "");
        for name in directory.strip_prefix(top).unwrap_or(directory) {
            path.extend(key_of(name.as_ref()));
            is_covered |= rules.exclude(&show(&path), || true) || is_cache(&top.join(show(&path)));
            path.push(b'/');
            rules.enter(top, &show(&path));
        }
        Judge { top: top.to_owned(), directory: path, rules, is_covered }
    }

    /// A number that differs when the rules do.
    pub fn stamp(&self) -> u64 {
        self.rules.stamp()
    }

    /// Whether it is left out, unless it is tracked.
    pub fn covers(&self, name: &[u8], file: &Path, is_directory: bool) -> bool {
        let is_worktree = || git_dir::own(file).is_some_and(|own| own.join("commondir").exists());
        self.is_covered
            || (name != b".gitignore" && self.rules.exclude(&show(&[&self.directory, name].concat()), || is_directory))
            || (is_directory && (is_cache(file) || is_worktree()))
    }
}

impl Ignores {
    /// A directory is tracked when anything in it is.
    pub fn is_tracked(&mut self, judge: &Judge, name: &[u8]) -> bool {
        let (top, path) = (&judge.top, [&judge.directory, name].concat());
        let tracked = self.tracked.entry(top.to_owned()).or_insert_with(|| {
            let listed = git_dir::is_top(top).then(|| git::read(top, &["ls-files", "-z"], None).ok());
            listed.flatten().unwrap_or_default().split(|byte| *byte == 0).map(<[u8]>::to_vec).collect()
        });
        let inside = [&path[..], b"/"].concat();
        tracked.contains(&path) || tracked.range(inside.clone()..).next().is_some_and(|next| next.starts_with(&inside))
    }
}

impl Store {
    /// Which files git tracks against its rules shows only in its index. When they change, all is judged anew.
    pub(super) fn follow_index(&mut self) {
        let Some(index) = self.in_git_dir("index").and_then(|index| index.metadata().ok()) else { return };
        if self.facts.index == entry::stamp(&index) {
            return;
        }
        let caches = CACHES.into_iter().flat_map(|name| ["-x", name]);
        let query = Vec::from_iter(["ls-files", "-zci", "--exclude-standard"].into_iter().chain(caches));
        if let Ok(names) = git::read(&self.root, &query, None) {
            self.facts.index = entry::stamp(&index);
            self.facts.exceptions = names.into_iter().map(u64::from).fold(0, entry::mix);
        }
    }
}

pub(super) fn is_cache(directory: &Path) -> bool {
    CACHES.iter().any(|name| directory.ends_with(name)) || CACHE_MARKS.iter().any(|mark| directory.join(mark).exists())
}

pub(super) fn is_history(name: &[u8]) -> bool {
    VERSION_CONTROL.iter().any(|known| name.eq_ignore_ascii_case(known.as_bytes()))
}

/// What is never saved, even when a command names it. `store` is any store's directory.
pub(super) fn is_off_limits(name: &[u8], file: &Path, store: &Path) -> bool {
    let is_stores = || name == b"snapshots" && store.parent().is_some_and(|stores| paths::resolve(stores) == file);
    !is_kept(name) || name.ends_with(b".mewkit-tmp") || is_stores()
}

/// Whether a path lies outside all that is off limits.
pub fn is_kept(key: &[u8]) -> bool {
    !key.split(|byte| *byte == b'/').any(|name| is_history(name) || name == DATA_DIR.as_bytes())
}
