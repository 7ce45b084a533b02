//! The fields of one hook's entry, beside its command, that decide whether the host runs it and waits for its reply.

use jsonc_parser::cst::CstInputValue;
use serde_json::Value;

use super::Hook;
use crate::host::Host;

/// A field of one of mewkit's entries that keeps it from working.
pub struct Defect {
    /// Follows "the hook ...".
    pub problem: &'static str,
    field: &'static str,
    /// `None` removes the field.
    remedy: Option<CstInputValue>,
}

impl Hook {
    pub fn defects(&self, host: Host) -> Vec<Defect> {
        let (fields, mut defects) = (self.fields(), Vec::new());
        let mut add = |field, problem, remedy| defects.push(Defect { field, problem, remedy });
        if fields["type"] != "command" {
            add("type", "lacks `\"type\": \"command\"`, so it is not run", Some("command".into()));
        }
        // Nothing heeds the reply at exit.
        if host != Host::Gemini && self.event != "SessionEnd" {
            for field in ["async", "asyncRewake"].into_iter().filter(|it| fields.get(it).is_some_and(|on| on != false))
            {
                add(field, "is async, so it cannot refuse anything", None);
            }
        }
        if host == Host::Claude && fields.get("shell").is_some_and(|shell| shell != "bash") {
            add("shell", "names a `shell` that its command is not written for", None);
        }
        if fields.get("timeout").is_some_and(|timeout| !is_enough(host, timeout)) {
            let problem = match host {
                Host::Gemini => "needs a `timeout` of 1000 or more, as Gemini CLI counts milliseconds",
                Host::Codex => "needs a `timeout` of 1 or more whole seconds",
                Host::Claude => "needs a `timeout` of 1 or more seconds",
            };
            add("timeout", problem, Some(timeout(host, &self.event).into()));
        }
        defects
    }

    pub(super) fn mend(&self, host: Host) {
        for Defect { field, remedy, .. } in self.defects(host) {
            match (self.entry.get(field), remedy) {
                (Some(present), Some(value)) => present.set_value(value),
                (Some(present), None) => present.remove(),
                (None, Some(value)) => drop(self.entry.append(field, value)),
                (None, None) => {}
            }
        }
    }
}

/// In the host's own unit.
pub(super) fn timeout(host: Host, event: &str) -> u32 {
    let seconds = match event {
        // Handlers run checkers here, and one may take a minute.
        "PostToolUse" | "PostToolUseFailure" | "Stop" => 120,
        // The person is waiting for the host to exit.
        "SessionEnd" => 3,
        _ => 30,
    };
    seconds * one_second(host)
}

fn is_enough(host: Host, timeout: &Value) -> bool {
    timeout.as_f64().is_some_and(|it| it >= one_second(host).into()) && (host != Host::Codex || timeout.is_u64())
}

fn one_second(host: Host) -> u32 {
    if host == Host::Gemini { 1000 } else { 1 }
}
