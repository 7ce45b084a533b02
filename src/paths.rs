//! Path arithmetic. Paths shown to handlers and people always use forward slashes.

use std::path::{Component, Path, PathBuf};

/// `path` from `base`, with `.` and `..` folded away. The disk is not consulted.
pub fn normalize(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    let mut result = PathBuf::new();
    for component in base.join(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(result.pop()),
            other => result.push(other),
        }
    }
    result
}

/// Where an absolute path really leads, also when its last parts do not exist yet or a link dangles.
pub fn resolve(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 16;
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Some((existing, rest)) = split_existing(&path) else { break };
        if let Ok(real) = existing.canonicalize() {
            return normalize(&real, rest);
        }
        let (Ok(target), Some(directory)) = (existing.read_link(), existing.parent()) else { break };
        path = normalize(&normalize(directory, target), rest);
    }
    path
}

fn split_existing(path: &Path) -> Option<(&Path, &Path)> {
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    Some((existing, path.strip_prefix(existing).ok()?))
}

pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// `path` from `root` when it is inside it, else whole.
pub fn from_root(root: &Path, path: &Path) -> String {
    match path.strip_prefix(root) {
        Ok(inside) if inside.as_os_str().is_empty() => ".".to_owned(),
        Ok(inside) => slashed(inside),
        Err(_) => slashed(path),
    }
}
