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
    Entry, Report, Run,
    manifest::{DEFAULT_TIMEOUT, Manifest, Overruns},
    runtime::{Lost, Runtime, Vm, Worker, values},
    script::Script,
    selection::Selection,
};
use crate::{
    api::{Call, Permissions, Trace, World, convert},
    hook::{self, Event, Kind, Lane, Verdict},
    project::{Project, layers::Origin},
    text,
};

type Revise = Arc<dyn Fn(&Event, &Verdict) -> Result<Event, String> + Send + Sync>;
type Adjust = Arc<dyn Fn(&mut Entry) + Send + Sync>;

#[derive(Clone)]
pub(super) struct Setup {
    pub project: Arc<Project>,
    pub world: Arc<World>,
    pub lane: Lane,
    pub adjust: Option<Adjust>,
}

#[derive(Default)]
struct Progress {
    manifest: Option<Arc<Manifest>>,
    overruns: Arc<Overruns>,
    /// The entry that is running, or is to be looked at next.
    next: usize,
    result: Run,
}

/// Loads the manifest, unless it is loaded, and runs the scripts for `event` if there is one.
pub(super) fn run(
    worker: &mut Worker,
    setup: &Setup,
    manifest: &mut Option<Arc<Manifest>>,
    call: Option<(Arc<Event>, Revise)>,
    meanwhile: &mut dyn FnMut(),
) -> Run {
    let shared = Arc::new(Mutex::new(Progress { manifest: manifest.take(), ..Progress::default() }));
    let (event, revise) = call.unzip();
    let event = event.unwrap_or_else(|| Event::at(&setup.project.root).into());
    loop {
        let job = Job { setup: setup.clone(), event: event.clone(), revise: revise.clone(), progress: shared.clone() };
        let started = worker.start(move |runtime| job.run(runtime));
        meanwhile();
        let lost = match started.and_then(|started| worker.finish(started)) {
            Ok(Ok(())) => break,
            Ok(Err(cause)) => Lost::Failed(cause),
            Err(lost) => lost,
        };
        if !lock(&shared).step_over(lost, setup.lane, &event) {
            break;
        }
    }
    let mut progress = lock(&shared);
    *manifest = progress.manifest.take();
    progress.result.errors.splice(..0, manifest.iter().flat_map(|manifest| manifest.problems.clone()));
    std::mem::take(&mut progress.result)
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
            None => {
                let cause = lost.explain(DEFAULT_TIMEOUT).0;
                if self.overruns.blame(&cause) {
                    return true;
                }
                let engine = Entry::named("engine".to_owned());
                self.record(&engine, lane, event, (Err(cause), Trace::default()), Duration::ZERO);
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
        report.observed = entry.observe.then(|| std::mem::take(&mut report.verdict));
        self.result.reports.push(report);
        self.result.problems.extend(problems);
        self.next += 1;
    }
}

type Ended = (Result<Verdict, String>, Trace);

fn decides(verdict: &Verdict) -> bool {
    verdict.approve || verdict.said().any(|(kind, _)| !matches!(kind, Kind::Context | Kind::Notify))
}

fn failure_verdict(entry: &Entry, lane: Lane, event: &Event, cause: &str) -> Verdict {
    let (kind, refuses, way_out) = match lane {
        Lane::Run => {
            ("handler", entry.blocks_on_error, format!("fix it, or set enabled = false in {}", entry.changed_in()))
        }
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
    /// `None` when only the manifest is wanted.
    revise: Option<Revise>,
    progress: Arc<Mutex<Progress>>,
}

impl Job {
    fn run(mut self, runtime: &mut Runtime) -> Result<(), String> {
        let manifest = self.manifest(runtime)?;
        self.setup.world.set_options(manifest.clone());
        let Some(revise) = self.revise.clone() else { return Ok(()) };
        loop {
            self.event = lock(&self.progress).result.revised.clone().unwrap_or(self.event);
            if !self.run_until_revised(runtime, &manifest, &revise) {
                return Ok(());
            }
        }
    }

    /// False when the last entry has run.
    fn run_until_revised(&self, runtime: &mut Runtime, manifest: &Manifest, revise: &Revise) -> bool {
        let (first, mut shared_event) = (lock(&self.progress).next, None);
        let selection = Selection::of(&self.event, &self.setup.project.root);
        for (index, entry) in manifest.entries.iter().enumerate().skip(first) {
            match manifest.fires(entry, &self.setup.project, &selection) {
                Ok(true) => lock(&self.progress).next = index,
                Ok(false) => continue,
                Err(error) => {
                    lock(&self.progress).result.errors.push(format!(
                        "{}: {}: {error}",
                        entry.last_layer().manifest(),
                        entry.name
                    ));
                    continue;
                }
            }
            if let Some(fault) = manifest.altered(entry).map(str::to_owned) {
                let errors = &mut lock(&self.progress).result.errors;
                errors.extend((!errors.contains(&fault)).then_some(fault));
                continue;
            }
            if entry.is_async && self.setup.world.detaches && self.event.stage.is_none() {
                lock(&self.progress).result.deferred.push(entry.name.clone());
                continue;
            }
            let started = Instant::now();
            let mut ended = runtime.timed(entry.timeout, |runtime| {
                self.run_entry(runtime, manifest, entry, &selection, &mut shared_event)
            });
            if entry.is_async && ended.0.as_ref().is_ok_and(decides) {
                ended.0 = Err("an async handler decides nothing; it may return only `context` and `notify`".to_owned());
            }
            let revised = self.revised_by(entry, &mut ended, revise);
            let mut progress = lock(&self.progress);
            progress.record(entry, self.setup.lane, &self.event, ended, started.elapsed());
            if let Some(revised) = revised {
                progress.result.revised = Some(revised.into());
                return true;
            }
        }
        false
    }

    /// A rewrite or an output that cannot be carried out is taken off the verdict, and the user and the journal told.
    fn revised_by(&self, entry: &Entry, (result, trace): &mut Ended, revise: &Revise) -> Option<Event> {
        let may_approve = entry.may_approve() && self.event.name == hook::PERMISSION_REQUEST;
        if result.as_ref().is_ok_and(|verdict| verdict.approve && !may_approve) {
            let own = Origin::Person.manifest();
            *result = Err(format!("`approve` is only for PermissionRequest, and only for an entry in {own}"));
        }
        let verdict = result.as_mut().ok().filter(|verdict| verdict.rewrite.is_some() || verdict.output.is_some())?;
        let (key, event) =
            if verdict.rewrite.is_some() { ("rewrite", hook::BEFORE_TOOL) } else { ("output", hook::AFTER_TOOL) };
        if !entry.permissions.rewrite {
            *result = Err(format!("`{key}` needs permissions = {{ rewrite = true }} in its manifest entry"));
            return None;
        }
        if self.event.name != event || (verdict.rewrite.is_some() && verdict.output.is_some()) {
            *result = Err("`rewrite` is only for PreToolUse, and `output` only for PostToolUse".to_owned());
            return None;
        }
        if entry.observe {
            return None;
        }
        let revised = revise(&self.event, verdict).map_err(|cause| {
            (verdict.rewrite, verdict.output) = (None, None);
            trace.log.push(format!("its `{key}` was dropped: {cause}"));
            trace.problems.push(format!("the `{key}` of {} was dropped: {cause}", entry.name));
        });
        revised.ok()
    }

    fn manifest(&self, runtime: &mut Runtime) -> Result<Arc<Manifest>, String> {
        let overruns = match &*lock(&self.progress) {
            Progress { manifest: Some(manifest), .. } => return Ok(manifest.clone()),
            progress => progress.overruns.clone(),
        };
        // Only hooks use the cache: other commands may have promised to write nothing.
        let may_cache = self.revise.is_some() && !self.setup.world.is_replay;
        let mut manifest = Manifest::load(runtime, &self.call(runtime, Permissions::default()), &overruns, may_cache)?;
        if let Some(adjust) = &self.setup.adjust {
            manifest.entries.iter_mut().for_each(&**adjust);
        }
        Ok(lock(&self.progress).manifest.insert(manifest.into()).clone())
    }

    /// A project's script gets a Lua state and an event of its own, so it can change nothing that another sees.
    fn run_entry(
        &self,
        runtime: &mut Runtime,
        manifest: &Manifest,
        entry: &Entry,
        selection: &Selection,
        shared_event: &mut Option<Table>,
    ) -> mlua::Result<Verdict> {
        let Setup { project, lane, .. } = &self.setup;
        let (script, layer) = manifest.script(entry, *lane).map_err(mlua::Error::runtime)?;
        let built_in = layer.is_none();
        let vm = match layer {
            Some(layer) => Vm::for_layer(&runtime.watch, layer)?.into(),
            None => runtime.shared_vm()?,
        };
        let shares_event = built_in && entry.paths.is_empty();
        let event = match shared_event.clone().filter(|_| shares_event) {
            Some(event) => event,
            None => runtime.watch.paused(|| values::event_to_lua(&vm.lua, project, selection, &entry.paths))?,
        };
        if shares_event {
            *shared_event = Some(event.clone());
        }
        vm.enter(self.call(runtime, entry.permissions.clone()), |lua| {
            let handler = handler_of(runtime, lua, &script)?;
            values::verdict_from_lua(handler.call((event, convert::to_lua(lua, &entry.options)?))?, &entry.name)
        })
    }

    fn call(&self, runtime: &Runtime, permissions: Permissions) -> Call {
        let Setup { project, world, lane, .. } = self.setup.clone();
        Call { project, world, lane, event: self.event.clone(), permissions, watch: runtime.watch.clone() }
    }
}

/// The function that a script returns. A built-in script is loaded only once.
pub(super) fn handler_of(runtime: &mut Runtime, lua: &Lua, script: &Script) -> mlua::Result<Function> {
    if let Some(loaded) = runtime.built_in_handlers.get(script.path()) {
        return Ok(loaded.clone());
    }
    let Value::Function(handler) = script.compile(lua)?.call(())? else {
        return Err(mlua::Error::runtime(format!("{} must return function(event, options)", script.path())));
    };
    if let Script::BuiltIn { path, .. } = script {
        runtime.built_in_handlers.insert(path.clone(), handler.clone());
    }
    Ok(handler)
}

fn lock(progress: &Mutex<Progress>) -> MutexGuard<'_, Progress> {
    progress.lock().unwrap_or_else(PoisonError::into_inner)
}
