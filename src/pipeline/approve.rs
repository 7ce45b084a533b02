//! Decides whether an `approve` stands. Where it does not, the user is asked, as they would be without it.

use serde_json::Value;

use super::{Pipeline, changes, require_a_subject};
use crate::{
    engine::Run,
    hook::{self, Decision, Event, Lane, Merged},
    host::Host,
    text,
};

/// Marks of the latest calls that a script wanted the user to confirm. That question arrives as a permission request.
const ASKED: &str = "engine:asked";
const MOST_ASKED: usize = 64;
/// Their prompt is no permission, but the user's answer.
const QUESTIONS: [&str; 2] = ["ExitPlanMode", "AskUserQuestion"];

impl Pipeline {
    pub(super) fn weigh_approval(&self, host: Host, event: &Event, verdict: &mut Merged, run: &mut Run) {
        if event.name == hook::BEFORE_TOOL && verdict.decision == Some(Decision::Ask) {
            let mark = mark(event, verdict.input.as_ref().unwrap_or(event.input()));
            let _ =
                self.world.state(&self.project, self.lane, Some(event.session())).update(&self.project, ASKED, |old| {
                    let others = old.as_array().into_iter().flatten().filter(|other| **other != mark).cloned();
                    [mark.clone()].into_iter().chain(others).take(MOST_ASKED).collect()
                });
        }
        let Some(cause) = verdict.approve.then(|| self.objection(host, event, verdict)).flatten() else { return };
        verdict.approve = false;
        for report in run.reports.iter_mut().filter(|report| report.verdict.approve) {
            report.verdict.approve = false;
            report.log.push(format!("its `approve` was dropped: {cause}"));
            if !host.abilities(event).approve {
                run.problems.push(format!("the `approve` of {} was dropped: {cause}", report.name));
            }
        }
    }

    fn objection(&self, host: Host, event: &Event, verdict: &Merged) -> Option<String> {
        if !host.abilities(event).approve {
            return Some(format!("{} cannot take one without overriding your deny rules", host.title()));
        }
        let mut names = event.tool.iter().flat_map(|tool| tool.aliases.iter().copied().chain([tool.name.as_str()]));
        if names.any(|name| QUESTIONS.contains(&name)) {
            return Some("only a person approves a plan or answers a question".to_owned());
        }
        let mark = mark(event, event.input());
        let was_asked = |lane| {
            let asked = self.world.state(&self.project, lane, Some(event.session())).get(ASKED);
            asked.as_array().is_some_and(|asked| asked.contains(&mark))
        };
        if verdict.decision.is_some() || [Lane::Run, Lane::Guard].into_iter().any(was_asked) {
            return Some("another script has decided on this call".to_owned());
        }
        // Another hook may have rewritten the call since the guards saw it. Its snapshot was taken then.
        let mut call = host.read(host.native_event(hook::BEFORE_TOOL), event.raw.clone(), &self.project.root);
        if let Err(error) = require_a_subject(&call) {
            return Some(format!("{error:#}"));
        }
        changes::work_out(&mut call, &self.project);
        let judged = self.engine.for_lane(Lane::Guard).run(&call.into(), |event, _| Ok(event.clone()));
        let objector = judged.reports.iter().find(|report| report.verdict.decision().is_some());
        objector.map(|report| format!("the guard {} objects to this call", report.name))
    }
}

/// Stands for a call at both events, of which only the first has its id.
fn mark(event: &Event, input: &Value) -> Value {
    let (name, key) = event.tool.as_ref().map_or(("", None), |tool| (&*tool.name, tool.subject_key));
    text::sha256(format!("{name}{}", key.and_then(|key| input.get(key)).unwrap_or(input)))[..16].into()
}
