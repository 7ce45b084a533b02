//! What mewkit itself remembers between the calls of a session, so that verdicts mean the same on every host.

use std::sync::Arc;

use serde_json::Value;

use super::fit;
use crate::{
    api::World,
    hook::{self, Decision, Event, Lane, Merged},
    host::{Host, common::registration},
    project::{Project, state::State, trust},
    text,
};

const MOST_OPEN_CALLS: usize = 8;
const MOST_WAITING_TEXTS: usize = 20;

/// Blocks of a stop since a person last typed, by agent.
const STOP_BLOCKS: &str = "engine:stop-blocks";
/// A hash and the length of the last reason for refusing a stop.
const STOP_REASON: &str = "engine:stop-reason";
/// A halt that the host could not carry out when it was decided.
const HALT: &str = "engine:halt";
const WAITING_CONTEXT: &str = "engine:context:";
const WAITING_NOTICES: &str = "engine:notices";
/// Where the latest calls that may change the directory began.
const BEGAN_IN: &str = "engine:began-in";
const TOLD_PROBLEMS: &str = "engine:problems";

pub(super) struct Turn<'a> {
    project: &'a Project,
    world: &'a World,
    lane: Lane,
    host: Host,
    state: Arc<State>,
}

impl<'a> Turn<'a> {
    /// Corrects the event by what earlier calls showed.
    pub fn begin(project: &'a Project, world: &'a World, lane: Lane, host: Host, event: &mut Event) -> Turn<'a> {
        world.refresh();
        let turn = Turn { project, world, lane, host, state: world.state(project, lane, Some(event.session())) };
        if host.facts().echoes_stop_reason && event.prompt.as_ref().is_some_and(|it| turn.is_stop_reason(event, it)) {
            event.prompt = None;
        }
        // After a `cd`, a host may report where the shell ended up.
        if event.name == hook::AFTER_TOOL
            && event.command.is_some()
            && let Some(directory) = turn.state.get(BEGAN_IN)[event.call_id()].as_str()
        {
            event.cwd = directory.into();
        }
        turn
    }

    /// A person's prompt ends a halt, and the count of blocked stops.
    pub fn start_afresh(&self, event: &Event) {
        if event.prompt.is_some() {
            for key in [STOP_BLOCKS, HALT].into_iter().filter(|key| !self.state.get(key).is_null()) {
                let _ = self.state.update(self.project, key, |_| Value::Null);
            }
        }
    }

    /// Before a command that may move the shell, notes where it begins.
    pub fn note_directory(&self, event: &Event) {
        let mut programs = event.script.iter().flat_map(|script| &script.commands).map(|it| it.program.as_str());
        let may_move = event.is_opaque() || programs.any(|it| matches!(it, "cd" | "pushd" | "popd" | "source" | "."));
        if event.name != hook::BEFORE_TOOL || !may_move {
            return;
        }
        let _ = self.state.update(self.project, BEGAN_IN, |old| {
            let earlier = old.as_object().into_iter().flatten().take(MOST_OPEN_CALLS);
            let others = earlier.filter(|(id, _)| **id != event.call_id()).map(|(id, at)| (id.clone(), at.clone()));
            [(event.call_id(), event.cwd.to_string_lossy().into())].into_iter().chain(others).collect()
        });
    }

    /// After the scripts: adds what still holds from earlier calls, and the faults of the user's set-up.
    pub fn settle(&self, event: &Event, verdict: &mut Merged, problems: &[String]) {
        self.keep_halt(event, verdict);
        self.limit_stop_blocks(event, verdict);
        if self.lane == Lane::Run && !self.world.is_replay {
            verdict.notices.extend(trust::notice(self.project));
        }
        if self.lane == Lane::Run && event.name == hook::SESSION_START && event.source.as_deref() != Some("compact") {
            verdict.notices.extend(self.project.settings.unmet_requirement().map(|it| format!("mewkit: {it}")));
            verdict
                .notices
                .extend(registration::outdated(&self.project.root, self.host).filter(|_| self.project.is_trusted()));
        }
        self.tell_problems(verdict, self.project.settings.problems.iter().chain(problems).collect());
    }

    /// The host may add other hooks' reasons after ours.
    fn is_stop_reason(&self, event: &Event, prompt: &str) -> bool {
        [Lane::Run, Lane::Guard].into_iter().any(|lane| {
            let last = self.world.state(self.project, lane, Some(event.session())).get(STOP_REASON);
            let Some((hash, length)) = last["hash"].as_str().zip(last["length"].as_u64()) else { return false };
            let line_starts = [0].into_iter().chain(prompt.match_indices('\n').map(|(index, _)| index + 1));
            let mut candidates = line_starts.take(200).filter_map(|start| prompt[start..].get(..length as usize));
            candidates.any(|candidate| text::sha256(candidate) == hash)
        })
    }

    fn keep_halt(&self, event: &Event, verdict: &mut Merged) {
        if verdict.decision == Some(Decision::Halt) {
            if !self.host.abilities(event).halt && event.name != hook::SESSION_START {
                let _ = self.state.update(self.project, HALT, |_| Merged::join(&verdict.reasons).into());
            }
        } else if let (hook::BEFORE_TOOL | hook::STOP, Value::String(reason)) =
            (event.name.as_str(), self.state.get(HALT))
        {
            (verdict.decision, verdict.reasons) = (Some(Decision::Halt), vec![reason]);
        } else if event.name == "PreModelRequest"
            && self.host.abilities(event).halt
            && let Value::String(reason) = self.state.get(HALT)
        {
            (verdict.decision, verdict.reasons) = (Some(Decision::Halt), vec![reason]);
            let _ = self.state.update(self.project, HALT, |_| Value::Null);
        }
    }

    fn limit_stop_blocks(&self, event: &Event, verdict: &mut Merged) {
        let continues = matches!(verdict.decision, Some(Decision::Block | Decision::Ask));
        if !continues || !matches!(event.name.as_str(), hook::STOP | hook::SUBAGENT_STOP) {
            return;
        }
        let agent = event.agent_id.as_deref().unwrap_or_default();
        let counted = self.state.update(self.project, STOP_BLOCKS, |old| {
            let mut counts = old.as_object().cloned().unwrap_or_default();
            counts.insert(agent.to_owned(), (old[agent].as_u64().unwrap_or(0) + 1).into());
            counts.into()
        });
        let reason = Merged::join(&verdict.reasons);
        let most = self.project.settings.number("stop.maxBlocks").unwrap_or_default();
        let why = match counted {
            Ok(counts) if counts[agent].as_f64() > Some(most) => format!("after {most} blocks"),
            Err(_) if event.stop_hook_active => "because its blocks cannot be counted".to_owned(),
            _ => {
                if self.host.facts().echoes_stop_reason {
                    let mark =
                        serde_json::json!({ "hash": text::sha256(reason.trim()), "length": reason.trim().len() });
                    let _ = self.state.update(self.project, STOP_REASON, |_| mark);
                }
                return;
            }
        };
        (verdict.decision, verdict.reasons) = (None, Vec::new());
        let objection = text::one_line(&reason, 300);
        verdict.notices.push(format!("mewkit: letting the agent stop {why}. The objection stands: {objection}"));
    }

    /// Texts that this event cannot carry wait for the next that can, the model's for the same agent's.
    pub fn route_texts(&self, event: &Event, verdict: &Merged) -> Merged {
        let (mut verdict, can) = (verdict.clone(), self.host.abilities(event));
        // A subagent that stops has no next event.
        let agent = event.agent_id.as_deref().filter(|_| event.name != hook::SUBAGENT_STOP).unwrap_or_default();
        let carries_context = fit::carries_context(can, event, verdict.decision);
        let kept = self.route(&format!("{WAITING_CONTEXT}{agent}"), carries_context, &mut verdict.context);
        verdict
            .notices
            .extend(kept.err().map(|error| format!("mewkit: text for the model could not be kept: {error:#}")));
        let _ = self.route(WAITING_NOTICES, can.notify, &mut verdict.notices);
        verdict
    }

    /// Puts what is waiting under `key` in front of `texts`, or else makes `texts` wait there.
    fn route(&self, key: &str, can_send: bool, texts: &mut Vec<String>) -> anyhow::Result<()> {
        let list = |value: &Value| serde_json::from_value::<Vec<String>>(value.clone()).unwrap_or_default();
        if can_send && !self.state.get(key).is_null() {
            let mut waiting = Vec::new();
            let taken = self.state.update(self.project, key, |old| {
                waiting = list(old);
                Value::Null
            });
            waiting.retain(|text| taken.is_ok() && !texts.contains(text));
            texts.splice(..0, waiting);
        } else if !can_send && !texts.is_empty() {
            let new = Merged::join(&std::mem::take(texts));
            self.state.update(self.project, key, |old| {
                let mut waiting = list(old);
                waiting.retain(|text| *text != new);
                waiting.push(new);
                waiting.split_off(waiting.len().saturating_sub(MOST_WAITING_TEXTS)).into()
            })?;
        }
        Ok(())
    }

    /// A fault in the settings is told once a session, and again beside anything else that is said.
    fn tell_problems(&self, verdict: &mut Merged, mut problems: Vec<&String>) {
        if problems.is_empty() {
            return;
        }
        problems.dedup();
        let marks: Vec<Value> = problems.iter().map(|problem| text::sha256(problem)[..12].into()).collect();
        let is_new = |told: &Value, mark: &Value| !told.as_array().is_some_and(|told| told.contains(mark));
        let told = self.state.get(TOLD_PROBLEMS);
        let any_new = marks.iter().any(|mark| is_new(&told, mark));
        if any_new {
            let _ = self.state.update(self.project, TOLD_PROBLEMS, |told| {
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
