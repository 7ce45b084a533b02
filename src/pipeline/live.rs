//! A call from a real host. Whatever happens, the result is nothing or one reply that the host obeys:
//! any other output makes some host refuse every tool, or drop a refusal.

use std::{
    cell::OnceCell,
    env,
    panic::{self, AssertUnwindSafe},
    path::Path,
    process,
    sync::{Arc, Mutex},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;

use super::{Pipeline, fit::fit, overlap::Arrival};
use crate::{
    git,
    hook::{self, Decision, Event, Lane, Merged},
    host::{self, Host, common::registration},
    journal, memory,
    project::{Project, trust},
    text,
};

/// Hosts are told to wait 30 s for a hook, and then run the tool unchecked.
const GUARD_DEADLINE: Duration = Duration::from_secs(20);

pub struct Request {
    pub lane: Lane,
    /// The event and the host that the registered command names.
    pub event: String,
    pub host: Option<Host>,
    /// The command stands in the person's own host settings.
    pub is_users: bool,
    /// What is wrong with the registered command, if anything.
    pub usage: Result<()>,
    pub payload: Result<Value>,
}

/// Gives the reply to `send` first, and then writes the journal.
pub fn answer(request: Request, send: impl FnOnce(&Value) + Send + 'static) {
    let started = Instant::now();
    let Request { lane, event, host, is_users, usage, payload } = request;
    let known = payload.as_ref().unwrap_or(&Value::Null);
    let native_event = host::event_named_in(known).map_or(event, str::to_owned);
    let (host, registered) = (Host::sender(&native_event, known, host), host.unwrap_or(Host::USUAL));
    let mut call = Call { lane, host, registered, is_users, native_event, project: None, started };

    // Whoever takes this gives the one reply.
    let send = Arc::new(Mutex::new(Some(send)));
    if lane == Lane::Guard && host::our_event(&call.native_event) == hook::BEFORE_TOOL {
        let (mut call, send) = (call.clone(), send.clone());
        let _ = thread::Builder::new().spawn(move || {
            thread::sleep(GUARD_DEADLINE);
            // The lock is kept to the end, so that the other thread cannot end the process in mid-reply.
            let Ok(mut unsent) = send.lock() else { return };
            let Some(send) = unsent.take() else { return };
            let answer = call.fail(&anyhow!("they took longer than {} s", GUARD_DEADLINE.as_secs()));
            call.deliver(answer, send);
            process::exit(0);
        });
    }

    panic::set_hook(Box::new(|_| {}));
    let ended = panic::catch_unwind(AssertUnwindSafe(|| call.run(usage.and(payload)?)));
    let Some(send) = send.lock().ok().and_then(|mut unsent| unsent.take()) else { return };
    let answer = match ended.unwrap_or_else(|panic| Err(anyhow!(text::panic_message(&*panic)))) {
        Ok(Some(answered)) => answered,
        Ok(None) => return,
        Err(error) => call.fail(&error),
    };
    call.deliver(answer, send);
}

/// What is known of the call so far, for the reply if it fails.
#[derive(Clone)]
struct Call {
    lane: Lane,
    host: Host,
    /// Whose settings hold the hook.
    registered: Host,
    is_users: bool,
    native_event: String,
    project: Option<Arc<Project>>,
    started: Instant,
}

type Answer = (Option<Value>, journal::Line);

impl Call {
    fn deliver(self, (reply, mut line): Answer, send: impl FnOnce(&Value)) {
        line.micros = Some(self.started.elapsed().as_micros() as u64);
        reply.as_ref().map(send);
        if let Some(project) = self.project.filter(|_| line.session.as_deref() != Some(hook::PROBE_SESSION)) {
            let _ = panic::catch_unwind(AssertUnwindSafe(|| journal::append(&project, line)));
        }
    }

    /// `None` when another hook answers this call.
    fn run(&mut self, payload: Value) -> Result<Option<Answer>> {
        let start = self.host.start_directory(&payload).context("the working directory is gone")?;
        let (mut project, is_as_its_own) = self.find_project(&start)?;
        let world = Arc::new(super::world().with_snapshots(super::observe::secrets).detaching());
        let arrival = Arrival {
            project: &project,
            lane: self.lane,
            sender: self.host,
            registered: self.registered,
            is_users: self.is_users,
            start: &start,
            native_event: &self.native_event,
            payload: &payload,
            event: OnceCell::new(),
        };
        if arrival.stands_down(&world) {
            return Ok(None);
        }
        if self.is_users && arrival.session().is_some() && !arrival.comes_before_any_mark() {
            trust::note_handled(&project.root, !is_as_its_own && !arrival.is_marked());
        }
        drop(arrival);
        if self.lane == Lane::Run {
            let everywhere = host::our_event(&self.native_event) == hook::SESSION_START;
            let failure = memory::gather(&project, everywhere).err();
            project.settings.problems.extend(failure.map(|error| format!("{error:#}")));
        }
        let project = self.project.insert(Arc::new(project)).clone();
        if self.native_event.trim().is_empty() {
            bail!("the event's name is empty");
        }
        let mut pipeline = Pipeline::new(project, self.lane, world);
        let mut outcome = pipeline.call(self.host, &self.native_event, payload)?;
        let answer = (outcome.reply.take(), outcome.journal_line(self.lane));
        // The process is about to end, which frees these faster.
        std::mem::forget((pipeline, outcome));
        Ok(Some(answer))
    }

    /// The project, and whether it is just as a registration of its own would see it.
    fn find_project(&self, start: &Path) -> Result<(Project, bool)> {
        if self.is_users {
            let project = Project::for_user(start)?;
            if !project.is_trusted() {
                git::distrust();
            }
            if !project.is_trusted() || !registration::is_registered(&project.root) {
                return Ok((project, false));
            }
        }
        Ok((Project::around(start), true))
    }

    /// A guard refuses whatever may be a tool call. It lets the rest through, or a person could not even type.
    fn fail(&mut self, error: &anyhow::Error) -> Answer {
        let name = host::our_event(&self.native_event);
        let refuse = self.lane == Lane::Guard && (name == hook::BEFORE_TOOL || !hook::KNOWN_EVENTS.contains(&name));
        let message = match (self.lane, refuse) {
            (Lane::Run, _) => format!("mewkit: no handler ran: {error:#}"),
            (Lane::Guard, false) => format!("mewkit: no guard ran: {error:#}"),
            (Lane::Guard, true) => format!(
                "mewkit: this call is refused because the guards could not check it: {error:#}. \
                 Try a smaller or simpler call; if every call is refused, the user should run `mewkit doctor`."
            ),
        };
        let mut verdict = Merged { notices: vec![message.clone()], ..Merged::default() };
        let mut event = Event { name: name.to_owned(), native_name: self.native_event.clone(), ..Event::default() };
        if refuse {
            verdict.decide(Decision::Block, message);
            (event.name, event.native_name) =
                (hook::BEFORE_TOOL.into(), self.host.native_event(hook::BEFORE_TOOL).into());
        }
        let line = journal::Line {
            decision: refuse.then(|| Decision::Block.name().to_owned()),
            error: Some(format!("{error:#}")),
            ..journal::Line::now(self.lane.name(), name)
        };
        let here = || Some(Arc::new(self.find_project(&env::current_dir().ok()?).ok()?.0));
        let project = self.project.clone().or_else(here);
        self.project = project.filter(|project| project.data("").is_dir());
        let mut sent = fit(self.host, &event, verdict);
        if self.lane == Lane::Guard && name == hook::AFTER_TOOL {
            sent.output = Some(hook::Output::Text(super::redact::withheld(error)));
        }
        (self.host.encode(&event, &sent), line)
    }
}
