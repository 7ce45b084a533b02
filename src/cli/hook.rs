//! `mewkit run` and `mewkit guard`. Whatever happens, they exit 0 and print nothing or one reply.

use std::{
    ffi::OsString,
    io::{self, IsTerminal, Write},
    process::ExitCode,
};

use anyhow::anyhow;
use clap::{Parser, error::ErrorKind};
use serde_json::Value;

use crate::{
    engine,
    hook::Lane,
    host::{Host, common::payload},
    pipeline::live::{self, Request},
};

#[derive(Parser)]
pub struct Args {
    /// The hook's event, such as PreToolUse
    event: String,
    /// Ignored; accepted so that a MeowKit registration keeps working
    matcher: Option<String>,
    /// The host that is calling, unless the payload bears another's mark [default: claude]
    #[arg(long, ignore_case = true)]
    host: Option<Host>,
    /// The hook is in the person's own host settings, so load nothing from a project that they have not trusted
    #[arg(long)]
    user: bool,
}

/// `args` are those after the lane's name. `None` when they ask for help.
pub fn main(lane: Lane, args: &[OsString]) -> Option<ExitCode> {
    engine::warm_up(lane);
    let parse = || Args::try_parse_from([&OsString::from("mewkit")].into_iter().chain(args));
    let (event, host, is_users, usage) = match as_registered(args).map_or_else(parse, Ok) {
        Ok(Args { event, host, user, .. }) => (event, host, user, Ok(())),
        Err(error) if error.kind() == ErrorKind::DisplayHelp => return None,
        Err(error) => {
            let event = args.first().map(|arg| arg.to_string_lossy().into_owned()).unwrap_or_default();
            let host = args.iter().find_map(|arg| Host::named(arg.to_str()?));
            (event, host, args.iter().any(|arg| arg == "--user"), Err(usage_error(lane, &error)))
        }
    };
    let payload = match io::stdin().is_terminal() {
        true => Err(anyhow!("a host calls this with JSON on standard input; see `mewkit handlers test`")),
        false => payload::read(io::stdin().lock()),
    };
    // A list stands for a reply of several lines.
    let send = |reply: &Value| {
        let lines = reply.as_array().map_or(std::slice::from_ref(reply), Vec::as_slice);
        let _ = io::stdout().write_all(String::from_iter(lines.iter().map(|line| line.to_string() + "\n")).as_bytes());
    };
    live::answer(Request { lane, event, host, is_users, usage, payload }, send);
    Some(ExitCode::SUCCESS)
}

/// The arguments that `init` writes for a project, which need no parser to be built.
fn as_registered(args: &[OsString]) -> Option<Args> {
    let [event, flag, host] = args else { return None };
    let event = event.to_str().filter(|event| flag == "--host" && !event.starts_with('-'))?;
    Some(Args { event: event.to_owned(), matcher: None, host: Some(Host::named(host.to_str()?)?), user: false })
}

fn usage_error(lane: Lane, error: &clap::Error) -> anyhow::Error {
    let cause = match error.kind() {
        ErrorKind::MissingRequiredArgument => "the event's name is missing".to_owned(),
        _ => error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned(),
    };
    anyhow!(
        "{cause}; the hook's command should be `mewkit {} EVENT [--host HOST]`, as `mewkit init` writes",
        lane.name()
    )
}
