//! One hook call, from payload to reply. This is the only place where a host meets the engine: hooks, replays and
//! handler tests all come through `Pipeline::call`.

mod allow;
mod approve;
pub mod changes;
pub mod check;
pub mod detached;
mod fit;
pub mod live;
pub mod observe;
mod overlap;
mod record;
pub mod redact;
mod revise;
mod rules;
mod turn;

use std::sync::Arc;

use anyhow::{Result, bail};
use observe::Observer;
use serde_json::Value;
use turn::Turn;

use crate::{
    api::{Redaction, World},
    engine::{self, Engine, Inventory, Report},
    hook::{self, Decision, Event, Fitted, Lane, Merged, Verdict},
    host::{Host, common::transcript},
    project::Project,
    usage,
};

/// One lane of one project. A hook uses it for one call; a replay or a test for many.
pub struct Pipeline {
    project: Arc<Project>,
    world: Arc<World>,
    lane: Lane,
    pub engine: Engine,
    /// While the guards judge a rewritten call: whether a person has allowed the call that it was.
    judges_again: Option<bool>,
}

pub struct Outcome {
    pub event: Arc<Event>,
    /// One for each script that ran, in order.
    pub reports: Vec<Report>,
    /// What was decided.
    pub verdict: Merged,
    /// As much of it as the host can carry out.
    pub sent: Fitted,
    pub reply: Option<Value>,
}

impl Pipeline {
    pub fn new(project: Arc<Project>, lane: Lane, world: Arc<World>) -> Pipeline {
        Pipeline { engine: Engine::new(project.clone(), lane, world.clone()), project, world, lane, judges_again: None }
    }

    /// Fails when the guards are to judge a tool call that cannot be read.
    pub fn call(&mut self, host: Host, native_event: &str, payload: Value) -> Result<Outcome> {
        let mut event = host.read(native_event, payload, &self.project.root);
        if self.lane == Lane::Guard {
            require_a_subject(&event)?;
        }
        self.engine.expect(&event);
        let (project, world) = (self.project.clone(), self.world.clone());
        let turn = Turn::begin(&project, &world, self.lane, host, &mut event);
        changes::work_out(&mut event, &self.project);
        changes::take_faked(&mut event, &self.project, &self.world);
        turn.note_directory(&event);
        let hidden = self.redact_result(host, &mut event);
        let mut observer = Observer::begin(&self.project, &self.world, self.lane, &mut event);
        // After the snapshot, during which the worker has read the state.
        turn.start_afresh(&event);

        let uncounted = self.keep_reported_usage(host, &event).err();

        let event = Arc::new(event);
        let revised_in = project.clone();
        let revise = move |event: &Event, verdict: &Verdict| revise::event(host, &revised_in, event, verdict);
        let counts_ahead = self.lane == Lane::Run && event.name == hook::BEFORE_TOOL;
        let mut run = self.engine.run_while(&event, revise, &mut || {
            observer.commit(&event);
            // A script that has asked for the count will ask again, and is told of any failure then.
            if counts_ahead && usage::is_counted(&project, event.session()) {
                let _ = world.usage(&project, &event);
            }
        });
        self.apply_rules(&event, &mut run);
        let is_allowed = self.take_allowance(&event);
        if is_allowed {
            allow::lift(host, &event, &mut run.reports);
        }
        self.exchange_with_async(host, &event, &mut run);
        let mut verdict = run.merged();
        if let Some(revised) = run.revised.take() {
            revise::add_differences(&event, &revised, &mut verdict);
            if verdict.input.is_some() {
                self.judge_again(host, &revised, is_allowed, &mut verdict, &mut run.reports);
            }
        }
        verdict.notices.extend(uncounted.map(|error| format!("mewkit: a response was not counted: {error:#}")));

        self.weigh_approval(host, &event, &mut verdict, &mut run);
        self.note_refusal(host, &event, &mut verdict, &run.reports);
        observer.end(&event, &mut verdict);
        self.redact_verdict(host, &event, hidden.as_ref(), &mut verdict, &mut run);
        let has_objected = verdict.decision.is_some();
        turn.settle(&event, &mut verdict, &run.problems);
        if event.name == hook::STOP && has_objected && verdict.decision.is_none() {
            self.rest_holds(&event, &mut verdict);
        }
        let mut sent = fit::fit(host, &event, turn.route_texts(&event, &verdict));
        self.send_redacted(host, &event, hidden, &mut sent);
        let reply = host.encode(&event, &sent);
        Ok(Outcome { event, reports: run.reports, verdict, sent, reply })
    }

    fn keep_reported_usage(&self, host: Host, event: &Event) -> Result<()> {
        let charge = host.reported_usage(event).filter(|_| self.lane == Lane::Run && !self.world.is_replay);
        charge.map_or(Ok(()), |charge| transcript::keep_reported(&self.project, event, &charge))
    }

    /// The guards saw only the call that the host sent, so they judge the one that will really run.
    fn judge_again(
        &self,
        host: Host,
        revised: &Event,
        is_allowed: bool,
        verdict: &mut Merged,
        reports: &mut Vec<Report>,
    ) {
        let (project, world, lane) = (self.project.clone(), self.world.clone(), Lane::Guard);
        let mut guards =
            Pipeline { project, world, lane, engine: self.engine.for_lane(lane), judges_again: Some(is_allowed) };
        match guards.call(host, &revised.native_name, revised.raw.clone()) {
            Ok(judged) => {
                judged.reports.iter().for_each(|report| verdict.add(&report.verdict));
                reports.extend(judged.reports);
            }
            Err(error) => verdict.decide(Decision::Block, format!("mewkit: a rewritten call is refused: {error:#}")),
        }
    }
}

fn require_a_subject(event: &Event) -> Result<()> {
    match &event.tool {
        _ if event.name != hook::BEFORE_TOOL => Ok(()),
        None => bail!("the payload names no tool"),
        Some(tool) if tool.lacks_subject => bail!("the payload does not say what {} is to act on", tool.name),
        Some(_) => Ok(()),
    }
}

/// The real world, as scripts see it.
pub fn world() -> World {
    let load = |project: &Project, is_replay: bool| {
        if is_replay { redact::load_without_writing(project) } else { redact::load(project) }
    };
    let redaction = Redaction { load, reaches_result: redact::reaches_result };
    World::new(Host::all().map(|host| host.facts()).collect(), transcript::usage).with_redaction(redaction)
}

/// Loads both manifests and compiles each project script. No handler is run.
pub fn inspect(project: &Project) -> Inventory {
    engine::inspect(project, Arc::new(world()))
}

/// Calls the function that `lua/commands/NAME.lua` returns, so that a command and a hook share one policy.
pub fn call_command(project: &Project, lane: Lane, name: &str, argument: Value) -> Result<Value> {
    engine::call_command(project, Arc::new(world()), lane, name, argument)
}
