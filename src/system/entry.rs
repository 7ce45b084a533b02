//! Directory entries as the system holds them: names as bytes, modes, and stamps that tell of a change.

use std::{
    borrow::Cow,
    env,
    ffi::OsStr,
    fs::{DirBuilder, Metadata},
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use super::native;

pub fn name_bytes(name: &OsStr) -> &[u8] {
    name.as_encoded_bytes()
}

/// The reverse of `name_bytes`.
pub fn path_from(bytes: &[u8]) -> Cow<'_, Path> {
    #[cfg(unix)]
    return Cow::Borrowed(Path::new(<OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes)));
    #[cfg(not(unix))]
    return Cow::Owned(PathBuf::from(&*String::from_utf8_lossy(bytes)));
}

/// The permission bits. Without modes, they only say whether it is read-only.
pub fn mode(metadata: &Metadata) -> u32 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(metadata) & 0o7777;
    #[cfg(not(unix))]
    return if metadata.permissions().readonly() { 0o444 } else { 0o666 };
}

/// The reverse of `mode`. It follows a link.
pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let mut permissions = path.metadata()?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    #[cfg(unix)]
    std::os::unix::fs::PermissionsExt::set_mode(&mut permissions, mode);
    std::fs::set_permissions(path, permissions)
}

/// Makes a link at `path`, to be renamed to `home`. Windows must know whether it will lead to a directory from there.
pub fn create_link(target: &Path, path: &Path, _home: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, path);
    #[cfg(windows)]
    return match _home.with_file_name(target).is_dir() {
        true => std::os::windows::fs::symlink_dir(target, path),
        false => std::os::windows::fs::symlink_file(target, path),
    };
}

/// Removes a file or a link. To Windows, a link to a directory is a directory.
pub fn remove(path: &Path) -> io::Result<()> {
    #[cfg(windows)]
    if std::os::windows::fs::FileTypeExt::is_symlink_dir(&path.symlink_metadata()?.file_type()) {
        return std::fs::remove_dir(path);
    }
    std::fs::remove_file(path)
}

/// Windows tells a file's number only to one who opens it.
pub fn inode(_metadata: &Metadata) -> Option<u64> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::MetadataExt::ino(_metadata));
    #[cfg(not(unix))]
    return None;
}

/// How many names a file has. Without opening it, Windows tells of only one.
pub fn links(_metadata: &Metadata) -> u64 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::nlink(_metadata);
    #[cfg(not(unix))]
    return 1;
}

/// A number that differs once the entry has been written, replaced or given another mode. It is never 0.
pub fn stamp(metadata: &Metadata) -> u64 {
    #[cfg(unix)]
    let (inode, modified) = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), mix(metadata.mtime() as u64, metadata.mtime_nsec() as u64))
    };
    // A file's number is not to be had without opening it. The time of its making also tells one from another.
    #[cfg(windows)]
    let (inode, modified) = (std::os::windows::fs::MetadataExt::creation_time(metadata), 0);
    stamp_of(native::changed_at(metadata), [inode, modified, metadata.len(), mode(metadata).into()])
}

fn stamp_of(changed: Duration, facts: [u64; 4]) -> u64 {
    facts.into_iter().fold(changed.as_nanos() as u64, mix) | 1
}

/// For looking at many of a directory's entries, which is twice as fast if the path to it is followed only once.
pub struct OpenDirectory(#[cfg(unix)] std::os::fd::OwnedFd, #[cfg(not(unix))] PathBuf);

#[cfg(unix)]
impl OpenDirectory {
    pub fn at(path: &Path) -> io::Result<OpenDirectory> {
        OpenDirectory::open(rustix::fs::CWD, path)
    }

    pub fn below(&self, path: &Path) -> io::Result<OpenDirectory> {
        OpenDirectory::open(&self.0, if path.as_os_str().is_empty() { Path::new(".") } else { path })
    }

    fn open(from: impl std::os::fd::AsFd, path: &Path) -> io::Result<OpenDirectory> {
        use rustix::fs::{Mode, OFlags};
        Ok(OpenDirectory(rustix::fs::openat(from, path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?))
    }

    /// As `stamp` and `mode`. A link is not followed.
    #[allow(clippy::unnecessary_cast, reason = "the fields' types vary by system")]
    pub fn stamp_and_mode(&self, name: &Path) -> Option<(u64, u32)> {
        let found = rustix::fs::statat(&self.0, name, rustix::fs::AtFlags::SYMLINK_NOFOLLOW).ok()?;
        let changed = Duration::new((found.st_ctime as i64).unsigned_abs(), found.st_ctime_nsec as u32);
        let (modified, mode) = (mix(found.st_mtime as u64, found.st_mtime_nsec as u64), found.st_mode as u32 & 0o7777);
        Some((stamp_of(changed, [found.st_ino as u64, modified, found.st_size as u64, mode.into()]), mode))
    }
}

#[cfg(not(unix))]
impl OpenDirectory {
    pub fn at(path: &Path) -> io::Result<OpenDirectory> {
        Ok(OpenDirectory(path.to_owned()))
    }

    pub fn below(&self, path: &Path) -> io::Result<OpenDirectory> {
        OpenDirectory::at(&self.0.join(path))
    }

    pub fn stamp_and_mode(&self, name: &Path) -> Option<(u64, u32)> {
        self.0.join(name).symlink_metadata().ok().map(|found| (stamp(&found), mode(&found)))
    }
}

/// Folds one more number into a stamp. Stamps are stored, so this must never change.
pub fn mix(stamp: u64, more: u64) -> u64 {
    let spread = |number: u64| (number ^ (number >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    spread(spread(stamp).wrapping_add(more))
}

/// Where this user's programs keep data that is neither settings nor a cache.
pub fn state_home() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let on_windows = || variable("LOCALAPPDATA").filter(|_| cfg!(windows));
    let in_home = || Some(env::home_dir().filter(|home| home.is_absolute())?.join(".local/state"));
    variable("XDG_STATE_HOME").or_else(on_windows).or_else(in_home)
}

/// Creates a directory and those above it, for their owner alone.
pub fn create_private_directory(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_open_directory_gives_the_stamps_that_paths_do() {
        let scratch = tempfile::tempdir().unwrap();
        let inner = scratch.path().join("a b");
        std::fs::create_dir_all(inner.join("directory")).unwrap();
        std::fs::write(inner.join("file"), "text").unwrap();
        set_mode(&inner.join("file"), 0o751).unwrap();
        #[cfg(unix)]
        create_link(Path::new("file"), &inner.join("link"), &inner).unwrap();
        let open =
            OpenDirectory::at(scratch.path()).unwrap().below("".as_ref()).unwrap().below("a b".as_ref()).unwrap();
        for name in ["directory", "file", "link", "absent"] {
            let by_path = inner.join(name).symlink_metadata().ok().map(|found| (stamp(&found), mode(&found)));
            assert_eq!(open.stamp_and_mode(name.as_ref()), by_path, "{name}");
        }
    }
}
