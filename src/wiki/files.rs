//! Finds the page files, and tells from their metadata alone whether they may have changed.
//!
//! Links are never followed: one could lead to a file that an agent is free to write.

use std::{
    fs::{self, DirEntry, Metadata},
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, ErrorKind},
    ops::ControlFlow,
    path::Path,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use anyhow::{Context, Result};

use super::WIKIS_DIR;
use crate::{project::Project, system::native};

pub const PAGES_DIR: &str = "pages";
pub const IS_A_LINK: &str = "is a link, which the wiki does not follow; put the real thing there";

pub struct PageFile {
    /// From `tasks/wikis/`, such as `eng/pages/rate-limits.md`.
    pub path: String,
    /// Changes when the file does. `None` while the file is so new that a second write could go unseen.
    pub stamp: Option<i64>,
}

/// The pages of every wiki, in no order.
pub fn all(project: &Project) -> Result<Vec<PageFile>> {
    let mut files = Vec::new();
    for wiki in wiki_directories(project)? {
        files.append(&mut of_wiki(project, &wiki)?);
    }
    Ok(files)
}

pub fn of_wiki(project: &Project, wiki: &str) -> Result<Vec<PageFile>> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let mut files = Vec::new();
    let _ = walk(&project.root.join(WIKIS_DIR), &format!("{wiki}/{PAGES_DIR}"), &mut |path, entry| {
        if let Ok(metadata) = entry.metadata() {
            files.push(PageFile { stamp: stamp(&path, &metadata, now), path });
        }
        ControlFlow::Continue(())
    })?;
    Ok(files)
}

pub fn has_page(project: &Project, wiki: &str) -> bool {
    let found = walk(&project.root.join(WIKIS_DIR), &format!("{wiki}/{PAGES_DIR}"), &mut |_, _| ControlFlow::Break(()));
    found.is_ok_and(|flow| flow.is_break())
}

pub fn wiki_directories(project: &Project) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in entries(&project.root.join(WIKIS_DIR))? {
        let (name, entry) = entry?;
        if entry.file_type()?.is_dir() {
            names.push(name);
        }
    }
    names.sort();
    Ok(names)
}

/// One number for the state of all `files`, whatever their order.
pub fn fingerprint(files: &[PageFile]) -> Option<i64> {
    files.iter().try_fold(0, |sum: i64, file| Some(sum.wrapping_add(file.stamp?)))
}

impl PageFile {
    /// The wiki's name, and the page's path inside the wiki.
    pub fn split(path: &str) -> (&str, &str) {
        path.split_once('/').unwrap_or_default()
    }

    /// The page's path under `pages/`, without `.md`.
    pub fn name(path: &str) -> &str {
        let inside = path.splitn(3, '/').last().unwrap_or_default();
        inside.rsplit_once('.').map_or(inside, |(stem, _)| stem)
    }

    pub fn from_root(path: &str) -> String {
        format!("{WIKIS_DIR}/{path}")
    }
}

type Visit<'a> = dyn FnMut(String, &DirEntry) -> ControlFlow<()> + 'a;

fn walk(base: &Path, directory: &str, visit: &mut Visit) -> Result<ControlFlow<()>> {
    let place = base.join(directory);
    if place.is_symlink() {
        return Ok(ControlFlow::Continue(()));
    }
    for entry in entries(&place)? {
        let (name, entry) = entry?;
        let path = [directory, &name].join("/");
        let flow = if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            walk(base, &path, visit)?
        } else if name.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("md")) {
            visit(path, &entry)
        } else {
            continue;
        };
        if flow.is_break() {
            return Ok(flow);
        }
    }
    Ok(ControlFlow::Continue(()))
}

/// A directory's entries by name, without the hidden ones. A missing directory has none.
fn entries(directory: &Path) -> Result<impl Iterator<Item = io::Result<(String, DirEntry)>>> {
    let listing = match fs::read_dir(directory) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => None,
        listing => Some(listing.with_context(|| format!("cannot read {}", directory.display()))?),
    };
    let named = |entry: DirEntry| (entry.file_name().to_string_lossy().into_owned(), entry);
    let hidden = |entry: &io::Result<(String, DirEntry)>| entry.as_ref().is_ok_and(|(name, _)| name.starts_with('.'));
    Ok(listing.into_iter().flatten().map(move |entry| entry.map(named)).filter(move |entry| !hidden(entry)))
}

fn stamp(path: &str, metadata: &Metadata, now: Duration) -> Option<i64> {
    let changed = native::changed_at(metadata);
    // File times advance in ticks: whole seconds on some file systems, some milliseconds on the rest.
    let tick = if changed.subsec_nanos() == 0 { Duration::from_secs(2) } else { Duration::from_millis(20) };
    let mut hasher = DefaultHasher::new();
    (path, metadata.len(), metadata.modified().ok(), changed).hash(&mut hasher);
    (now.abs_diff(changed) > tick).then(|| hasher.finish().cast_signed())
}
