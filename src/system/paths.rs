//! Path arithmetic. Paths shown to handlers and people always use forward slashes.

use std::{
    borrow::Cow,
    io,
    path::{Component, Path, PathBuf},
};

use super::{
    native::{IGNORES_CASE, IS_WINDOWS},
    windows_path,
};

/// A path from a shell, an editor or the kernel, as this system usually writes it.
pub fn usual(path: &Path) -> Cow<'_, Path> {
    match IS_WINDOWS.then(|| path.to_str()).flatten().map(windows_path::usual_spelling) {
        Some(Cow::Owned(respelt)) => Cow::Owned(respelt.into()),
        _ => Cow::Borrowed(path),
    }
}

/// Whether a shell's word names no file but a device, such as `/dev/null` or Windows' `NUL`.
pub fn is_device(word: &str) -> bool {
    let is_in_dev = word.starts_with("/dev/") && !word.starts_with("/dev/shm/") && !word.contains("..");
    is_in_dev || (IS_WINDOWS && windows_path::is_device(word))
}

/// Text in a form that is equal for two names of one file.
pub fn folded(name: &str) -> Cow<'_, str> {
    if IGNORES_CASE { name.to_lowercase().into() } else { name.into() }
}

fn is_same_name(one: Component, other: Component) -> bool {
    let text = |name: Component| folded(&name.as_os_str().to_string_lossy()).into_owned();
    one == other || (IGNORES_CASE && text(one) == text(other))
}

/// The part of `path` that lies below `directory`. Letter case counts only where the system minds it.
pub fn within<'a>(directory: &Path, path: &'a Path) -> Option<&'a Path> {
    if !IGNORES_CASE {
        return path.strip_prefix(directory).ok();
    }
    let mut names = path.components();
    let is_next = |wanted| names.next().is_some_and(|name| is_same_name(name, wanted));
    directory.components().all(is_next).then_some(names.as_path())
}

/// `file` in `directory`'s spelling, and below that in the letter case that is stored. No link is followed.
pub fn as_stored(directory: &Path, file: PathBuf) -> PathBuf {
    let Some(given) = IGNORES_CASE.then(|| within(directory, &file)).flatten() else { return file };
    let real = resolve(&file);
    let stored = real.ancestors().nth(given.components().count()).and_then(|above| within(above, &real));
    normalize(directory, stored.filter(|stored| within(stored, given).is_some()).unwrap_or(given))
}

/// Where a path that exists really leads.
pub fn real(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().map(|real| if IS_WINDOWS { usual(&real).into_owned() } else { real })
}

/// `path` from `base`, with `.` and `..` folded away. The disk is not consulted.
pub fn normalize(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    let joined = usual(base).join(usual(path.as_ref()));
    let mut result = PathBuf::with_capacity(joined.as_os_str().len());
    for component in joined.components() {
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
    if let Ok(real) = real(path) {
        return real;
    }
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Some((existing, rest)) = split_existing(&path) else { break };
        if let Ok(real) = real(existing) {
            return normalize(&real, rest);
        }
        let (Ok(target), Some(directory)) = (existing.read_link(), existing.parent()) else { break };
        path = normalize(&normalize(directory, target), rest);
    }
    path
}

/// Where `path` really leads if it exists, spelled through the same links as `known` as far as the two go together.
pub fn resolve_beside(path: &Path, known: &Path) -> PathBuf {
    let Ok(target) = real(path) else { return path.to_owned() };
    let through = |base: &Path| Some(normalize(base, within(&real(base).ok()?, &target)?));
    known.ancestors().find_map(through).unwrap_or_else(|| path.to_owned())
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
    match within(root, path) {
        Some(inside) if inside.as_os_str().is_empty() => ".".to_owned(),
        Some(inside) => slashed(inside),
        None => slashed(path),
    }
}
