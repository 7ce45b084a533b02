//! Puts entries back. Each is replaced whole, only while it holds what the plan saw, and never through a link.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File},
    io::{self, ErrorKind, Write},
    iter,
    path::Path,
};

use anyhow::{Error, Result, ensure};

use super::{Plan, plan::below};
use crate::{
    project::DATA_DIR,
    snapshot::{Change, Key, Kind, State, Store, split, upwards},
    system::{self, entry},
};

/// One name will do, since the store's lock is held.
pub(super) const TEMPORARY: &str = ".mewkit-undo-tmp";
const OWNER_MAY_DO_ALL: u32 = 0o700;

/// Carries out a plan, and returns the paths that failed.
pub(super) fn all(store: &Store, plan: &Plan) -> BTreeMap<Key, Error> {
    let Plan { moves, carried, .. } = plan;
    let parents: BTreeSet<&[u8]> = moves.iter().map(|change| split(&change.path).0).collect();
    for parent in parents.into_iter().filter(|parent| is_directory(store, parent)) {
        let _ = fs::remove_file(store.file(parent).join(TEMPORARY));
    }
    let mut failures = BTreeMap::new();
    let mut attempt = |path: &Key, work: &dyn Fn() -> Result<()>| {
        if !failures.contains_key(path) {
            failures.extend(work().err().map(|error| (path.clone(), error)));
        }
    };
    let removed = moves.iter().rev().filter(|change| must_go_first(change));
    let (last, first): (Vec<_>, Vec<_>) = removed.partition(|change| below(carried, &change.path).next().is_some());
    first.into_iter().for_each(|change| attempt(&change.path, &|| remove(store, change)));
    moves.iter().for_each(|change| attempt(&change.path, &|| create(store, change)));
    // One may take the place that another leaves.
    let mut renames = Vec::from_iter(carried);
    renames.sort_by_key(|(_, to)| iter::successors(Some(*to), |to| carried.get(*to)).take(carried.len()).count());
    renames.into_iter().for_each(|(from, to)| attempt(from, &|| carry(store, from, to)));
    last.into_iter().for_each(|change| attempt(&change.path, &|| remove(store, change)));
    // A directory's own mode may forbid filling it.
    moves.iter().rev().for_each(|change| attempt(&change.path, &|| set_directory_mode(store, change)));
    failures
}

/// Whether `key` and all above it are directories, and none of them a link.
pub(super) fn is_directory(store: &Store, key: &[u8]) -> bool {
    upwards(key).all(|above| store.file(above).symlink_metadata().is_ok_and(|it| it.is_dir()))
}

/// A rename replaces a file or a link with either, and nothing else.
fn must_go_first(change: &Change) -> bool {
    change.before.is_some_and(|before| change.after.is_none_or(|after| after.is_directory() != before.is_directory()))
}

fn expect(store: &Store, key: &[u8], state: Option<&State>) -> Result<()> {
    ensure!(is_directory(store, split(key).0), "its directory is gone");
    ensure!(store.holds(key, state), "it changed a moment ago");
    Ok(())
}

fn remove(store: &Store, change: &Change) -> Result<()> {
    expect(store, &change.path, change.before.as_ref())?;
    let (file, is_directory) = (store.file(&change.path), change.before.is_some_and(|before| before.is_directory()));
    Ok(with_access(&file, || if is_directory { fs::remove_dir(&file) } else { entry::remove(&file) })?)
}

fn carry(store: &Store, from: &[u8], to: &[u8]) -> Result<()> {
    ensure!(is_directory(store, split(from).0), "its directory is gone");
    expect(store, to, None)?;
    let (from, to) = (store.file(from), store.file(to));
    Ok(with_access(&from, || system::rename(&from, &to))?)
}

fn create(store: &Store, change: &Change) -> Result<()> {
    let Some(goal) = change.after else { return Ok(()) };
    let (file, now) = (store.file(&change.path), change.before.filter(|_| !must_go_first(change)));
    if goal.is_directory() {
        expect(store, &change.path, now.as_ref())?;
        if now.is_none() {
            with_access(&file, || fs::create_dir(&file))?;
        }
        return Ok(entry::set_mode(&file, goal.mode | OWNER_MAY_DO_ALL)?);
    }
    let content = store.content(&goal)?;
    expect(store, &change.path, now.as_ref())?;
    // It is written out of sight, so that a kill leaves nothing among the user's files. Only a rename shows whether
    // two places are on one file system.
    let data = Some(store.root.join(DATA_DIR)).filter(|data| !data.is_symlink());
    for hidden in data.iter().chain([&store.directory]) {
        match with_access(&file, || replace(&file, &hidden.join(TEMPORARY), &goal, &content)) {
            Err(error) if matches!(error.kind(), ErrorKind::CrossesDevices | ErrorKind::NotFound) => {}
            done => return Ok(done?),
        }
    }
    Ok(with_access(&file, || replace(&file, &file.with_file_name(TEMPORARY), &goal, &content))?)
}

fn replace(file: &Path, temporary: &Path, goal: &State, content: &[u8]) -> io::Result<()> {
    let _ = entry::remove(temporary);
    let write = || {
        if goal.kind == Kind::Link {
            return entry::create_link(&entry::path_from(content), temporary, file);
        }
        let mut new = File::create_new(temporary)?;
        entry::set_mode(temporary, 0o600)?;
        new.write_all(content)?;
        entry::set_mode(temporary, goal.mode)
    };
    write().and_then(|()| system::rename(temporary, file)).inspect_err(|_| drop(entry::remove(temporary)))
}

fn set_directory_mode(store: &Store, change: &Change) -> Result<()> {
    let Some(goal) = change.after.filter(State::is_directory) else { return Ok(()) };
    ensure!(is_directory(store, &change.path), "it changed a moment ago");
    Ok(entry::set_mode(&store.file(&change.path), goal.mode)?)
}

/// Runs `work`, if need be with the directory of `file` writable for that moment.
fn with_access(file: &Path, work: impl Fn() -> io::Result<()>) -> io::Result<()> {
    match (work(), file.parent()) {
        (Err(error), Some(directory)) if error.kind() == ErrorKind::PermissionDenied => {
            let mode = entry::mode(&directory.symlink_metadata()?);
            entry::set_mode(directory, mode | OWNER_MAY_DO_ALL).map_err(|_| error)?;
            work().and(entry::set_mode(directory, mode))
        }
        (done, _) => done,
    }
}
