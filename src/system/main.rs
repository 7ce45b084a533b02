//! The binary's entry point.
//!
//! On Linux with glibc it stands in for Rust's, which reads `/proc/self/maps` and maps a second stack for each thread,
//! only to put a stack overflow into words. There, an overflow is a plain segmentation fault.
#![cfg_attr(all(target_os = "linux", target_env = "gnu"), no_main)]

use std::process::ExitCode;

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn main() -> ExitCode {
    mewkit::main()
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn main() -> std::ffi::c_int {
    const PANICKED: u8 = 101;
    // SAFETY: no handler is set, and what is opened stays open for good.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        // A file that took the number of a closed stream would get what is printed there.
        for _ in (0..=libc::STDERR_FILENO).filter(|stream| libc::fcntl(*stream, libc::F_GETFD) < 0) {
            libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
        }
    }
    let ended = std::panic::catch_unwind(mewkit::main).ok();
    // Unlike a return, this flushes standard output.
    std::process::exit((0..=u8::MAX).find(|code| Some(ExitCode::from(*code)) == ended).unwrap_or(PANICKED).into())
}
