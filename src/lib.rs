//! mewkit is a program, not a library: its interfaces are the command line, the manifest and the Lua API.
//!
//! Imports point one way: `cli` → `engine` → `api` → `host` → `hook` → primitives and stores.

mod api;
mod cli;
mod engine;
mod hook;
mod host;
mod install;
mod migrate;
mod scaffold;

#[cfg(any(test, fuzzing))]
pub mod fuzz;

mod checkout;
mod front_matter;
mod git;
mod gitignore;
mod glob;
mod journal;
mod lines;
mod memory;
mod paths;
mod process;
mod project;
mod scan;
mod scrub;
mod settings;
mod shell;
mod state;
mod store;
mod text;
mod usage;
mod wiki;

/// Runs the `mewkit` command with this process's arguments.
pub fn main() -> std::process::ExitCode {
    cli::main()
}
