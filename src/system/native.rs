//! Small things that only some operating systems offer.

use std::{
    fs::{self, File, Metadata},
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

pub const IS_WINDOWS: bool = cfg!(windows);
/// As its usual file systems do.
pub const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));
/// Windows' error for a file that another program holds open.
pub const SHARING_VIOLATION: i32 = 32;

/// The path of a file that is open.
#[cfg(unix)]
pub fn path_of(file: impl std::os::fd::AsFd) -> io::Result<PathBuf> {
    #[cfg(target_os = "macos")]
    return Ok(super::entry::path_from(rustix::fs::getpath(file)?.as_bytes()).into_owned());
    #[cfg(not(target_os = "macos"))]
    return fs::canonicalize(format!("/dev/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&file.as_fd())));
}

/// Its one use is to rewrite a shell's output, and nothing shows that Git Bash and the host would let that happen.
#[cfg(not(unix))]
pub fn path_of<T>(_: T) -> io::Result<PathBuf> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Adds all of `content` to a file, or none of it. The caller holds the file's lock.
pub fn append(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = File::options().append(true).create(true).open(path)?;
    let length = file.metadata()?.len();
    // Windows lets a handle that appends do nothing else.
    let take_back = || File::options().write(true).open(path)?.set_len(length);
    file.write_all(content).inspect_err(|_| drop(take_back()))
}

/// Unlike the modification time, this one cannot be set back by a tool that copies or restores files.
#[cfg(unix)]
pub fn changed_at(metadata: &Metadata) -> Duration {
    use std::os::unix::fs::MetadataExt;
    Duration::new(metadata.ctime().unsigned_abs(), metadata.ctime_nsec() as u32)
}

#[cfg(not(unix))]
pub fn changed_at(metadata: &Metadata) -> Duration {
    metadata.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok()).unwrap_or_default()
}

/// In milliseconds since 1970, by the clock that dates files, which lags: no file made from now on has an earlier time.
pub fn file_clock() -> i64 {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(
        unsafe_code,
        clippy::unnecessary_cast,
        reason = "rustix's way crashes under valgrind; types vary by system"
    )]
    // SAFETY: zeros are a valid time, and the call writes only to that.
    return unsafe {
        let mut now: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_REALTIME_COARSE, &mut now);
        now.tv_sec as i64 * 1_000 + now.tv_nsec as i64 / 1_000_000
    };
    // Windows' lags by up to 16.
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    return jiff::Timestamp::now().as_millisecond() - 50;
}

/// Makes a file read-only and, where files have modes, its owner's alone.
pub fn seal(file: &Path) -> io::Result<()> {
    let mut permissions = file.metadata()?.permissions();
    permissions.set_readonly(true);
    #[cfg(unix)]
    std::os::unix::fs::PermissionsExt::set_mode(&mut permissions, 0o400);
    fs::set_permissions(file, permissions)
}

/// Linux may queue a new thread behind the one that made it, for longer than a hook call lasts. It stays free to move.
pub fn start_on_another_core(_thread: &std::thread::JoinHandle<()>) {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code)]
    // SAFETY: zeros are an empty set, each call stays within its size, and a thread with a handle has a valid id.
    unsafe {
        let (thread, size) =
            (std::os::unix::thread::JoinHandleExt::as_pthread_t(_thread), size_of::<libc::cpu_set_t>());
        let (mut all, own): (libc::cpu_set_t, _) = (std::mem::zeroed(), libc::sched_getcpu());
        if (0..libc::CPU_SETSIZE).contains(&own) && libc::sched_getaffinity(0, size, &mut all) == 0 {
            let mut others = all;
            libc::CPU_CLR(own as usize, &mut others);
            libc::pthread_setaffinity_np(thread, size, &others);
            libc::pthread_setaffinity_np(thread, size, &all);
        }
    }
}
