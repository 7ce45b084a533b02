//! Whether git's ignore files cover one path. It starts no program and compiles no pattern, so a hook can ask for
//! every edit. It does not know what is tracked.

use std::{
    env,
    path::{Path, PathBuf},
};

use crate::{checkout, paths, text};

/// `path` is slash-separated, from `checkout`.
pub fn is_ignored(checkout: &Path, path: &str) -> bool {
    // A project may be one directory of its repository.
    if let Some(top) = checkout.ancestors().find(|top| top.join(".git").exists()).filter(|top| *top != checkout)
        && !is_ignored(top, &paths::from_root(top, checkout))
    {
        return is_ignored(top, &paths::from_root(top, &checkout.join(path)));
    }
    let read = |file: PathBuf| text::read(&file).ok().flatten().unwrap_or_default();
    let exclude = checkout::shared_git_dir(checkout).map(|directory| directory.join("info/exclude"));
    // Weakest first, each with the offset in `path` at which its own directory ends.
    let mut files: Vec<(usize, String)> = [users_file(), exclude].into_iter().flatten().map(|f| (0, read(f))).collect();
    let mut start = 0;
    for end in path.match_indices('/').map(|(index, _)| index).chain([path.len()]) {
        files.push((start, read(checkout.join(&path[..start]).join(".gitignore"))));
        let is_directory = || end < path.len() || checkout.join(path).is_dir();
        let rules = files.iter().flat_map(|(base, rules)| rules.lines().map(|rule| (rule, &path[*base..end])));
        if rules.rev().find_map(|(rule, path)| judge(rule, path, is_directory)) == Some(true) {
            return true;
        }
        start = end + 1;
    }
    false
}

fn users_file() -> Option<PathBuf> {
    let config = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".config")));
    Some(config?.join("git/ignore"))
}

/// Whether one rule ignores `path`, brings it back, or does not speak of it.
fn judge(rule: &str, path: &str, is_directory: impl Fn() -> bool) -> Option<bool> {
    let rule = rule.trim_end();
    if rule.is_empty() || rule.starts_with('#') {
        return None;
    }
    let (ignores, rule) = rule.strip_prefix('!').map_or((true, rule), |rest| (false, rest));
    let glob = rule.trim_end_matches('/');
    let subject = if glob.contains('/') { path } else { path.rsplit('/').next()? };
    // Braces are plain characters to git.
    let glob = glob.trim_start_matches('/').replace('{', r"\{").replace('}', r"\}");
    (fast_glob::glob_match(glob, subject) && (!rule.ends_with('/') || is_directory())).then_some(ignores)
}
