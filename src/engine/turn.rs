//! What the engine itself remembers between the calls of a session, so that verdicts mean the same on every host.

use std::sync::Arc;

use serde_json::Value;

use crate::{
    api::World,
    hook::{self, Decision, Event, Lane, Merged},
    host::Host,
    project::Project,
    state::State,
    text,
};

const MOST_STOP_BLOCKS: u64 = 5;
const MOST_WAITING_TEXTS: usize = 20;

/// Blocks of a stop since a person last typed, by agent.
const STOP_BLOCKS: &str = "engine:stop-blocks";
/// A hash and the length of the last reason for refusing a stop.
const STOP_REASON: &str = "engine:stop-reason";
/// A halt that the host could not carry out when it was decided.
const HALT: &str = "engine:halt";
const WAITING_CONTEXT: &str = "engine:context:";
const TOLD_PROBLEMS: &str = "engine:problems";

pub(super) struct Turn<'a> {
    pub project: &'a Project,
    pub world: &'a World,
    pub lane: Lane,
    pub host: Host,
    pub native_event: &'a str,
}

impl Turn<'_> {
    /// Before the scripts: decides whether a person typed the prompt, and if so starts afresh.
    pub fn begin(&self, event: &mut Event) {
        let Some(prompt) = &event.prompt else { return };
        if self.host.echoes_stop_reason() && self.is_stop_reason(event, prompt) {
            event.prompt = None;
        } else if self.lane == Lane::Run {
            let state = self.state(event);
            for key in [STOP_BLOCKS, HALT].into_iter().filter(|key| !state.get(key).is_null()) {
                let _ = state.update(self.project, key, |_| Value::Null);
            }
        }
    }

    /// After the scripts: fits the verdict to what the host can do now.
    pub fn settle<'p>(&self, event: &Event, verdict: &mut Merged, problems: impl Iterator<Item = &'p String>) {
        let state = self.state(event);
        if self.lane == Lane::Run {
            self.keep_halt(&state, event, verdict);
            self.limit_stop_blocks(&state, event, verdict);
            self.route_context(&state, event, verdict);
        }
        self.tell_problems(&state, verdict, problems.collect());
    }

    fn state(&self, event: &Event) -> Arc<State> {
        self.world.state(self.project, self.lane, Some(event.session()))
    }

    /// The host may add other hooks' reasons after ours.
    fn is_stop_reason(&self, event: &Event, prompt: &str) -> bool {
        let last = self.world.state(self.project, Lane::Run, Some(event.session())).get(STOP_REASON);
        let Some((hash, length)) = last["hash"].as_str().zip(last["length"].as_u64()) else { return false };
        let line_starts = [0].into_iter().chain(prompt.match_indices('\n').map(|(index, _)| index + 1));
        let mut candidates = line_starts.take(200).filter_map(|start| prompt[start..].get(..length as usize));
        candidates.any(|candidate| text::sha256(candidate) == hash)
    }

    fn keep_halt(&self, state: &State, event: &Event, verdict: &mut Merged) {
        if verdict.decision == Some(Decision::Halt) {
            if !self.host.can_halt(self.native_event) && event.name != hook::SESSION_START {
                let _ = state.update(self.project, HALT, |_| Merged::join(&verdict.reasons).into());
            }
        } else if let (hook::BEFORE_TOOL | hook::STOP, Value::String(reason)) = (event.name.as_str(), state.get(HALT)) {
            (verdict.decision, verdict.reasons) = (Some(Decision::Halt), vec![reason]);
        }
    }

    fn limit_stop_blocks(&self, state: &State, event: &Event, verdict: &mut Merged) {
        let continues = matches!(verdict.decision, Some(Decision::Block | Decision::Ask));
        if !continues || !matches!(event.name.as_str(), hook::STOP | hook::SUBAGENT_STOP) {
            return;
        }
        let agent = event.agent_id.as_deref().unwrap_or_default();
        let counted = state.update(self.project, STOP_BLOCKS, |old| {
            let mut counts = old.as_object().cloned().unwrap_or_default();
            counts.insert(agent.to_owned(), (old[agent].as_u64().unwrap_or(0) + 1).into());
            counts.into()
        });
        let reason = Merged::join(&verdict.reasons);
        let why = match counted {
            Ok(counts) if counts[agent].as_u64() > Some(MOST_STOP_BLOCKS) => format!("after {MOST_STOP_BLOCKS} blocks"),
            Err(_) if event.stop_hook_active => "because its blocks cannot be counted".to_owned(),
            _ => {
                if self.host.echoes_stop_reason() {
                    let mark =
                        serde_json::json!({ "hash": text::sha256(reason.trim()), "length": reason.trim().len() });
                    let _ = state.update(self.project, STOP_REASON, |_| mark);
                }
                return;
            }
        };
        (verdict.decision, verdict.reasons) = (None, Vec::new());
        let objection = text::one_line(&reason, 300);
        verdict.notices.push(format!("mewkit: letting the agent stop {why}. The objection stands: {objection}"));
    }

    /// Context that this event cannot carry waits for the same agent's next event that can.
    fn route_context(&self, state: &State, event: &Event, verdict: &mut Merged) {
        // A subagent that stops has no next event.
        let agent = event.agent_id.as_deref().filter(|_| event.name != hook::SUBAGENT_STOP).unwrap_or_default();
        let key = format!("{WAITING_CONTEXT}{agent}");
        let texts = |value: &Value| serde_json::from_value::<Vec<String>>(value.clone()).unwrap_or_default();
        if self.host.carries_context(self.native_event, verdict.decision) {
            if !state.get(&key).is_null() {
                let mut waiting = Vec::new();
                let taken = state.update(self.project, &key, |old| {
                    waiting = texts(old);
                    Value::Null
                });
                waiting.retain(|text| taken.is_ok() && !verdict.context.contains(text));
                verdict.context.splice(..0, waiting);
            }
        } else if !verdict.context.is_empty() {
            let new = Merged::join(&std::mem::take(&mut verdict.context));
            let saved = state.update(self.project, &key, |old| {
                let mut waiting = texts(old);
                waiting.retain(|text| *text != new);
                waiting.push(new);
                waiting.split_off(waiting.len().saturating_sub(MOST_WAITING_TEXTS)).into()
            });
            let lost = saved.err().map(|error| format!("mewkit: text for the model could not be kept: {error:#}"));
            verdict.notices.extend(lost);
        }
    }

    /// A fault in the settings is told once a session, and again beside anything else that is said.
    fn tell_problems(&self, state: &State, verdict: &mut Merged, mut problems: Vec<&String>) {
        if problems.is_empty() {
            return;
        }
        problems.dedup();
        let marks: Vec<Value> = problems.iter().map(|problem| text::sha256(problem)[..12].into()).collect();
        let is_new = |told: &Value, mark: &Value| !told.as_array().is_some_and(|told| told.contains(mark));
        let told = state.get(TOLD_PROBLEMS);
        let any_new = marks.iter().any(|mark| is_new(&told, mark));
        if any_new {
            let _ = state.update(self.project, TOLD_PROBLEMS, |told| {
                let new = marks.iter().filter(|mark| is_new(told, mark));
                told.as_array().into_iter().flatten().chain(new).cloned().collect()
            });
        }
        if any_new || !verdict.is_empty() {
            let lines: Vec<_> = problems.iter().map(|problem| format!("mewkit: {problem}")).collect();
            verdict.notices.push(lines.join("\n"));
        }
    }
}
