//! Starts work that outlives the hook call.

use std::{
    fs::File,
    io,
    path::Path,
    process::{Command, Stdio},
};

pub use os::release;

/// Starts `command`, unless one that was started with the same `lock` file still runs. Returns whether it did.
///
/// The child has none of the host's pipes and is in no group that the host will end. It holds the lock from its first
/// instant to its last, as its standard input.
pub fn once(mut command: Command, lock: &Path) -> io::Result<bool> {
    let Some(file) = os::claim(File::options().read(true).append(true).create(true), lock)? else { return Ok(false) };
    os::spawn(command.stdin(file).stdout(Stdio::null()).stderr(Stdio::null())).map(|()| true)
}

#[cfg(unix)]
mod os {
    use std::{
        fs::{File, OpenOptions},
        io,
        os::{fd::AsFd, unix::process::CommandExt},
        path::Path,
        process::Command,
    };

    use fs4::FileExt;

    pub fn claim(options: &mut OpenOptions, lock: &Path) -> io::Result<Option<File>> {
        Ok(Some(options.open(lock)?).filter(|file| FileExt::try_lock(file).is_ok()))
    }

    pub fn spawn(command: &mut Command) -> io::Result<()> {
        command.process_group(0).spawn().map(drop)
    }

    /// For the child: gives up the lock before it ends.
    pub fn release() -> io::Result<()> {
        FileExt::unlock(&File::from(io::stdin().as_fd().try_clone_to_owned()?))
    }
}

/// A lock here ends with the process that took it. What a child does inherit is the sole right to write a file.
#[cfg(windows)]
#[allow(unsafe_code)]
mod os {
    use std::{
        fs::{File, OpenOptions},
        io,
        os::windows::{
            fs::OpenOptionsExt,
            io::{AsRawHandle, FromRawHandle, OwnedHandle},
            process::CommandExt,
        },
        path::Path,
        process::Command,
    };

    use crate::system::native::SHARING_VIOLATION;

    const OTHERS_MAY_READ_AND_DELETE: u32 = 0x1 | 0x4;
    /// With no console at all, each program that the child starts would open a window.
    const HIDDEN_IN_A_NEW_GROUP: u32 = 0x0800_0000 | 0x200;
    const OUTSIDE_THE_HOSTS_JOB: u32 = 0x0100_0000;
    const INHERITED: u32 = 0x1;
    /// Handles are multiples of four, and those that a process is born with are low.
    const LAST_HANDLE: usize = 0x2000;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        /// It fails for a number that is no handle.
        safe fn SetHandleInformation(handle: usize, mask: u32, flags: u32) -> i32;
    }

    pub fn claim(options: &mut OpenOptions, lock: &Path) -> io::Result<Option<File>> {
        match options.share_mode(OTHERS_MAY_READ_AND_DELETE).open(lock) {
            Err(error) if error.raw_os_error() == Some(SHARING_VIOLATION) => Ok(None),
            opened => opened.map(Some),
        }
    }

    pub fn spawn(command: &mut Command) -> io::Result<()> {
        // A child would get all that this process inherited, and the host would wait for its pipes to close.
        for handle in (4..=LAST_HANDLE).step_by(4) {
            SetHandleInformation(handle, INHERITED, 0);
        }
        let mut start = |flags| command.creation_flags(flags).spawn().map(drop);
        // Not every job lets a process leave.
        start(HIDDEN_IN_A_NEW_GROUP | OUTSIDE_THE_HOSTS_JOB).or_else(|_| start(HIDDEN_IN_A_NEW_GROUP))
    }

    /// For the child: gives up the lock before it ends. Call it once.
    pub fn release() -> io::Result<()> {
        // SAFETY: the handle is open, and nothing in a detached process reads its input or passes it on.
        drop(unsafe { OwnedHandle::from_raw_handle(io::stdin().as_raw_handle()) });
        Ok(())
    }
}
