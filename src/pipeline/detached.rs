//! What goes on after a hook call: programs that a script started, and `async` handlers.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Pipeline, changes};
use crate::{
    api::Batch,
    engine::{Engine, Report, Run},
    git::checkout::Checkouts,
    hook::{self, Disk, Edit, EditKind, Event, Lane, Side, Verdict},
    host::Host,
    project::{Project, queue::Queue},
    text,
};

/// For one run of a handler, with all its programs.
const HANDLER_LIMIT: Duration = Duration::from_secs(600);
const MOST_EDITS_WITH_TEXT: usize = 100;
const MOST_UNHEARD: usize = 20;
const LONGEST_TEXT: usize = 16 << 10;
/// What async handlers have said since the session's last event.
const UNHEARD: &str = "engine:async";

#[derive(Deserialize)]
#[serde(untagged)]
enum Work {
    Programs(Batch),
    Handler(Deferred),
}

/// An event for one handler. Its edits keep their texts, since the files will have moved on.
#[derive(Serialize, Deserialize)]
struct Deferred {
    handler: String,
    host: String,
    event: String,
    payload: Value,
    cwd: PathBuf,
    is_prompt: bool,
    edits: Vec<SavedEdit>,
}

#[derive(Serialize, Deserialize)]
struct SavedEdit {
    file: PathBuf,
    kind: String,
    is_new: bool,
    original: Option<String>,
    content: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Said {
    handler: String,
    agent: Option<String>,
    context: Option<String>,
    notify: Option<String>,
    error: Option<String>,
    log: Vec<String>,
    elapsed: Duration,
}

/// The life of a detached process.
pub fn work(project: &Project, queue: &str) -> Result<()> {
    Queue::named(project, queue).work(|work| match work {
        Work::Programs(batch) => Some(batch.run()),
        Work::Handler(deferred) => {
            // There is nobody to tell.
            let _ = deferred.run(project.clone().into());
            None
        }
    })
}

impl Pipeline {
    /// Queues the event for the async handlers that it matched, and adds to `run` what they said of earlier events.
    pub(super) fn exchange_with_async(&self, host: Host, event: &Event, run: &mut Run) {
        for handler in std::mem::take(&mut run.deferred) {
            let (queue, key) = (format!("handler {handler}"), format!("{} {}", std::process::id(), self.world.now()));
            let pushed = Queue::named(&self.project, &queue).push(&key, &Deferred::new(&handler, host, event));
            run.problems.extend(pushed.err().map(|error| format!("handler {handler} missed an event: {error:#}")));
        }
        let state = self.world.state(&self.project, self.lane, Some(event.session()));
        if state.get(UNHEARD).is_null() {
            return;
        }
        // What was meant for a subagent goes to its parent once the turn is over.
        let ends_turn = event.agent_id.is_none() && matches!(&*event.name, hook::STOP | hook::PROMPT);
        let can_notify = host.abilities(event).notify;
        let is_due =
            |said: &Said| (ends_turn || said.agent == event.agent_id) && (can_notify || said.context.is_some());
        let _ = state.update(&self.project, UNHEARD, |old| {
            let (due, rest): (Vec<_>, Vec<_>) = unheard(old).into_iter().partition(is_due);
            run.reports.extend(due.into_iter().map(Report::from));
            if rest.is_empty() { Value::Null } else { json!(rest) }
        });
    }
}

impl Deferred {
    fn new(handler: &str, host: Host, event: &Event) -> Deferred {
        let is_before = matches!(&*event.name, hook::BEFORE_TOOL | hook::PERMISSION_REQUEST);
        let disk = if is_before { Disk::Before } else { Disk::After };
        let saved = |(index, edit): (usize, &Edit)| {
            let texts = if index < MOST_EDITS_WITH_TEXT { edit.texts(disk) } else { &Default::default() };
            let text = |bytes: &Option<Vec<u8>>| Some(String::from_utf8_lossy(bytes.as_ref()?).into_owned());
            SavedEdit {
                file: edit.place.file.clone(),
                kind: edit.kind.name().to_owned(),
                is_new: texts.original.is_none() && texts.removed.as_ref().is_some_and(Vec::is_empty),
                original: text(&texts.original),
                content: text(&texts.content),
            }
        };
        Deferred {
            handler: handler.to_owned(),
            host: host.facts().name.to_owned(),
            event: event.native_name.clone(),
            payload: event.raw.clone(),
            cwd: event.cwd.clone(),
            is_prompt: event.prompt.is_some(),
            edits: event.edits.iter().enumerate().map(saved).collect(),
        }
    }

    fn run(self, project: Arc<Project>) -> Result<()> {
        let mut event = Host::named(&self.host).context("no such host")?.read(&self.event, self.payload, &project.root);
        (event.cwd, event.prompt) = (self.cwd, event.prompt.filter(|_| self.is_prompt));
        changes::work_out(&mut event, &project);
        let mut checkouts = Checkouts::of(&project.root);
        let side = |text: Option<String>, is_absent: bool| {
            move || match &text {
                Some(text) => Side::Bytes(text.clone().into()),
                None if is_absent => Side::Absent,
                None => Side::Unknown,
            }
        };
        let restored = |SavedEdit { file, kind, is_new, original, content }| {
            let kind = [EditKind::Write, EditKind::Delete].into_iter().find(|known| known.name() == kind);
            let (before, after) = (side(original, is_new), side(content, false));
            Edit::observed(checkouts.locate(file), kind.unwrap_or(EditKind::Modify), before, after)
        };
        event.edits = self.edits.into_iter().map(restored).collect();

        let mut world = super::world();
        world.deadline = Some(Instant::now() + HANDLER_LIMIT);
        let (world, event) = (Arc::new(world), Arc::new(event));
        let mut engine = Engine::new(project.clone(), Lane::Run, world.clone());
        engine.adjust(move |entry| {
            if entry.name != self.handler || !entry.is_async {
                entry.on.clear();
            }
        });
        let reports = engine.run(&event, |_, _| Err("it is async".to_owned())).reports;
        let agent = event.agent_id.clone().filter(|_| event.name != hook::SUBAGENT_STOP);
        world.state(&project, Lane::Run, Some(event.session())).update(&project, UNHEARD, |old| {
            let mut all = unheard(old);
            all.extend(reports.into_iter().map(|report| Said::new(report, agent.clone())));
            // Those that only go to the journal give way first.
            while all.len() > MOST_UNHEARD {
                all.remove(all.iter().position(|said| said.context.is_none() && said.notify.is_none()).unwrap_or(0));
            }
            json!(all)
        })?;
        Ok(())
    }
}

impl Said {
    fn new(Report { name, verdict, error, log, elapsed, .. }: Report, agent: Option<String>) -> Said {
        let [context, notify] =
            [verdict.context, verdict.notify].map(|said| said.map(|said| text::prefix(&said, LONGEST_TEXT).to_owned()));
        Said { handler: name, agent, context, notify, error, log, elapsed }
    }
}

impl From<Said> for Report {
    fn from(Said { handler, context, notify, error, log, elapsed, .. }: Said) -> Report {
        let verdict = Verdict { context, notify, ..Verdict::default() };
        Report { name: handler, verdict, error, log, elapsed, ..Report::default() }
    }
}

fn unheard(value: &Value) -> Vec<Said> {
    Vec::deserialize(value).unwrap_or_default()
}
