//! Runs every matching script in turn. One that fails or overruns costs only itself.
//!
//! The whole event is one job for the worker, since each hand-over between threads costs as much as a script. When the
//! worker is lost, a new one goes on from the shared progress.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use mlua::{Function, Lua, Table, Value};

use super::{
    Entry, Report,
    entry::DEFAULT_TIMEOUT,
    manifest::{MANIFEST_FILE, Manifest},
    script::Script,
    selection::Selection,
    values,
    vm::Vm,
    worker::{Lost, Runtime, Worker},
};
use crate::{
    api::{Call, Permissions, Trace, World, convert},
    hook::{self, Event, Lane, Verdict},
    project::Project,
    text,
};

type Adjust = Arc<dyn Fn(&mut Entry) + Send + Sync>;

pub(super) struct Dispatcher {
    setup: Setup,
    pub worker: Worker,
    manifest: Option<Arc<Manifest>>,
}

#[derive(Clone)]
struct Setup {
    project: Arc<Project>,
    world: Arc<World>,
    lane: Lane,
    adjust: Option<Adjust>,
}

#[derive(Default)]
pub(super) struct Dispatched {
    pub reports: Vec<Report>,
    /// Faults of the manifest, which the user hears of at every call.
    pub errors: Vec<String>,
    /// Faults that scripts found in the user's set-up.
    pub problems: Vec<String>,
}

#[derive(Default)]
struct Progress {
    manifest: Option<Arc<Manifest>>,
    unusable_manifest: Option<String>,
    /// The entry that is running, or is to be looked at next.
    next: usize,
    result: Dispatched,
}

impl Dispatcher {
    pub fn new(project: Arc<Project>, lane: Lane, world: Arc<World>) -> Dispatcher {
        Dispatcher { setup: Setup { project, world, lane, adjust: None }, worker: Worker::default(), manifest: None }
    }

    pub fn adjust(&mut self, adjust: Adjust) {
        self.setup.adjust = Some(adjust);
    }

    pub fn dispatch(&mut self, event: &Arc<Event>) -> Dispatched {
        let shared = Arc::new(Mutex::new(Progress { manifest: self.manifest.take(), ..Progress::default() }));
        loop {
            let job = Job { setup: self.setup.clone(), event: event.clone(), progress: shared.clone() };
            let lost = match self.worker.run(move |runtime| job.run(runtime)) {
                Ok(Ok(())) => break,
                Ok(Err(cause)) => Lost::Failed(cause),
                Err(lost) => lost,
            };
            if !lock(&shared).step_over(lost, self.setup.lane, event) {
                break;
            }
        }
        let mut progress = lock(&shared);
        self.manifest = progress.manifest.take();
        progress.result.errors.splice(..0, self.manifest.iter().flat_map(|manifest| manifest.problems.clone()));
        std::mem::take(&mut progress.result)
    }

    /// The entries as they stand once loaded, and the manifest's problems.
    pub fn entries(&mut self) -> (Vec<Entry>, Vec<String>) {
        let root = self.setup.project.root.clone();
        let problems = self.dispatch(&Arc::new(Event { cwd: root.clone(), root, ..Event::default() })).errors;
        (self.manifest.iter().flat_map(|manifest| manifest.entries.clone()).collect(), problems)
    }
}

impl Progress {
    /// Records the step that lost its worker. False when there is nothing left to try.
    fn step_over(&mut self, lost: Lost, lane: Lane, event: &Event) -> bool {
        let manifest = self.manifest.clone();
        match manifest.as_ref().and_then(|manifest| manifest.entries.get(self.next)) {
            Some(entry) => {
                let (cause, trace) = lost.explain(entry.timeout);
                self.record(entry, lane, event, (Err(cause), trace), entry.timeout);
                true
            }
            None if manifest.is_none() && self.unusable_manifest.is_none() => {
                self.unusable_manifest = Some(lost.explain(DEFAULT_TIMEOUT).0);
                true
            }
            None => {
                let engine = Entry::named("engine".to_owned());
                self.record(
                    &engine,
                    lane,
                    event,
                    (Err(lost.explain(DEFAULT_TIMEOUT).0), Trace::default()),
                    Duration::ZERO,
                );
                false
            }
        }
    }

    fn record(&mut self, entry: &Entry, lane: Lane, event: &Event, ended: Ended, elapsed: Duration) {
        let (result, Trace { log, problems, skipped, .. }) = ended;
        let mut report = Report { name: entry.name.clone(), log, elapsed, ..Report::default() };
        match result {
            _ if skipped.is_some() => report.skipped = skipped,
            Ok(verdict) => report.verdict = verdict,
            Err(cause) => {
                let cause = text::one_line(&cause, 600);
                report.verdict = failure_verdict(entry, lane, event, &cause);
                report.error = Some(cause);
            }
        }
        self.result.reports.push(report);
        self.result.problems.extend(problems);
        self.next += 1;
    }
}

type Ended = (Result<Verdict, String>, Trace);

fn failure_verdict(entry: &Entry, lane: Lane, event: &Event, cause: &str) -> Verdict {
    let (kind, refuses, way_out) = match lane {
        Lane::Run => ("handler", entry.blocks_on_error, format!("fix it, or set enabled = false in {MANIFEST_FILE}")),
        // A guard that refused prompts would leave a person with no way out.
        Lane::Guard => ("guard", event.name == hook::BEFORE_TOOL, "make this call themselves".to_owned()),
    };
    let message = format!("mewkit: {kind} {} failed: {cause}", entry.name);
    let block = refuses.then(|| format!("{message}\nIt refuses when it fails. The user can {way_out}."));
    Verdict { notify: Some(message), block, ..Verdict::default() }
}

struct Job {
    setup: Setup,
    event: Arc<Event>,
    progress: Arc<Mutex<Progress>>,
}

impl Job {
    fn run(&self, runtime: &mut Runtime) -> Result<(), String> {
        let manifest = self.manifest(runtime)?;
        let (first, mut shared_event) = (lock(&self.progress).next, None);
        let selection = Selection::of(&self.event, &self.setup.project.root);
        for (index, entry) in manifest.entries.iter().enumerate().skip(first) {
            match entry.fires(&self.setup.project, &selection) {
                Ok(true) => lock(&self.progress).next = index,
                Ok(false) => continue,
                Err(error) => {
                    lock(&self.progress).result.errors.push(format!("{MANIFEST_FILE}: {}: {error}", entry.name));
                    continue;
                }
            }
            let started = Instant::now();
            let ended =
                runtime.timed(entry.timeout, |runtime| self.run_entry(runtime, entry, &selection, &mut shared_event));
            lock(&self.progress).record(entry, self.setup.lane, &self.event, ended, started.elapsed());
        }
        Ok(())
    }

    fn manifest(&self, runtime: &mut Runtime) -> Result<Arc<Manifest>, String> {
        let unusable = match &*lock(&self.progress) {
            Progress { manifest: Some(manifest), .. } => return Ok(manifest.clone()),
            progress => progress.unusable_manifest.clone(),
        };
        let mut manifest = Manifest::load(runtime, &self.call(runtime, Permissions::default()), unusable)?;
        if let Some(adjust) = &self.setup.adjust {
            manifest.entries.iter_mut().for_each(&**adjust);
        }
        Ok(lock(&self.progress).manifest.insert(manifest.into()).clone())
    }

    /// A project's script gets a Lua state and an event of its own, so it can change nothing that another sees.
    fn run_entry(
        &self,
        runtime: &mut Runtime,
        entry: &Entry,
        selection: &Selection,
        shared_event: &mut Option<Table>,
    ) -> mlua::Result<Verdict> {
        let Setup { project, lane, .. } = &self.setup;
        let script = Script::handler(&project.root, *lane, entry.script()).map_err(mlua::Error::runtime)?;
        let built_in = matches!(script, Script::BuiltIn { .. });
        let vm =
            if built_in { runtime.shared_vm()? } else { Vm::for_project(&runtime.watch, project.root.clone())?.into() };
        let shares_event = built_in && entry.paths.is_empty();
        let event = match shared_event.clone().filter(|_| shares_event) {
            Some(event) => event,
            None => runtime.watch.paused(|| values::event_to_lua(&vm.lua, project, selection, &entry.paths))?,
        };
        if shares_event {
            *shared_event = Some(event.clone());
        }
        vm.enter(self.call(runtime, entry.permissions.clone()), |lua| {
            let handler = match runtime.built_in_handlers.get(script.path()) {
                Some(loaded) => loaded.clone(),
                None => load_handler(lua, &script)?,
            };
            if built_in {
                runtime.built_in_handlers.insert(script.path().to_owned(), handler.clone());
            }
            values::verdict_from_lua(handler.call((event, convert::to_lua(lua, &entry.options)?))?, &entry.name)
        })
    }

    fn call(&self, runtime: &Runtime, permissions: Permissions) -> Call {
        let Setup { project, world, lane, .. } = self.setup.clone();
        Call { project, world, lane, event: self.event.clone(), permissions, watch: runtime.watch.clone() }
    }
}

fn load_handler(lua: &Lua, script: &Script) -> mlua::Result<Function> {
    match script.compile(lua)?.call(())? {
        Value::Function(handler) => Ok(handler),
        _ => Err(mlua::Error::runtime(format!("{} must return function(event, options)", script.path()))),
    }
}

fn lock(progress: &Mutex<Progress>) -> MutexGuard<'_, Progress> {
    progress.lock().unwrap_or_else(PoisonError::into_inner)
}
