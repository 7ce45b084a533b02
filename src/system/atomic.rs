//! Replaces a file in one step: readers see the old content or the new, never a part.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
    thread,
    time::Duration,
};

use anyhow::{Context, Result};

use super::{
    entry,
    native::{IS_WINDOWS, SHARING_VIOLATION},
    paths,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// Survives a killed process.
    Process,
    /// Also survives a power cut, for the price of waiting for the disk.
    Disk,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TempName {
    Unique,
    /// Only for the holder of the file's lock.
    Fixed,
}

/// Writes `path` and any directory above it. A symlink stays a symlink, and the file keeps its mode.
pub fn write_atomic(path: &Path, content: impl AsRef<[u8]>, durability: Durability) -> Result<()> {
    replace(path, content.as_ref(), durability, TempName::Unique)
}

/// Renames as Unix does. Windows refuses to replace a read-only file, or one that a scanner or an editor has open.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    const PAUSES_IN_MS: [u64; 10] = [1, 2, 4, 8, 15, 30, 60, 120, 250, 500];
    let is_refused = |result: &io::Result<()>| {
        let error = result.as_ref().err().filter(|_| IS_WINDOWS);
        error.is_some_and(|it| {
            it.kind() == io::ErrorKind::PermissionDenied || it.raw_os_error() == Some(SHARING_VIOLATION)
        })
    };
    let mut result = fs::rename(from, to);
    if !is_refused(&result) {
        return result;
    }
    let is_read_only = to.symlink_metadata().is_ok_and(|it| it.is_file() && it.permissions().readonly());
    if is_read_only {
        entry::set_mode(to, 0o666)?;
    }
    for pause in PAUSES_IN_MS {
        thread::sleep(Duration::from_millis(pause));
        result = fs::rename(from, to);
        if !is_refused(&result) {
            break;
        }
    }
    if is_read_only && result.is_err() {
        entry::set_mode(to, 0o444)?;
    }
    result
}

pub(super) fn replace(path: &Path, content: &[u8], durability: Durability, name: TempName) -> Result<()> {
    let target = if path.is_symlink() { paths::resolve(path) } else { path.to_owned() };
    write_and_rename(&target, content, durability, name).with_context(|| format!("cannot write {}", path.display()))
}

fn write_and_rename(target: &Path, content: &[u8], durability: Durability, name: TempName) -> io::Result<()> {
    const SUFFIX: &str = ".mewkit-tmp";
    let (Some(directory), Some(file_name)) = (target.parent(), target.file_name()) else {
        return Err(io::ErrorKind::IsADirectory.into());
    };
    if !directory.is_dir() {
        fs::create_dir_all(directory)?;
    }
    let prefix = format!(".{}", crate::text::prefix(&file_name.to_string_lossy(), 200));
    let mut builder = tempfile::Builder::new();
    builder.prefix(&prefix).suffix(SUFFIX);
    if name == TempName::Fixed {
        builder.rand_bytes(0);
        let _ = fs::remove_file(directory.join(format!("{prefix}{SUFFIX}")));
    }
    let mut temp = builder.make_in(directory, |path| File::create_new(path))?;
    if let Ok(existing) = target.metadata() {
        temp.as_file().set_permissions(existing.permissions())?;
    }
    temp.as_file_mut().write_all(content)?;
    if durability == Durability::Disk {
        temp.as_file().sync_all()?;
    }
    let mut temp = temp.into_temp_path();
    rename(&temp, target)?;
    temp.disable_cleanup(true);
    if durability == Durability::Disk && cfg!(unix) {
        File::open(directory)?.sync_all()?;
    }
    Ok(())
}

#[test]
fn a_file_that_is_open_or_read_only_is_replaced() {
    let scratch = tempfile::tempdir().unwrap();
    let file = scratch.path().join("a");
    fs::write(&file, "old").unwrap();
    entry::set_mode(&file, 0o444).unwrap();
    // Some file systems only let go when the reader does.
    let reader = File::open(&file).unwrap();
    thread::scope(|scope| {
        scope.spawn(move || {
            thread::sleep(Duration::from_millis(20));
            drop(reader);
        });
        write_atomic(&file, "new", Durability::Disk).unwrap();
    });
    assert_eq!(fs::read_to_string(&file).unwrap(), "new");
    assert!(file.metadata().unwrap().permissions().readonly());
    assert_eq!(scratch.path().read_dir().unwrap().count(), 1);
}
