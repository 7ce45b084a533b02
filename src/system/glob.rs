//! Lists of globs over slash-separated paths.

use anyhow::{Result, anyhow};

use super::paths;

/// True when `path` matches one of `globs` and none that starts with `!`. Exclusions alone match all the rest.
/// Letter case counts only where the system minds it.
pub fn matches(globs: &[impl AsRef<str>], path: &str) -> bool {
    let (mut any_included, mut included) = (false, false);
    for glob in globs.iter().map(AsRef::as_ref) {
        match glob.strip_prefix('!') {
            Some(excluded) if matches_one(excluded, path) => return false,
            Some(_) => {}
            None => (any_included, included) = (true, included || matches_one(glob, path)),
        }
    }
    included || (!any_included && !globs.is_empty())
}

fn matches_one(glob: &str, path: &str) -> bool {
    let (glob, path) = (paths::folded(glob), &*paths::folded(path));
    let glob = glob.trim_start_matches("./");
    // People anchor a glob as in .gitignore.
    let glob = if path.starts_with('/') { glob } else { glob.trim_start_matches('/') };
    if glob.ends_with('/') {
        fast_glob::glob_match(format!("{glob}**"), path)
    } else {
        fast_glob::glob_match(glob, path)
    }
}

pub fn validate(glob: &str) -> Result<()> {
    fast_glob::validate(glob).map_err(|error| anyhow!("bad glob `{glob}`: {error}"))
}
