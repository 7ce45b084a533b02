//! mewkit is a program, not a library: its interfaces are the command line, the manifest and the Lua API.
//!
//! Imports point one way, as `docs/internals/architecture.md` shows. A hook call starts in `pipeline`.

mod api;
mod cli;
mod engine;
mod hook;
mod host;
mod install;
mod migrate;
mod pipeline;
mod rehearsal;
mod scaffold;

#[cfg(any(test, fuzzing))]
pub mod fuzz;

mod git;
mod journal;
mod memory;
mod project;
mod scan;
mod scrub;
mod shell;
mod snapshot;
mod system;
mod text;
mod usage;
mod wiki;

/// Runs the `mewkit` command with this process's arguments.
pub fn main() -> std::process::ExitCode {
    system::prepare_heap();
    cli::main()
}
