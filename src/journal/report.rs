//! What mewkit did, summed from the journal.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use serde::Serialize;

use super::{Line, Run};

/// What a script can have done, as the report counts it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Deed {
    Refusals,
    Questions,
    Allowed,
    Redactions,
    Rewrites,
    ErrorsCaught,
    StopsSentBack,
    Failures,
}

/// How often each handler did a thing.
pub type Counts = BTreeMap<Deed, BTreeMap<String, usize>>;

#[derive(Default, Serialize)]
pub struct Report {
    pub sessions: usize,
    pub hook_calls: usize,
    /// How long at least one hook of a session was running.
    pub added_ms: f64,
    pub done: Counts,
    /// What the scripts that only observe would have done.
    pub observed: Counts,
}

impl Report {
    pub fn of(lines: &[Line], since: Timestamp) -> Report {
        let (mut report, mut spans) = (Report::default(), Vec::new());
        for line in lines {
            let Some(time) = line.time.parse::<Timestamp>().ok().filter(|time| *time >= since) else { continue };
            let of_scripts = || line.handlers.iter().map(|run| run.micros).fold(0, u64::saturating_add);
            let end = time.as_microsecond();
            spans.push((&line.session, end.saturating_sub_unsigned(line.micros.unwrap_or_else(of_scripts)), end));
            report.add(line);
        }
        report.hook_calls = spans.len();
        report.sessions = spans.iter().filter_map(|(session, ..)| session.as_ref()).collect::<HashSet<_>>().len();
        // The lanes run side by side, so time that they share counts once.
        spans.sort_unstable();
        for spans in spans.chunk_by(|a, b| a.0 == b.0) {
            let (mut micros, mut reached) = (0.0, i64::MIN);
            for &(_, start, end) in spans {
                micros += end.saturating_sub(start.max(reached)).max(0) as f64;
                reached = reached.max(end);
            }
            report.added_ms += micros / 1000.0;
        }
        report
    }

    fn add(&mut self, line: &Line) {
        let count = |counts: &mut Counts, deed, name: &str| {
            *counts.entry(deed).or_default().entry(name.to_owned()).or_default() += 1;
        };
        if line.redacted {
            count(&mut self.done, Deed::Redactions, "redaction");
        }
        if line.error.is_some() {
            count(&mut self.done, Deed::Failures, "mewkit");
        }
        for run in &line.handlers {
            if let Some(deed) = deed(line, run) {
                count(if run.observed { &mut self.observed } else { &mut self.done }, deed, &run.name);
            }
            if run.error.is_some() {
                count(&mut self.done, Deed::Failures, &run.name);
            }
        }
    }
}

fn deed(line: &Line, run: &Run) -> Option<Deed> {
    if run.allowed {
        return Some(Deed::Allowed);
    }
    let was_sent = |decision: &str| run.observed || line.decision.as_deref() == Some(decision);
    let is_alone = || !line.handlers.iter().any(|it| !it.observed && it.verdict.as_deref() == Some("block"));
    match (run.verdict.as_deref()?, line.event.as_str()) {
        ("block" | "ask", "Stop" | "SubagentStop") => was_sent("block").then_some(Deed::StopsSentBack),
        ("block", "PostToolUse") => run.error.is_none().then_some(Deed::ErrorsCaught),
        ("context", _) => run.reason.as_ref().filter(|marker| marker.ends_with("_ERROR@@")).map(|_| Deed::ErrorsCaught),
        // That is how a guard answers `##help` or `##undo`.
        ("halt", "UserPromptSubmit") if line.lane == "guard" => None,
        ("block" | "halt", _) => Some(Deed::Refusals),
        ("ask", _) if was_sent("ask") => Some(Deed::Questions),
        // The host could not ask.
        ("ask", _) => (was_sent("block") && is_alone()).then_some(Deed::Refusals),
        ("rewrite" | "output", _) => Some(Deed::Rewrites),
        _ => None,
    }
}
