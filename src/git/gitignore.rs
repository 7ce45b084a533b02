//! Whether git ignores one path. A hook asks at every edit, so git is started only for a path that a rule covers.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use super::{
    config::{self, Config},
    pattern,
};
use crate::{
    system::{entry, git_dir, paths},
    text,
};

/// `path` is slash-separated, from `checkout`. With a slash at its end, it stands for all that a directory holds.
pub fn is_ignored(checkout: &Path, path: &str) -> bool {
    let file = paths::normalize(checkout, path);
    let ending = if path.ends_with('/') { "/" } else { "" };
    let from = |top: &Path| paths::from_root(top, &file) + ending;
    let covered_from = |top: &Path| top != file && is_covered(top, &from(top));
    let mut tops = file.ancestors().skip(usize::from(file != checkout));
    let Some(top) = tops.find(|top| git_dir::is_top(top)) else { return covered_from(checkout) };
    // A repository that ignores the whole project, as one of dotfiles may, has no say about the files in it.
    let stands_apart =
        || top != checkout && checkout.starts_with(top) && is_covered(top, &paths::from_root(top, checkout));
    covered_from(top) && (!stands_apart() || covered_from(checkout)) && !is_tracked(top, &from(top))
}

/// A directory is tracked when anything in it is.
fn is_tracked(top: &Path, path: &str) -> bool {
    super::read(top, &["--literal-pathspecs", "ls-files", "--", path], None).is_ok_and(|listed| !listed.is_empty())
}

/// Whether the rules of the repository at `top` exclude `path` or a directory above it.
fn is_covered(top: &Path, path: &str) -> bool {
    let (mut rules, mut start) = (Rules::outer(top), 0);
    path.match_indices('/').map(|(index, _)| index).chain([path.len()]).any(|end| {
        rules.enter(top, &path[..std::mem::replace(&mut start, end + 1)]);
        let is_directory = || end < path.len() || top.join(path).symlink_metadata().is_ok_and(|it| it.is_dir());
        rules.exclude(&path[..end], is_directory)
    })
}

/// The ignore files that hold in one directory of a repository.
#[derive(Clone)]
pub struct Rules {
    ignores_case: bool,
    /// Weakest first, each with the length of its own directory's path.
    files: Vec<(usize, String)>,
}

impl Rules {
    /// The user's and the repository's own, which no commit holds. A process reads them once.
    pub fn outer(top: &Path) -> Rules {
        static READ: Mutex<BTreeMap<PathBuf, Rules>> = Mutex::new(BTreeMap::new());
        let mut read = READ.lock().unwrap_or_else(PoisonError::into_inner);
        read.entry(top.to_owned()).or_insert_with(|| Rules::read_outer(top)).clone()
    }

    fn read_outer(top: &Path) -> Rules {
        let git_dir = git_dir::shared(top);
        let config = Config::load(top, git_dir.as_deref());
        let mut rules = Rules { ignores_case: config.is_on("core.ignorecase"), files: Vec::new() };
        let users = config.path("core.excludesfile").or_else(|| config::users_file("ignore"));
        let outer = [users, git_dir.map(|directory| directory.join("info/exclude"))];
        outer.into_iter().flatten().for_each(|file| rules.add(0, file));
        rules
    }

    /// Adds those of the next directory down, which is from `top`: empty, or ending in a slash.
    pub fn enter(&mut self, top: &Path, directory: &str) {
        self.add(directory.len(), top.join(directory).join(".gitignore"));
    }

    /// Whether they exclude `path`, which is from the top and lies in the directory that was entered last.
    pub fn exclude(&self, path: &str, is_directory: impl Fn() -> bool) -> bool {
        let path = self.fold(path);
        let rules = self.files.iter().flat_map(|(base, rules)| rules.lines().map(|rule| (rule, &path[*base..])));
        rules.rev().find_map(|(rule, path)| judge(rule, path, &is_directory)) == Some(true)
    }

    /// A number that differs when the rules do.
    pub fn stamp(&self) -> u64 {
        self.files.iter().flat_map(|(_, rules)| rules.bytes()).map(u64::from).fold(1, entry::mix)
    }

    fn add(&mut self, base: usize, file: PathBuf) {
        self.files.push((base, self.fold(&text::read(&file).ok().flatten().unwrap_or_default())));
    }

    fn fold(&self, text: &str) -> String {
        if self.ignores_case { text.to_ascii_lowercase() } else { text.to_owned() }
    }
}

/// Whether one rule ignores `path`, brings it back, or does not speak of it.
fn judge(line: &str, path: &str, is_directory: impl Fn() -> bool) -> Option<bool> {
    let trimmed = line.trim_end_matches(' ');
    // A backslash keeps the space after it.
    let escapes = trimmed.len() - trimmed.trim_end_matches('\\').len();
    let rule = line.get(..trimmed.len() + escapes % 2)?;
    let (ignores, rule) = rule.strip_prefix('!').map_or((true, rule), |rest| (false, rest));
    let glob = rule.strip_suffix('/').unwrap_or(rule);
    let matches = match glob {
        _ if glob.is_empty() || line.starts_with('#') => false,
        _ if glob.contains('/') => pattern::matches(glob.strip_prefix('/').unwrap_or(glob), path),
        _ => pattern::matches_name(glob, path.rsplit('/').next()?),
    };
    (matches && (glob == rule || is_directory())).then_some(ignores)
}
