//! Passes a past session through today's guards and handlers, in a world where nothing is written and only git is started.
//!
//! The session goes on as it did, whatever they say, except that a tool call they refuse has no result.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::{
    api::World,
    engine::Report,
    hook::{self, Event, Kind, Lane, Output},
    host::common::transcript::{Hook, Playback},
    pipeline::{self, Outcome, Pipeline},
    project::Project,
    scrub::{
        Scrubber,
        known::{self, Known},
    },
    text,
};

pub const RAN: &str = "ran";
pub const SKIPPED: &str = "skipped";
pub const ERROR: &str = "error";
/// The engine redacts, not a script. It is heard under this name, as in `mewkit log`.
const REDACTION: &str = "redaction";
const SUBJECT_BYTES: usize = 200;

pub struct Replay {
    pub playback: Playback,
    pub events: u64,
    root: PathBuf,
    world: Arc<World>,
    lanes: [Pipeline; 2],
    only: Vec<String>,
    scrubber: Scrubber,
    values: Arc<Known>,
    /// Tool calls that were refused and whose results are still to come.
    refused: HashSet<String>,
}

/// An event that some script had something to say about.
#[derive(Serialize)]
pub struct Moment {
    pub time: Option<String>,
    pub event: String,
    pub agent_id: Option<String>,
    pub tool: Option<String>,
    /// The call's command, or its first path.
    pub subject: Option<String>,
    pub findings: Vec<Finding>,
    #[serde(skip)]
    pub timestamp: Option<Timestamp>,
}

#[derive(Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub handler: String,
    /// A kind of verdict, `SKIPPED` or `ERROR`.
    pub kind: &'static str,
    pub text: String,
    /// Its handler only observes, so the call went on.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub observed: bool,
}

/// How often each script ran, and what came of it.
pub type Summary = BTreeMap<String, Tally>;

/// By `RAN`, and by each kind of finding.
pub type Tally = BTreeMap<&'static str, u64>;

/// The faults of the project's settings and manifest. Fails if `only` names a script that would not run.
pub fn check(project: &Arc<Project>, only: &[String]) -> Result<Vec<String>> {
    let (mut entries, mut problems) = (Vec::new(), project.settings.problems.clone());
    for mut lane in lanes(project, &Arc::new(pipeline::world().for_replay())) {
        let (more_entries, more_problems) = lane.engine.entries();
        entries.extend(more_entries.into_iter().map(|(entry, _)| entry));
        problems.extend(more_problems);
    }
    let names: Vec<_> = entries.iter().map(|entry| entry.name.as_str()).collect();
    for name in only {
        match entries.iter().find(|entry| entry.name == *name) {
            None => bail!([problems, vec![text::unknown("handler", name, &names)]].concat().join("\n")),
            Some(entry) if !entry.enabled => problems.push(format!("{name} is switched off in the manifest")),
            Some(_) => {}
        }
    }
    Ok(problems)
}

impl Replay {
    /// Every script runs, since they share state. With names in `only`, just those are heard and obeyed.
    pub fn open(project: &Arc<Project>, transcript: &Path, only: &[String]) -> Result<Replay> {
        let world = Arc::new(pipeline::world().for_replay());
        Ok(Replay {
            playback: Playback::open(transcript, &project.root)?,
            events: 0,
            root: project.root.clone(),
            lanes: lanes(project, &world),
            values: world.known(project)?,
            world,
            only: only.to_vec(),
            scrubber: Scrubber::for_settings(&project.settings)?,
            refused: HashSet::new(),
        })
    }

    /// Plays one event, which may have no findings. `None` at the end of the session.
    pub fn step(&mut self, summary: &mut Summary) -> Result<Option<Moment>> {
        let Some(Hook { event: name, payload, time, call, agent }) = self.next_hook()? else { return Ok(None) };
        self.events += 1;
        let originals = match call.as_deref().filter(|_| name == hook::BEFORE_TOOL) {
            Some(call) => self.originals(call, &payload)?,
            None => HashMap::new(),
        };
        {
            let mut fakes = self.world.fakes();
            fakes.now = time;
            fakes.originals = originals;
            fakes.usage = Some(serde_json::to_value(self.playback.usage())?);
        }
        let host = self.playback.host;
        let [guards, handlers] = &mut self.lanes;
        let guarded = guards.call(host, host.native_event(name), payload.clone()).ok();
        let Outcome { event, reports, .. } = handlers.call(host, host.native_event(name), payload)?;

        let mut findings = Vec::new();
        if let Some(lines) = guarded.as_ref().filter(|_| self.only.is_empty()).and_then(redacted_lines) {
            let (tally, kind) = (summary.entry(REDACTION.to_owned()).or_insert_with(no_counts), Kind::Output.name());
            [RAN, kind].into_iter().for_each(|count| *tally.entry(count).or_default() += 1);
            findings.push(Finding { handler: REDACTION.to_owned(), kind, text: self.scrub(&lines), observed: false });
        }
        for report in guarded.iter().flat_map(|outcome| &outcome.reports).chain(&reports) {
            if !self.only.is_empty() && !self.only.contains(&report.name) {
                continue;
            }
            let tally = summary.entry(report.name.clone()).or_insert_with(no_counts);
            *tally.entry(RAN).or_default() += 1;
            for (kind, text) in said(report) {
                *tally.entry(kind).or_default() += 1;
                let (text, observed) = (self.scrub(&text), report.observed.is_some());
                findings.push(Finding { handler: report.name.clone(), kind, text, observed });
            }
        }
        if name == hook::BEFORE_TOOL
            && findings
                .iter()
                .any(|found| !found.observed && [Kind::Halt, Kind::Block].map(Kind::name).contains(&found.kind))
        {
            self.refused.extend(call);
        }
        Ok(Some(Moment {
            time: time.map(|time| time.to_string()),
            event: event.name.clone(),
            agent_id: agent,
            tool: event.tool.as_ref().map(|tool| tool.name.clone()),
            subject: if findings.is_empty() { None } else { self.subject(&event) },
            findings,
            timestamp: time,
        }))
    }

    fn next_hook(&mut self) -> Result<Option<Hook>> {
        loop {
            let hook = self.playback.next_hook()?;
            if !hook.as_ref().and_then(|hook| hook.call.as_ref()).is_some_and(|call| self.refused.remove(call)) {
                return Ok(hook);
            }
        }
    }

    /// What the files that a call edits held before it. A live hook reads the disk; a transcript tells only in the result.
    fn originals(&mut self, call: &str, payload: &Value) -> Result<HashMap<PathBuf, String>> {
        let host = self.playback.host;
        let edits = |name, payload| host.read(host.native_event(name), payload, &self.root).edits;
        if edits(hook::BEFORE_TOOL, payload.clone()).is_empty() {
            return Ok(HashMap::new());
        }
        let made = self.playback.result_of(call)?.into_iter().flat_map(|result| edits(hook::AFTER_TOOL, result));
        Ok(made.filter_map(|edit| Some((edit.place.file, edit.claim.original.clone()?))).collect())
    }

    fn subject(&self, event: &Event) -> Option<String> {
        let subject = event.command.clone().or_else(|| event.target())?;
        Some(text::one_line(&self.scrub(&subject), SUBJECT_BYTES))
    }

    fn scrub(&self, text: &str) -> String {
        self.scrubber.scrub(&self.values.hide(text)).into()
    }
}

/// The lines of a tool's result in which the model would have found a marker.
fn redacted_lines(outcome: &Outcome) -> Option<String> {
    let Some(Output::Redacted(_)) = outcome.sent.output else { return None };
    let shown = outcome.event.tool.as_ref()?.output.as_deref().unwrap_or_default();
    Some(Vec::from_iter(shown.lines().filter(|line| line.contains(known::MARKER)).map(str::trim)).join("\n"))
}

fn no_counts() -> Tally {
    Kind::ALL.map(Kind::name).into_iter().chain([SKIPPED, ERROR]).map(|kind| (kind, 0)).collect()
}

fn lanes(project: &Arc<Project>, world: &Arc<World>) -> [Pipeline; 2] {
    [Lane::Guard, Lane::Run].map(|lane| Pipeline::new(project.clone(), lane, world.clone()))
}

fn said(report: &Report) -> impl Iterator<Item = (&'static str, String)> {
    let faults = [(SKIPPED, &report.skipped), (ERROR, &report.error)];
    let faults = faults.into_iter().filter_map(|(kind, text)| Some((kind, text.clone()?)));
    report.said().map(|(kind, text)| (kind.name(), text)).chain(faults)
}
