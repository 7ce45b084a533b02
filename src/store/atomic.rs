//! Replaces a file in one step: readers see the old content or the new, never a part.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use anyhow::{Context, Result};

use crate::paths;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// Survives a killed process.
    Process,
    /// Also survives a power cut, for about 0.6 ms more.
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
    temp.persist(target)?;
    if durability == Durability::Disk && cfg!(unix) {
        File::open(directory)?.sync_all()?;
    }
    Ok(())
}
