//! An exclusive lock on a sidecar file. The system holds it, so it dies with its owner.

use std::{
    fs::{File, OpenOptions},
    io,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError, mpsc},
    thread,
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result, bail};
use fs4::{FileExt, TryLockError};

use super::atomic::{self, Durability, TempName};

const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// So many such waits in all, while the lock passes from one waiter to the next. It is less than a guard's deadline.
const MOST_WAITS: usize = 3;

/// Locks that this process has waited for in vain. A wait for each handler would outlast the host's patience.
static STUCK: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Released when dropped.
#[derive(Debug)]
pub struct Lock {
    _file: File,
}

impl Lock {
    /// Opens, and if need be creates, the file to lock.
    pub fn open(path: &Path) -> io::Result<File> {
        OpenOptions::new().write(true).create(true).truncate(false).open(path)
    }

    /// Locks `file`, which was opened at `path`.
    pub fn acquire(file: File, path: &Path) -> Result<Lock> {
        let cannot_lock = || format!("cannot lock {}", path.display());
        match FileExt::try_lock(&file) {
            Ok(()) => return Ok(Lock { _file: file }),
            Err(TryLockError::WouldBlock) => {}
            Err(TryLockError::Error(error)) => return Err(error).with_context(cannot_lock),
        }
        let stuck = || STUCK.lock().unwrap_or_else(PoisonError::into_inner);
        if !stuck().iter().any(|known| known == path) {
            // The system's own queue is fairer than polling, but has no deadline: wait in it on another thread.
            let (sender, receiver) = mpsc::channel();
            let wait = move || sender.send(FileExt::lock(&file).map(|()| file));
            thread::Builder::new().spawn(wait).with_context(cannot_lock)?;
            let last_passed_on = || path.metadata().and_then(|metadata| metadata.modified()).ok();
            for _ in 0..MOST_WAITS {
                let before = last_passed_on();
                if let Ok(locked) = receiver.recv_timeout(LONGEST_WAIT) {
                    let file = locked.with_context(cannot_lock)?;
                    let _ = file.set_modified(SystemTime::now());
                    return Ok(Lock { _file: file });
                } else if last_passed_on() == before {
                    break;
                }
            }
            stuck().push(path.to_owned());
        }
        bail!("another process has held the lock {} for over {} s; try again", path.display(), LONGEST_WAIT.as_secs())
    }

    /// Replaces a file that this lock covers. It also clears the temp file of a writer that was killed.
    pub fn write(&self, path: &Path, content: impl AsRef<[u8]>, durability: Durability) -> Result<()> {
        atomic::replace(path, content.as_ref(), durability, TempName::Fixed)
    }
}
