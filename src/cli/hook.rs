//! `mewkit run` and `mewkit guard`. Whatever happens, they exit 0 and print nothing or one JSON object:
//! any other exit code or output makes some host refuse every tool, or drop a refusal.

use std::{
    ffi::OsString,
    io::{self, IsTerminal, Write},
    panic::{self, AssertUnwindSafe},
    process::ExitCode,
    sync::Arc,
};

use anyhow::{Context, Result, anyhow, bail};
use clap::{Parser, error::ErrorKind};
use serde_json::Value;

use crate::{
    engine::{Engine, Worker},
    hook::{self, Lane},
    host::{self, Host, payload},
    journal,
    project::Project,
    text,
};

#[derive(Parser)]
pub struct Args {
    /// The hook's event, such as PreToolUse
    event: String,
    /// Ignored; accepted so that a MeowKit registration keeps working
    matcher: Option<String>,
    /// The host that is calling [default: told from the payload]
    #[arg(long, ignore_case = true)]
    host: Option<Host>,
}

/// `args` are those after the lane's name. `None` when they ask for help.
pub fn main(lane: Lane, args: &[OsString]) -> Option<ExitCode> {
    let worker = Worker::warming_up();
    let parsed = Args::try_parse_from([&OsString::from("mewkit")].into_iter().chain(args));
    if parsed.as_ref().is_err_and(|error| error.kind() == ErrorKind::DisplayHelp) {
        return None;
    }
    panic::set_hook(Box::new(|_| {}));
    let mut call = Call { lane, event: args.first().map(|arg| arg.to_string_lossy().into_owned()), project: None };
    let ended = panic::catch_unwind(AssertUnwindSafe(|| call.answer(parsed, worker)));
    let (reply, line) = match ended.unwrap_or_else(|panic| Err(anyhow!(text::panic_message(&*panic)))) {
        Ok(answered) => answered,
        Err(error) => call.fail(&error),
    };
    if let Some(reply) = reply {
        let _ = io::stdout().write_all(format!("{reply}\n").as_bytes());
    }
    if let Some(project) = call.project.filter(|_| line.session.as_deref() != Some(hook::PROBE_SESSION)) {
        let _ = panic::catch_unwind(AssertUnwindSafe(|| journal::append(&project, line)));
    }
    Some(ExitCode::SUCCESS)
}

/// What is known of the call so far, for the reply if it fails.
struct Call {
    lane: Lane,
    event: Option<String>,
    project: Option<Arc<Project>>,
}

type Answer = (Option<Value>, journal::Line);

impl Call {
    fn answer(&mut self, args: Result<Args, clap::Error>, worker: Worker) -> Result<Answer> {
        let payload = match io::stdin().is_terminal() {
            true => Err(anyhow!("a host calls this with JSON on standard input; see `mewkit handlers test`")),
            false => payload::read(io::stdin().lock()),
        };
        let named = payload.as_ref().ok().and_then(host::event_named_in).map(str::to_owned);
        self.event = named.clone().or(self.event.take());
        let (args, payload) = (args.map_err(|error| usage_error(self.lane, &error))?, payload?);
        let event = self.event.insert(named.unwrap_or(args.event)).clone();
        if self.lane == Lane::Guard && host::our_event(&event) == hook::BEFORE_TOOL {
            host::check_tool_call(&payload)?;
        }
        let host = args.host.unwrap_or_else(|| Host::detect(&payload, &event));
        let start = host.start_directory(&payload).context("the working directory is gone")?;
        let project = self.project.insert(Arc::new(Project::around(&start))).clone();
        if event.trim().is_empty() {
            bail!("the event's name is empty");
        }
        let mut engine = Engine::new(project, self.lane, Arc::default()).on(worker);
        let outcome = engine.handle(host, &event, payload);
        let answer = (host.encode(&event, &outcome.verdict), outcome.journal_line(self.lane));
        // The process is about to end, which frees these faster.
        std::mem::forget((engine, outcome));
        Ok(answer)
    }

    /// A guard refuses whatever may be a tool call. It lets the rest through, or a person could not even type.
    fn fail(&mut self, error: &anyhow::Error) -> Answer {
        let event = host::our_event(self.event.as_deref().unwrap_or_default());
        let refuse = self.lane == Lane::Guard && (event == hook::BEFORE_TOOL || !hook::KNOWN_EVENTS.contains(&event));
        let message = match (self.lane, refuse) {
            (Lane::Run, _) => format!("mewkit: no handler ran: {error:#}"),
            (Lane::Guard, false) => format!("mewkit: no guard ran: {error:#}"),
            (Lane::Guard, true) => format!(
                "mewkit: this call is refused because the guards could not check it: {error:#}. \
                 Try a smaller or simpler call; if every call is refused, the user should run `mewkit doctor`."
            ),
        };
        let line = journal::Line {
            time: format!("{:.3}", jiff::Timestamp::now()),
            lane: self.lane.name().to_owned(),
            event: event.to_owned(),
            decision: refuse.then(|| "block".to_owned()),
            error: Some(format!("{error:#}")),
            ..journal::Line::default()
        };
        let in_use = |project: &Project| project.data("").is_dir();
        self.project = self.project.take().or_else(|| Project::here().ok().filter(in_use).map(Arc::new));
        (Some(host::failure(&message, refuse)), line)
    }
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
