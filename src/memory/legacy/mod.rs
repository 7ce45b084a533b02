//! Brings in data that lies elsewhere: in the older layout, or in a worktree's own `.meowkit/`.

mod merge;
mod relocate;
mod step;
mod strays;

pub use relocate::relocate;
pub(super) use relocate::{OLD_DIRECTORY, pending};
pub use strays::gather;
