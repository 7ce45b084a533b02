//! Writes that lose nothing: lock, temp file, rename.

mod atomic;
mod lock;

pub use atomic::{Durability, write_atomic};
pub use lock::Lock;
