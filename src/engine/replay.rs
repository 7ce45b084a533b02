//! Passes a past session through today's guards and handlers, in a world where nothing is written or started.
//!
//! The session goes on as it did, whatever they say, except that a tool call they refuse has no result.

use std::{
    collections::{BTreeMap, HashSet},
    path::Path,
    sync::Arc,
};

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::Serialize;

use super::{Engine, Outcome, Report, World};
use crate::{
    hook::{self, Decision, Event, Lane},
    host::transcript::{Hook, Playback},
    project::Project,
    scrub::Scrubber,
    text,
};

const SUBJECT_BYTES: usize = 200;

pub struct Replay {
    pub playback: Playback,
    pub events: u64,
    world: Arc<World>,
    engines: [Engine; 2],
    only: Vec<String>,
    scrubber: Scrubber,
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
    pub kind: Kind,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Halt,
    Block,
    Ask,
    Context,
    Notify,
    Skipped,
    Error,
}

/// How often each script ran, and what came of it.
pub type Summary = BTreeMap<String, Tally>;

#[derive(Default, Serialize)]
pub struct Tally {
    pub ran: u64,
    pub halt: u64,
    pub block: u64,
    pub ask: u64,
    pub context: u64,
    pub notify: u64,
    pub skipped: u64,
    pub error: u64,
}

/// The faults of the project's settings and manifest. Fails if `only` names a script that would not run.
pub fn check(project: &Arc<Project>, only: &[String]) -> Result<Vec<String>> {
    let (mut entries, mut problems) = (Vec::new(), project.settings.problems.clone());
    for mut engine in engines(project, &Arc::new(World::replay())) {
        let (more_entries, more_problems) = engine.dispatcher.entries();
        entries.extend(more_entries);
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
        let world = Arc::new(World::replay());
        Ok(Replay {
            playback: Playback::open(transcript, &project.root)?,
            events: 0,
            engines: engines(project, &world),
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
        {
            let mut fakes = self.world.fakes();
            fakes.now = time;
            fakes.usage = Some(serde_json::to_value(self.playback.usage())?);
        }
        let host = self.playback.host;
        let [guards, handlers] = &mut self.engines;
        let guarded = guards.handle(host, host.native_event(name), payload.clone());
        let Outcome { event, reports, .. } = handlers.handle(host, host.native_event(name), payload);

        let mut findings = Vec::new();
        for report in guarded.reports.iter().chain(&reports) {
            if !self.only.is_empty() && !self.only.contains(&report.name) {
                continue;
            }
            let tally = summary.entry(report.name.clone()).or_default();
            tally.ran += 1;
            for (kind, text) in said(report) {
                *tally.of(kind) += 1;
                findings.push(Finding { handler: report.name.clone(), kind, text: self.scrubber.scrub(text).into() });
            }
        }
        if name == hook::BEFORE_TOOL && findings.iter().any(|found| matches!(found.kind, Kind::Halt | Kind::Block)) {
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

    fn subject(&self, event: &Event) -> Option<String> {
        let subject = event.command.clone().or_else(|| event.target())?;
        Some(text::one_line(&self.scrubber.scrub(&subject), SUBJECT_BYTES))
    }
}

impl Tally {
    fn of(&mut self, kind: Kind) -> &mut u64 {
        match kind {
            Kind::Halt => &mut self.halt,
            Kind::Block => &mut self.block,
            Kind::Ask => &mut self.ask,
            Kind::Context => &mut self.context,
            Kind::Notify => &mut self.notify,
            Kind::Skipped => &mut self.skipped,
            Kind::Error => &mut self.error,
        }
    }
}

fn engines(project: &Arc<Project>, world: &Arc<World>) -> [Engine; 2] {
    [Lane::Guard, Lane::Run].map(|lane| Engine::new(project.clone(), lane, world.clone()))
}

fn said(report: &Report) -> impl Iterator<Item = (Kind, &str)> {
    let verdict = &report.verdict;
    let decision = verdict.decision().map(|(decision, reason)| match decision {
        Decision::Halt => (Kind::Halt, reason),
        Decision::Block => (Kind::Block, reason),
        Decision::Ask => (Kind::Ask, reason),
    });
    // A failed script's notice only repeats its error.
    let notice = verdict.notify.as_deref().filter(|_| report.error.is_none());
    let others = [
        (Kind::Context, verdict.context.as_deref()),
        (Kind::Notify, notice),
        (Kind::Skipped, report.skipped.as_deref()),
        (Kind::Error, report.error.as_deref()),
    ];
    decision.into_iter().chain(others.into_iter().filter_map(|(kind, text)| Some((kind, text?))))
}
