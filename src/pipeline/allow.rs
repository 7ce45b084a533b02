//! `##allow`: each lane notes the call that it refused last, and lets it through once a person has said so.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Pipeline;
use crate::{
    api::refusal::{ALLOWED, REFUSED, Refusal},
    engine::{FIRM_GUARDS, Report},
    hook::{self, Decision, Event, Merged},
    host::Host,
    project::state::State,
    text,
};

const MENTION: &str = "The user can type `##allow` to let this call through once.";
const CAP: &str = "budget-tracker";

impl Pipeline {
    /// Whether a person has allowed this call. Asking uses that up.
    pub(super) fn take_allowance(&self, event: &Event) -> bool {
        if let Some(is_allowed) = self.judges_again {
            return is_allowed;
        }
        let Some(state) = self.refusals(event) else { return false };
        let Some(allowed) = Refusal::kept(&state, ALLOWED).filter(|it| it.mark == mark(event)) else { return false };
        let mut is_ours = false;
        let taken = state.update(&self.project, ALLOWED, |now| {
            is_ours = now["mark"] == allowed.mark;
            if is_ours { Value::Null } else { now.clone() }
        });
        is_ours && taken.is_ok() && Refusal::can_be_lifted(&self.project)
    }

    /// Notes a refused call for `##allow`, and mentions that where it would help.
    pub(super) fn note_refusal(&self, host: Host, event: &Event, verdict: &mut Merged, reports: &[Report]) {
        let Some(state) = self.refusals(event) else { return };
        if !refuses(host, event, verdict.decision) {
            // A cap that has been raised no longer stands in the way of this call.
            if let Some(old) = Refusal::kept(&state, REFUSED).filter(|it| it.firm.is_some() && it.mark == mark(event)) {
                let _ = state.update(&self.project, REFUSED, |_| json!(Refusal { firm: None, ..old }));
            }
            return;
        }
        let objects = |report: &&Report| refuses(host, event, decision(report));
        let firm = reports.iter().filter(objects).find(|report| is_firm(report)).map(|report| report.name.clone());
        let words = event.tool.iter().map(|tool| tool.name.clone()).chain(event.target());
        let call = text::one_line(&Vec::from_iter(words).join(" "), 200);
        let refusal = Refusal { mark: mark(event), time: Timestamp::now().as_microsecond(), call, firm };
        let is_noted = state.update(&self.project, REFUSED, |_| json!(refusal)).is_ok();
        if is_noted && refusal.firm.is_none() && Refusal::can_be_lifted(&self.project) {
            verdict.reasons.push(MENTION.to_owned());
        }
    }

    fn refusals(&self, event: &Event) -> Option<Arc<State>> {
        let is_agents_call = event.name == hook::BEFORE_TOOL && event.session() != hook::PROBE_SESSION;
        (is_agents_call && self.judges_again.is_none())
            .then(|| self.world.state(&self.project, self.lane, Some(event.session())))
    }
}

/// Takes the refusals off an allowed call. A question that the host can ask is still asked.
pub(super) fn lift(host: Host, event: &Event, reports: &mut [Report]) {
    for report in reports.iter_mut().filter(|report| !is_firm(report)) {
        report.is_lifted = refuses(host, event, decision(report));
        (report.verdict.halt, report.verdict.block) = (None, None);
        report.verdict.ask.take_if(|_| !host.abilities(event).ask);
    }
}

fn decision(report: &Report) -> Option<Decision> {
    report.verdict.decision().map(|(decision, _)| decision)
}

fn refuses(host: Host, event: &Event, decision: Option<Decision>) -> bool {
    decision.is_some_and(|decision| decision != Decision::Ask || !host.abilities(event).ask)
}

fn is_firm(report: &Report) -> bool {
    report.name == CAP || FIRM_GUARDS.contains(&report.name.as_str())
}

/// A call's tool and subject. A model that makes a call again gives it another id, and words the rest anew.
fn mark(event: &Event) -> String {
    let tool = event.tool.as_ref().map_or("", |tool| &tool.name);
    let files = Vec::from_iter(event.edits.iter().map(|edit| &edit.place).chain(&event.reads).map(|it| &it.file));
    let subject = match &event.command {
        Some(command) => format!("{:?}", (command.trim(), &event.cwd)),
        None if files.is_empty() => event.input().to_string(),
        None => format!("{:?}", (files, &event.read_globs)),
    };
    text::sha256(format!("{tool} {subject}"))
}
