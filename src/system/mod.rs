//! Paths, globs, processes, and writes that lose nothing. All that differs between operating systems is here.

mod atomic;
pub mod detach;
pub mod entry;
pub mod git_dir;
pub mod glob;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod heap;
mod lock;
pub mod native;
pub mod paths;
pub mod process;
pub mod programs;
mod windows_path;

pub use atomic::{Durability, rename, write_atomic};
pub use lock::Lock;

/// Call it once, before any thread starts.
pub fn prepare_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    heap::HEAP.prepare();
}
