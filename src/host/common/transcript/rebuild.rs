//! Turns a transcript's lines back into the payloads that its host sent to hooks.

use std::collections::VecDeque;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{hook, usage::Charge};

/// One hook call.
pub struct Hook {
    /// Our name for the event.
    pub event: &'static str,
    pub payload: Value,
    pub time: Option<Timestamp>,
    /// The same before and after one tool call.
    pub call: Option<String>,
    pub agent: Option<String>,
}

pub trait Rebuild {
    /// Adds the steps that a line stands for, its charges among them. False for a line of no known kind.
    fn read(&mut self, line: &Value, charges: Vec<Charge>, steps: &mut Steps) -> bool;

    /// Adds what was waiting for a later line.
    fn finish(&mut self, steps: &mut Steps);
}

pub enum Step {
    Hook(Hook),
    Charge(Charge),
    /// Text that may name the project's directory.
    Clue(String),
}

/// One transcript's steps that are ready, and what the next ones will have in common.
pub struct Steps {
    pub queue: VecDeque<(Option<Timestamp>, Step)>,
    pub in_subagent: bool,
    pub time: Option<Timestamp>,
    pub cwd: Option<String>,
    pub model: Option<String>,
    /// A hook has continued the current turn.
    pub continued: bool,
}

impl Hook {
    pub fn new(event: &'static str, payload: Value) -> Hook {
        Hook { event, payload, time: None, call: None, agent: None }
    }

    pub fn before_tool(call: &str, name: &str, input: Value) -> Hook {
        let payload = json!({ "tool_name": name, "tool_input": input, "tool_use_id": call });
        Hook { call: Some(call.to_owned()), ..Hook::new(hook::BEFORE_TOOL, payload) }
    }

    /// The call that follows this one when its tool has run.
    pub fn then(&self, event: &'static str, field: &str, result: Value) -> Hook {
        let mut payload = self.payload.clone();
        payload[field] = result;
        Hook { call: self.call.clone(), ..Hook::new(event, payload) }
    }

    pub fn copy(&self) -> Hook {
        Hook { call: self.call.clone(), ..Hook::new(self.event, self.payload.clone()) }
    }
}

impl Steps {
    pub fn new(in_subagent: bool, time: Option<Timestamp>, cwd: Option<String>) -> Steps {
        Steps { queue: VecDeque::new(), in_subagent, time, cwd, model: None, continued: false }
    }

    /// Moves the clock on to a line's time. It never goes back.
    pub fn advance_to(&mut self, time: &Value) {
        self.time = self.time.max(time.as_str().and_then(|time| time.parse().ok()));
    }

    pub fn push(&mut self, mut hook: Hook) {
        hook.time = hook.time.or(self.time);
        for (field, value) in [("cwd", &self.cwd), ("model", &self.model)] {
            if let Some(value) = value.as_deref().filter(|_| hook.payload[field].is_null()) {
                hook.payload[field] = value.into();
            }
        }
        self.queue.push_back((hook.time, Step::Hook(hook)));
    }

    pub fn charge(&mut self, charges: Vec<Charge>) {
        self.queue.extend(charges.into_iter().map(|charge| (self.time, Step::Charge(charge))));
    }

    pub fn prompt(&mut self, text: &str) {
        self.continued = false;
        if !self.in_subagent {
            self.push(Hook::new(hook::PROMPT, json!({ "prompt": text })));
        }
    }

    /// The end of a turn as of now, to be pushed once a later line shows that the turn did end here.
    pub fn stop(&self, last_message: &str) -> Hook {
        let event = if self.in_subagent { hook::SUBAGENT_STOP } else { hook::STOP };
        let payload = json!({ "stop_hook_active": self.continued, "last_assistant_message": last_message });
        Hook { time: self.time, ..Hook::new(event, payload) }
    }

    pub fn compaction(&mut self, trigger: &Value) {
        let trigger = json!({ "trigger": trigger.as_str().unwrap_or("auto") });
        self.push(Hook::new("PreCompact", trigger.clone()));
        self.push(Hook::new(hook::SESSION_START, json!({ "source": "compact" })));
        self.push(Hook::new("PostCompact", trigger));
    }
}

pub fn text<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap_or_default()
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Content as hosts write it: a string, or a list of parts of which some have `text`.
pub fn plain(content: &Value) -> String {
    let parts = items(content).iter().filter_map(|part| part["text"].as_str());
    content.as_str().into_iter().chain(parts).collect::<Vec<_>>().join("\n")
}

/// What stands between `<tag>` and `</tag>`.
pub fn tagged<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0)
}
