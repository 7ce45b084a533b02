//! Gemini CLI repairs a tool's path after the hook has seen it. This works out the path that it will use.

use std::{
    collections::VecDeque,
    fs,
    path::{Path, PathBuf},
};

use percent_encoding::percent_decode_str;

use crate::{git::gitignore, system::paths};

/// The host looks in 50 directories, in an order that depends on the disk, so this looks in more.
const DIRECTORIES_SEARCHED: usize = 500;

/// Without a leading `@`, a URL's scheme and its escapes.
pub fn cleaned(cwd: &Path, written: &str) -> String {
    let written = written.replace('\0', "");
    let first_part = written.split(['/', '\\']).next().unwrap_or_default();
    let mentioned = written.strip_prefix('@').filter(|rest| !rest.is_empty() && !cwd.join(first_part).exists());
    let path = mentioned.map_or(written.as_str(), |rest| rest.trim_start_matches(['/', '\\']));
    let path = path.strip_prefix("file://").unwrap_or(path);
    percent_decode_str(path).decode_utf8().map_or_else(|_| path.to_owned(), String::from)
}

/// For `replace`, a relative path that names nothing stands for the one file whose path ends that way.
pub fn completed(cwd: &Path, path: String) -> String {
    let Some(name) =
        Path::new(&path).file_name().filter(|_| Path::new(&path).is_relative() && !cwd.join(&path).exists())
    else {
        return path;
    };
    let (mut waiting, mut found) = (VecDeque::from([cwd.to_owned()]), Vec::<PathBuf>::new());
    let is_seen = |file: &Path| !file.ends_with(".git") && !gitignore::is_ignored(cwd, &paths::from_root(cwd, file));
    for _ in 0..DIRECTORIES_SEARCHED {
        let Some(directory) = waiting.pop_front() else { break };
        for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
            let file = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                waiting.extend(is_seen(&file).then_some(file));
            } else if entry.file_name() == name && paths::slashed(&file).ends_with(&path) && is_seen(&file) {
                found.push(file);
            }
        }
    }
    // With several the host fails, unless its shorter search saw only the nearest.
    found.first().map_or(path, |nearest| paths::slashed(nearest))
}
