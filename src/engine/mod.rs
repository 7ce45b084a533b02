//! Runs scripts for an event: match, load, supervise, merge.

mod dispatch;
pub mod embedded;
mod entry;
mod inspect;
mod manifest;
mod manifest_cache;
mod record;
pub mod replay;
mod script;
mod selection;
pub mod testing;
mod turn;
mod values;
mod vm;
mod worker;

use std::{sync::Arc, time::Duration};

pub use entry::Entry;
pub use inspect::{Handler, call_command, inspect};
pub use manifest::MANIFEST_FILE;
use serde_json::Value;

pub use worker::Worker;

pub use crate::api::World;
use crate::{
    hook::{Event, Lane, Merged, Verdict},
    host::Host,
    project::Project,
};

/// One lane's scripts for one project. A hook uses it for one event; a replay or a test for many.
pub struct Engine {
    project: Arc<Project>,
    world: Arc<World>,
    dispatcher: dispatch::Dispatcher,
    lane: Lane,
}

pub struct Outcome {
    pub event: Arc<Event>,
    /// What the host is to be told.
    pub verdict: Merged,
    /// One for each script that ran, in order.
    pub reports: Vec<Report>,
}

#[derive(Default)]
pub struct Report {
    pub name: String,
    pub verdict: Verdict,
    pub error: Option<String>,
    /// What it could not do in a replay.
    pub skipped: Option<String>,
    pub log: Vec<String>,
    pub elapsed: Duration,
}

impl Engine {
    pub fn new(project: Arc<Project>, lane: Lane, world: Arc<World>) -> Engine {
        Engine { dispatcher: dispatch::Dispatcher::new(project.clone(), lane, world.clone()), project, world, lane }
    }

    pub fn on(mut self, worker: Worker) -> Engine {
        self.dispatcher.worker = worker;
        self
    }

    /// Changes each manifest entry once it has been loaded, for instance to switch all but one off.
    pub fn adjusted(mut self, adjust: impl Fn(&mut Entry) + Send + Sync + 'static) -> Engine {
        self.dispatcher.adjust(Arc::new(adjust));
        self
    }

    /// Decodes a host's payload and passes it through every matching script.
    pub fn handle(&mut self, host: Host, native_event: &str, payload: Value) -> Outcome {
        let mut event = host.decode(native_event, payload, &self.project.root);
        self.world.refresh();
        let turn = turn::Turn { project: &self.project, world: &self.world, lane: self.lane, host, native_event };
        turn.begin(&mut event);
        let event = Arc::new(event);
        let dispatch::Dispatched { reports, errors, problems } = self.dispatcher.dispatch(&event);

        let mut verdict = Merged::default();
        reports.iter().for_each(|report| verdict.add(&report.verdict));
        verdict.notices.extend(errors.iter().map(|error| format!("mewkit: {error}")));
        turn.settle(&event, &mut verdict, self.project.settings.problems.iter().chain(&problems));
        Outcome { event, verdict, reports }
    }
}
