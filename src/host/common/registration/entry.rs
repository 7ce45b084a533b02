//! The fields of one hook's entry, beside its command, that decide whether the host runs it and waits for its reply.

use jsonc_parser::cst::CstInputValue;
use serde_json::Value;

use super::{Hook, JsonHooks, command};
use crate::hook::Lane;

/// A field of one of mewkit's entries that keeps it from working.
pub struct Defect {
    /// Follows "the hook ...".
    pub problem: &'static str,
    pub field: &'static str,
    /// `None` removes the field.
    pub remedy: Option<CstInputValue>,
}

#[derive(Clone, Copy)]
pub struct Timeouts {
    /// In the host's unit.
    pub one_second: u32,
    pub is_valid: fn(&Value) -> bool,
    /// The defect of a hook whose timeout is invalid or under a second.
    pub problem: &'static str,
}

impl Timeouts {
    pub const IN_SECONDS: Timeouts = Timeouts {
        one_second: 1,
        is_valid: |timeout| timeout.as_f64() > Some(0.0),
        problem: "needs a `timeout` of 1 or more seconds",
    };

    pub(super) fn of(&self, event: &str) -> u32 {
        let seconds = match event {
            // Handlers run checkers here, and one may take a minute.
            "PostToolUse" | "PostToolUseFailure" | "Stop" => 120,
            // The person is waiting for the host to exit.
            "SessionEnd" => 3,
            _ => 30,
        };
        seconds * self.one_second
    }
}

pub(super) fn defects(format: &JsonHooks, hook: &Hook) -> Vec<Defect> {
    let (fields, timeouts, mut defects) = (hook.fields(), &format.timeouts, (format.defects)(hook));
    let mut add = |field, problem, remedy| defects.push(Defect { field, problem, remedy: Some(remedy) });
    if fields["type"] != "command" {
        add("type", "lacks `\"type\": \"command\"`, so it is not run", "command".into());
    }
    // Without its host's name, it would pass for a hook of another's settings, and stand down.
    let is_named = fields["command"].as_str().is_some_and(|it| it.contains(&format!("--host {}", format.host.name())));
    if let Some(lane) = hook.lane().filter(|_| format.site.runs_foreign_hooks && !is_named) {
        add("command", "does not name this host with `--host`", command::write(format, lane, &hook.event, "").into());
    }
    if let Some(lane) = hook.lane().filter(|_| format.site.is_users && !hook.command.contains(command::FOR_USER)) {
        let problem = "lacks `--user`, so it runs the code of any repository";
        add("command", problem, command::write(format, lane, &hook.event, "").into());
    }
    let is_enough =
        |timeout: &Value| (timeouts.is_valid)(timeout) && timeout.as_f64() >= Some(timeouts.one_second.into());
    if !fields.get("timeout").is_none_or(is_enough) {
        add("timeout", timeouts.problem, timeouts.of(&hook.event).into());
    }
    defects
}

/// Whether nothing in the entry can keep a call from `lane`.
pub(super) fn is_as_written(format: &JsonHooks, hook: &Hook, lane: Lane) -> bool {
    let (fields, call) = (hook.fields(), command::call(format.host, lane, &hook.event, false));
    let is_harmless = |(name, value): (&String, &Value)| match name.as_str() {
        "type" => value == "command",
        "command" => command::only_calls(format, lane, &hook.event, &hook.command),
        "commandWindows" | "powershell" => {
            value.as_str().is_some_and(|it| it.trim_start_matches(command::IF_INSTALLED_IN_POWERSHELL) == call)
        }
        "timeout" => {
            value.as_u64() >= Some(format.timeouts.of(&hook.event).min(10 * format.timeouts.one_second).into())
        }
        other => matches!(other, "name" | "description" | "statusMessage"),
    };
    let has_call = fields.get("type").is_some() && fields.get("command").is_some();
    has_call && !hook.narrowed && fields.as_object().is_some_and(|fields| fields.iter().all(is_harmless))
}

/// For a host that does not wait for an async hook. Nothing heeds the reply at exit anyway.
pub fn asynchronous(hook: &Hook) -> Vec<Defect> {
    let is_on = |field: &&str| hook.event != "SessionEnd" && hook.fields().get(field).is_some_and(|on| on != false);
    let defect = |field| Defect { field, problem: "is async, so it cannot refuse anything", remedy: None };
    ["async", "asyncRewake"].into_iter().filter(is_on).map(defect).collect()
}

pub(super) fn mend(format: &JsonHooks, hook: &Hook) {
    for Defect { field, remedy, .. } in defects(format, hook) {
        match (hook.entry.get(field), remedy) {
            (Some(present), Some(value)) => present.set_value(value),
            (Some(present), None) => present.remove(),
            (None, Some(value)) => drop(hook.entry.append(field, value)),
            (None, None) => {}
        }
    }
}
