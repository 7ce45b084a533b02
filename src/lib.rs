//! mewkit is a program, not a library: its interfaces are the command line, the manifest and the Lua API.
//!
//! Imports point one way: `cli` → `engine` → `api` → `host` → `hook` → primitives and stores.
#![allow(dead_code)]

mod cli;
mod host;
mod install;
mod migrate;

mod front_matter;
mod memory;
mod paths;
mod project;
mod scan;
mod scrub;
mod settings;
mod shell;
mod store;
mod text;
mod usage;
mod wiki;

/// Runs the `mewkit` command with this process's arguments.
pub fn main() -> std::process::ExitCode {
    cli::main()
}
