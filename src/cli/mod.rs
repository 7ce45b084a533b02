//! The command line: one file per command, parsing and printing only.

mod budget;
mod doctor;
mod init;
mod memory;
mod migrate;
mod output;
mod replay;
mod scan;
mod scrub;
mod uninstall;
mod wiki;

use std::process::ExitCode;

use clap::Parser;

/// Lifecycle hooks for Claude Code, Codex and Gemini CLI, with every policy in Lua.
#[derive(Parser)]
#[command(name = "mewkit", version, after_help = "Example:\n  mewkit init && mewkit doctor")]
enum Command {
    Init(init::Args),
    Uninstall(uninstall::Args),
    Doctor(doctor::Args),
    Replay(replay::Args),
    Budget(budget::Args),
    Memory(memory::Args),
    Wiki(wiki::Args),
    Scrub(scrub::Args),
    Scan(scan::Args),
    Migrate(migrate::Args),
}

pub fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Init(args) => init::run(args),
        Command::Uninstall(args) => uninstall::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Replay(args) => replay::run(args),
        Command::Budget(args) => budget::run(args),
        Command::Memory(args) => memory::run(args),
        Command::Wiki(args) => wiki::run(args),
        Command::Scrub(args) => scrub::run(args),
        Command::Scan(args) => scan::run(args),
        Command::Migrate(args) => migrate::run(args),
    };
    outcome.unwrap_or_else(|error| {
        output::error(format_args!("{error:#}"));
        ExitCode::FAILURE
    })
}
