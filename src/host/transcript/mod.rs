//! Reads the hosts' transcripts.

mod exit_code;

#[allow(unused_imports)]
pub use exit_code::codex_exit_code;
