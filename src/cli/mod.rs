//! The command line: one file per command, parsing and printing only.

mod budget;
mod check;
mod completions;
mod config;
mod doctor;
mod first_copy;
mod handlers;
mod hook;
mod init;
mod jira;
mod log;
mod mask;
mod memory;
mod meowkit;
mod migrate;
mod output;
mod pack;
mod plan;
mod replay;
mod report;
mod scan;
mod scrub;
mod setup;
mod statusline;
mod trust;
mod undo;
mod uninstall;
mod user;
mod wiki;
mod work;

use std::{env, ffi::OsString, process::ExitCode};

use anyhow::{Result, bail};
use clap::Parser;

use crate::hook::Lane;

/// Lifecycle hooks for coding agents, with every policy in Lua
#[derive(Parser)]
#[command(name = "mewkit", version, after_help = "Example:\n  mewkit init && mewkit doctor")]
enum Command {
    Init(init::Args),
    Uninstall(uninstall::Args),
    Trust(trust::Args),
    Doctor(doctor::Args),
    Config(config::Args),
    Handlers(handlers::Args),
    Pack(pack::Args),
    Check(check::Args),
    Replay(replay::Args),
    Log(log::Args),
    Report(report::Args),
    Statusline(statusline::Args),
    /// Take back the agent's latest turn that changed files; again goes further back
    #[command(after_help = "Example:\n  mewkit undo --diff && mewkit undo\n  mewkit undo --yes -- src/app.py")]
    Undo(undo::Args),
    /// Take back the latest undo
    #[command(after_help = "Example:\n  mewkit redo --yes")]
    Redo(undo::Args),
    Plan(plan::Args),
    Budget(budget::Args),
    Memory(memory::Args),
    Wiki(wiki::Args),
    Scrub(scrub::Args),
    Scan(scan::Args),
    Migrate(migrate::Args),
    Jira(jira::Args),
    Setup(setup::Args),
    Completions(completions::Args),
    #[command(hide = true)]
    Mask(mask::Args),
    FirstCopy(first_copy::Args),
    Work(work::Args),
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
    Lane::named(first).and_then(|lane| hook::main(lane, &args[2..])).unwrap_or_else(|| {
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
        Command::Trust(args) => trust::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Config(args) => config::run(args),
        Command::Handlers(args) => handlers::run(args),
        Command::Pack(args) => pack::run(args),
        Command::Check(args) => check::run(args),
        Command::Replay(args) => replay::run(args),
        Command::Log(args) => log::run(args),
        Command::Report(args) => report::run(args),
        Command::Statusline(args) => statusline::run(args),
        Command::Undo(args) => undo::run(args, false),
        Command::Redo(args) => undo::run(args, true),
        Command::Plan(args) => plan::run(args),
        Command::Budget(args) => budget::run(args),
        Command::Memory(args) => memory::run(args),
        Command::Wiki(args) => wiki::run(args),
        Command::Scrub(args) => scrub::run(args),
        Command::Scan(args) => scan::run(args),
        Command::Migrate(args) => migrate::run(args),
        Command::Jira(args) => jira::run(args),
        Command::Setup(args) => setup::run(args),
        Command::Completions(args) => completions::run(args),
        Command::Mask(args) => mask::run(args),
        Command::FirstCopy(args) => first_copy::run(args),
        Command::Work(args) => work::run(args),
        Command::Run(_) | Command::Guard(_) => unreachable!("hook commands come this far only to print their help"),
    }
}
