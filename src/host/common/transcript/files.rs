//! Finding transcripts, and searching their ends.

use std::{
    cmp::Reverse,
    fs::{self, File},
    io::{Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use memchr::memmem::Finder;

use super::{Header, Transcripts, readable};
use crate::{host::common::registration::layers::UserDirectory, system::paths, text, usage::Family};

const DEEPEST: usize = 6;

/// The transcripts of the project's sessions on any host, the latest first.
pub fn sessions(root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let stored = |(_, its): (_, &'static dyn Transcripts)| its.stored().into_iter().map(move |path| (path, its));
    let mut candidates: Vec<_> = readable().flat_map(stored).filter(|(path, _)| is_transcript(path)).collect();
    candidates.sort_by_cached_key(|(path, _)| Reverse(modified(path)));

    let real_root = paths::resolve(root);
    let hashes = [root, &real_root].map(|root| text::sha256(root.to_string_lossy().as_bytes()));
    let is_ours = move |header: Header| {
        let inside = |directory: String| paths::resolve(directory.as_ref()).starts_with(&real_root);
        let here = header.directory.is_some_and(inside) || header.directory_hash.is_some_and(|h| hashes.contains(&h));
        here && header.agent.is_none()
    };
    candidates.into_iter().filter(move |(path, its)| Header::of(path, *its).is_some_and(&is_ours)).map(|(path, _)| path)
}

/// Where a host keeps this user's files.
pub fn home(directory: &UserDirectory) -> PathBuf {
    directory.find().map_or_else(|| directory.usual.into(), |(path, _)| path)
}

/// What `read` makes of the last line that holds `mark` and means something to it. Each window is a number of bytes
/// from the end, tried in turn.
pub fn last_in<T>(path: &Path, windows: &[u64], mark: &str, read: impl Fn(&[u8]) -> Option<T>) -> Option<T> {
    let size = path.metadata().ok().filter(|metadata| metadata.is_file())?.len();
    let (mut file, mark) = (File::open(path).ok()?, Finder::new(mark));
    for &window in windows {
        let mut tail = Vec::with_capacity(window.min(size) as usize);
        file.seek(SeekFrom::Start(size.saturating_sub(window))).ok()?;
        file.by_ref().take(window).read_to_end(&mut tail).ok()?;
        let found = tail.rsplit(|byte| *byte == b'\n').filter(|line| mark.find(line).is_some()).find_map(&read);
        if found.is_some() || window >= size {
            return found;
        }
    }
    None
}

/// Every transcript under `top`. The directories are `top`, which need not exist yet, then the newest.
pub fn below(top: PathBuf) -> Family {
    let mut family = Family::default();
    let mut waiting = vec![(top, 0)];
    while let Some((directory, depth)) = waiting.pop() {
        for entry in fs::read_dir(&directory).into_iter().flatten().flatten() {
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) && depth < DEEPEST {
                waiting.push((path, depth + 1));
            } else if is_transcript(&path) {
                family.files.push(path);
            }
        }
        family.directories.push(directory);
    }
    family.directories[1..].sort_by_cached_key(|directory| Reverse(modified(directory)));
    family
}

pub fn entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub fn is_transcript(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "jsonl")
}

pub fn modified(path: &Path) -> SystemTime {
    path.metadata().and_then(|metadata| metadata.modified()).unwrap_or(UNIX_EPOCH)
}
