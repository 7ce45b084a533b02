//! Event in, reports out: matches scripts, loads them and supervises them. It knows no host.

mod command;
mod dispatch;
pub mod embedded;
mod inspect;
mod manifest;
pub mod runtime;
mod script;
mod selection;
mod warm_up;

use std::{sync::Arc, time::Duration};

pub use command::{call_command, try_options};
pub use inspect::{Handler, Inventory, inspect};
pub use manifest::{Entry, FIRM_GUARDS};
pub use script::Script;
pub use warm_up::warm_up;

pub use crate::project::layers::MANIFEST_FILE;

use self::{dispatch::Setup, manifest::Manifest, runtime::Worker, selection::Selection};
use crate::{
    api::World,
    hook::{Edit, Event, Kind, Lane, Merged, Verdict},
    project::Project,
};

/// One lane's scripts for one project.
pub struct Engine {
    worker: Worker,
    setup: Setup,
    manifest: Option<Arc<Manifest>>,
}

/// What came of one event.
#[derive(Default)]
pub struct Run {
    /// One for each script that ran, in order.
    pub reports: Vec<Report>,
    /// The event as rewrites and replaced output have left it, if there were any.
    pub revised: Option<Arc<Event>>,
    /// The `async` handlers that the event is for. They have not run.
    pub deferred: Vec<String>,
    /// Faults of the manifest, which the user hears of at every call.
    pub errors: Vec<String>,
    /// Faults that scripts found in the user's set-up.
    pub problems: Vec<String>,
}

#[derive(Default)]
pub struct Report {
    pub name: String,
    pub verdict: Verdict,
    /// What an entry that only observes has said. Its `verdict` is empty.
    pub observed: Option<Verdict>,
    /// It refused a call that a person had allowed.
    pub is_lifted: bool,
    pub error: Option<String>,
    /// What it could not do in a replay.
    pub skipped: Option<String>,
    pub log: Vec<String>,
    pub elapsed: Duration,
}

impl Engine {
    pub fn new(project: Arc<Project>, lane: Lane, world: Arc<World>) -> Engine {
        Engine { setup: Setup { project, world, lane, adjust: None }, worker: Worker::default(), manifest: None }
    }

    /// Changes each manifest entry once it has been loaded, for instance to switch all but one off.
    pub fn adjust(&mut self, adjust: impl Fn(&mut Entry) + Send + Sync + 'static) {
        self.setup.adjust = Some(Arc::new(adjust));
    }

    /// The same scripts' surroundings, for another lane.
    pub fn for_lane(&self, lane: Lane) -> Engine {
        Engine { setup: Setup { lane, ..self.setup.clone() }, worker: Worker::default(), manifest: None }
    }

    /// Passes an event through every matching script. After one that rewrites the call or replaces its output,
    /// `revise` gives the event that the rest see, or why that cannot be done.
    pub fn run(
        &mut self,
        event: &Arc<Event>,
        revise: impl Fn(&Event, &Verdict) -> Result<Event, String> + Send + Sync + 'static,
    ) -> Run {
        self.run_while(event, revise, &mut || {})
    }

    /// As `run`. This thread calls `meanwhile` at least once before it waits for the scripts.
    pub fn run_while(
        &mut self,
        event: &Arc<Event>,
        revise: impl Fn(&Event, &Verdict) -> Result<Event, String> + Send + Sync + 'static,
        meanwhile: &mut dyn FnMut(),
    ) -> Run {
        dispatch::run(
            &mut self.worker,
            &self.setup,
            &mut self.manifest,
            Some((event.clone(), Arc::new(revise))),
            meanwhile,
        )
    }

    /// Whether an entry is `on` that event. Known once any event has been run.
    pub fn has_handlers_on(&self, event: &str) -> bool {
        let mut entries = self.manifest.iter().flat_map(|manifest| &manifest.entries);
        entries.any(|entry| entry.enabled && entry.on.iter().any(|name| name == event))
    }

    /// The edits of `event` as the entry `name` gets them.
    pub fn edits_for(&self, name: &str, event: &Event) -> Vec<Edit> {
        let entry = self.manifest.iter().flat_map(|manifest| &manifest.entries).find(|entry| entry.name == name);
        let (globs, call) =
            (entry.map_or(&[][..], |entry| &entry.paths), Selection::of(event, &self.setup.project.root));
        call.edits(globs).into_iter().map(|(edit, _)| call.as_shown(edit, globs)).collect()
    }

    /// The entries, each with why it is off, and the manifest's faults. No script runs.
    pub fn entries(&mut self) -> (Vec<(Entry, Option<String>)>, Vec<String>) {
        let errors = dispatch::run(&mut self.worker, &self.setup, &mut self.manifest, None, &mut || {}).errors;
        let described = self.manifest.iter().flat_map(|manifest| {
            manifest.entries.iter().map(|entry| (entry.clone(), manifest.off_because(entry, &self.setup.project)))
        });
        (described.collect(), errors)
    }
}

impl Report {
    /// Its verdict, whether or not that counts.
    pub fn spoken(&self) -> &Verdict {
        self.observed.as_ref().unwrap_or(&self.verdict)
    }

    /// All that it said, strongest first. A failed script's notice only repeats its error.
    pub fn said(&self) -> impl Iterator<Item = (Kind, String)> {
        self.spoken().said().filter(|(kind, _)| *kind != Kind::Notify || self.error.is_none())
    }
}

impl Run {
    /// Adds what came of a further event of the same call.
    pub fn absorb(&mut self, mut other: Run) {
        other.errors.retain(|error| !self.errors.contains(error));
        self.errors.append(&mut other.errors);
        self.reports.append(&mut other.reports);
        self.problems.append(&mut other.problems);
    }

    pub fn merged(&self) -> Merged {
        let mut verdict = Merged::default();
        self.reports.iter().for_each(|report| verdict.add(&report.verdict));
        verdict.notices.extend(self.errors.iter().map(|error| format!("mewkit: {error}")));
        verdict
    }
}
