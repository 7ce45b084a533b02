//! What a checkout holds, and who changed it: a cached listing, one `lstat` a file, and our own copy of the bytes.
//!
//! `scan` finds what differs from the `listing`, `copy` saves the new contents, and `steps` gives each change to the
//! call that made it. `history` reads that back. Nothing is borrowed from git, and nothing in `.git` is written.

mod birth;
mod brought;
mod command;
mod copy;
mod history;
mod ignores;
mod listing;
mod prune;
mod scan;
mod secrets;
mod steps;
mod store;
mod touched;
pub mod undo;
mod views;

use std::{
    fs::Metadata,
    path::{Component, Path, PathBuf},
};

use anyhow::Result;
#[cfg(any(test, fuzzing))]
pub use listing::recode_listing;
pub use {
    birth::Birth,
    command::{at_risk, only_reads},
    copy::first_copy,
    history::{Step, Turn, net},
    ignores::is_kept,
    steps::{Call, Cause, GAP, Plan},
    store::{Store, hash},
    views::Viewer,
};

use crate::{project::Project, scrub::known::FileKind, system::entry};

/// A path from the checkout, as bytes, with `/` between its names. The checkout itself is empty.
pub type Key = Vec<u8>;
pub type Hash = [u8; 32];
/// Says of each file whether it holds secrets. That is policy, so it comes from above: a command passes
/// `pipeline::observe::secrets`, and a binding `World::snapshots`.
pub type Secrets = fn(&Project, &[PathBuf]) -> Result<Vec<FileKind>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    /// Its content is its target.
    Link,
    Directory,
}

/// Why the store has no copy of something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Why {
    /// The first copy had not reached it.
    NotYet,
    TooLarge,
    TooMany,
    Secret,
    Unreadable,
    StoreFull,
    /// A `.git` or its like.
    History,
}

/// What stood at a path. Two are equal when they are the same on disk, whatever their births or why they are unsaved.
#[derive(Clone, Copy, Debug)]
pub struct State {
    pub kind: Kind,
    pub mode: u32,
    pub size: u64,
    /// SHA-256 of the content. If that is unsaved, a stamp of the file; zero for a directory.
    pub hash: Hash,
    /// For a directory: some of what it holds was never listed.
    pub unsaved: Option<Why>,
    pub birth: Option<Birth>,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub step: i64,
    pub path: Key,
    /// `None` only where a scan saw that nothing was there.
    pub before: Option<State>,
    pub after: Option<State>,
    /// It may be somebody else's work.
    pub shared: bool,
    /// Not a directory, not ignored, and not brought by git.
    pub is_edit: bool,
}

impl Change {
    fn reversed(self) -> Change {
        Change { before: self.after, after: self.before, ..self }
    }
}

impl Why {
    pub fn name(self) -> &'static str {
        match self {
            Why::NotYet => "not copied yet",
            Why::TooLarge => "too large",
            Why::TooMany => "too many",
            Why::Secret => "secret",
            Why::Unreadable => "unreadable",
            Why::StoreFull => "store full",
            Why::History => "history",
        }
    }
}

impl State {
    const DIRECTORY: State =
        State { kind: Kind::Directory, mode: 0o755, size: 0, hash: [0; 32], unsaved: None, birth: None };

    /// Before its content is read. `None` for what is no file, link or directory.
    fn unread(metadata: &Metadata) -> Option<State> {
        let (mode, mut hash, birth) = (entry::mode(metadata), Hash::default(), Birth::of(metadata));
        let kind = match metadata.file_type() {
            kind if kind.is_dir() => {
                return Some(State { kind: Kind::Directory, mode, size: 0, hash, unsaved: None, birth });
            }
            kind if kind.is_symlink() => Kind::Link,
            kind if kind.is_file() => Kind::File,
            _ => return None,
        };
        hash[..8].copy_from_slice(&entry::stamp(metadata).to_le_bytes());
        Some(State { kind, mode, size: metadata.len(), hash, unsaved: Some(Why::NotYet), birth })
    }

    pub fn is_directory(&self) -> bool {
        self.kind == Kind::Directory
    }
}

impl PartialEq for State {
    fn eq(&self, other: &State) -> bool {
        (self.kind, self.mode, self.hash) == (other.kind, other.mode, other.hash)
    }
}

/// The key of a relative path.
pub fn key_of(path: &Path) -> Key {
    let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
    names.map(|name| entry::name_bytes(name.as_os_str())).collect::<Vec<_>>().join(&b'/')
}

/// A key as text, for people and scripts.
pub fn show(key: &[u8]) -> String {
    String::from_utf8_lossy(key).into_owned()
}

fn join(directory: &[u8], name: &[u8]) -> Key {
    if directory.is_empty() { name.to_vec() } else { [directory, b"/", name].concat() }
}

/// The directory and the name.
fn split(key: &[u8]) -> (&[u8], &[u8]) {
    memchr::memrchr(b'/', key).map_or((&[], key), |slash| (&key[..slash], &key[slash + 1..]))
}

/// `key` and each directory above it, ending with the checkout.
fn upwards(key: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::successors(Some(key), |key| (!key.is_empty()).then(|| split(key).0))
}

/// In milliseconds since 1970, as every time in the store.
fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
