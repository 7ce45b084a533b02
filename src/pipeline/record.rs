//! An outcome as the journal keeps it.

use super::Outcome;
use crate::{
    engine::Report,
    hook::{Fitted, Kind, Lane, Output},
    journal::{Line, Run},
};

impl Outcome {
    pub fn journal_line(&self, lane: Lane) -> Line {
        let event = &self.event;
        Line {
            host: event.host.to_owned(),
            session: event.session_id.clone(),
            agent: event.agent_id.clone(),
            tool: event.tool.as_ref().map(|tool| tool.name.clone()),
            target: event.target(),
            decision: self.sent_kind().map(str::to_owned),
            redacted: lane == Lane::Guard && matches!(self.sent.output, Some(Output::Redacted(_))),
            handlers: self.reports.iter().map(journal_run).collect(),
            ..Line::now(lane.name(), &event.name)
        }
    }

    /// What the host was told to do, or what became of a decision that it cannot carry out.
    fn sent_kind(&self) -> Option<&'static str> {
        if self.sent.approve {
            return Some(Kind::Approve.name());
        }
        if self.verdict.decision.is_none() {
            let replaced = self.sent.output.as_ref().map(|_| Kind::Output);
            return self.sent.input.as_ref().map(|_| Kind::Rewrite).or(replaced).map(Kind::name);
        }
        Some(match &self.sent {
            Fitted { decision: Some((decision, _)), .. } => decision.name(),
            Fitted { context: Some(_), .. } => Kind::Context.name(),
            Fitted { notice: Some(_), .. } => Kind::Notify.name(),
            _ => "nothing",
        })
    }
}

/// Advice and notices often quote a file or a prompt, so of them only a leading `@@MARKER@@` is kept.
fn journal_run(report: &Report) -> Run {
    let (decision, context) = (report.spoken().decision(), report.spoken().context.as_deref());
    let marker = |text: &str| Some(format!("@@{}@@", text.strip_prefix("@@")?.split_once("@@")?.0));
    let said = report
        .said()
        .next()
        .map(|(kind, text)| (kind.name(), if decision.is_some() { Some(text) } else { marker(&text) }));
    let model_bytes = context.map_or(0, str::len) + decision.map_or(0, |(_, reason)| reason.len());
    Run {
        name: report.name.clone(),
        micros: report.elapsed.as_micros() as u64,
        observed: report.observed.is_some(),
        allowed: report.is_lifted,
        verdict: said.as_ref().map(|(kind, _)| (*kind).to_owned()),
        reason: said.and_then(|(_, reason)| reason),
        model_bytes: (model_bytes > 0 && report.observed.is_none()).then_some(model_bytes),
        error: report.error.clone(),
        log: report.log.clone(),
    }
}
