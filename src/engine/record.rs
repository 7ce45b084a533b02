//! An outcome as the journal keeps it.

use super::{Outcome, Report};
use crate::{
    hook::Lane,
    journal::{Line, Run},
};

impl Outcome {
    pub fn journal_line(&self, lane: Lane) -> Line {
        let event = &self.event;
        Line {
            time: format!("{:.3}", jiff::Timestamp::now()),
            lane: lane.name().to_owned(),
            host: event.host.to_owned(),
            event: event.name.clone(),
            session: event.session_id.clone(),
            agent: event.agent_id.clone(),
            tool: event.tool.as_ref().map(|tool| tool.name.clone()),
            target: event.target(),
            decision: self.verdict.decision.map(|decision| decision.name().to_owned()),
            error: None,
            handlers: self.reports.iter().map(Report::journal_run).collect(),
        }
    }
}

impl Report {
    /// Advice and notices often quote a file or a prompt, so of them only a leading `@@MARKER@@` is kept.
    fn journal_run(&self) -> Run {
        let (decision, context) = (self.verdict.decision(), self.verdict.context.as_deref());
        let notice = self.verdict.notify.as_deref().filter(|_| self.error.is_none());
        let marker = |text: &str| Some(format!("@@{}@@", text.strip_prefix("@@")?.split_once("@@")?.0));
        let said = match decision {
            Some((decision, reason)) => Some((decision.name(), Some(reason.to_owned()))),
            None => context.map(|text| ("context", marker(text))).or(notice.map(|text| ("notify", marker(text)))),
        };
        let model_bytes = context.map_or(0, str::len) + decision.map_or(0, |(_, reason)| reason.len());
        Run {
            name: self.name.clone(),
            micros: self.elapsed.as_micros() as u64,
            verdict: said.as_ref().map(|(kind, _)| (*kind).to_owned()),
            reason: said.and_then(|(_, reason)| reason),
            model_bytes: (model_bytes > 0).then_some(model_bytes),
            error: self.error.clone(),
            log: self.log.clone(),
        }
    }
}
