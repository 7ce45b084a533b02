//! The command line: one file per command, parsing and printing only.

mod budget;
mod completions;
mod config;
mod doctor;
mod handlers;
mod hook;
mod init;
mod log;
mod memory;
mod meowkit;
mod migrate;
mod output;
mod plan;
mod replay;
mod scan;
mod scrub;
mod uninstall;
mod wiki;

use std::{env, ffi::OsString, process::ExitCode};

use anyhow::{Result, bail};
use clap::Parser;

use crate::hook::Lane;

/// Lifecycle hooks for Claude Code, Codex and Gemini CLI, with every policy in Lua
#[derive(Parser)]
#[command(name = "mewkit", version, after_help = "Example:\n  mewkit init && mewkit doctor")]
enum Command {
    Init(init::Args),
    Uninstall(uninstall::Args),
    Doctor(doctor::Args),
    Config(config::Args),
    Handlers(handlers::Args),
    Replay(replay::Args),
    Log(log::Args),
    Plan(plan::Args),
    Budget(budget::Args),
    Memory(memory::Args),
    Wiki(wiki::Args),
    Scrub(scrub::Args),
    Scan(scan::Args),
    Migrate(migrate::Args),
    Completions(completions::Args),
    /// Run the handlers for a hook event (the host calls this)
    #[command(after_help = "Example:\n  echo '{\"session_id\": \"s1\"}' | mewkit run SessionStart")]
    Run(hook::Args),
    /// Run the guards for a hook event (the host calls this)
    #[command(after_help = "Example:\n  echo '{\"tool_name\": \"Read\", \"tool_input\": {\"file_path\": \".env\"}}' \
                            | mewkit guard PreToolUse")]
    Guard(hook::Args),
}

pub fn main() -> ExitCode {
    let args: Vec<OsString> = env::args_os().collect();
    let first = args.get(1).and_then(|arg| arg.to_str()).unwrap_or_default();
    // Hooks bypass the full parser, which takes time to build and exits 2 on a bad flag.
    let lane = [Lane::Run, Lane::Guard].into_iter().find(|lane| lane.name() == first);
    lane.and_then(|lane| hook::main(lane, &args[2..])).unwrap_or_else(|| {
        run(&args).unwrap_or_else(|error| {
            output::error(format_args!("{error:#}"));
            ExitCode::FAILURE
        })
    })
}

fn run(args: &[OsString]) -> Result<ExitCode> {
    let command = match Command::try_parse_from(args) {
        Ok(command) => command,
        Err(error) => match meowkit::advice(args) {
            Some(advice) => bail!(advice),
            None => error.exit(),
        },
    };
    match command {
        Command::Init(args) => init::run(args),
        Command::Uninstall(args) => uninstall::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Config(args) => config::run(args),
        Command::Handlers(args) => handlers::run(args),
        Command::Replay(args) => replay::run(args),
        Command::Log(args) => log::run(args),
        Command::Plan(args) => plan::run(args),
        Command::Budget(args) => budget::run(args),
        Command::Memory(args) => memory::run(args),
        Command::Wiki(args) => wiki::run(args),
        Command::Scrub(args) => scrub::run(args),
        Command::Scan(args) => scan::run(args),
        Command::Migrate(args) => migrate::run(args),
        Command::Completions(args) => completions::run(args),
        Command::Run(_) | Command::Guard(_) => unreachable!("hook commands come this far only to print their help"),
    }
}
