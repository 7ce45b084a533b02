//! Claude Code payloads made to order, so that a handler's tests go through the real decoder.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::TOOL_FAILED;
use crate::hook;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sample {
    event: String,
    session: String,
    agent: Option<String>,
    model: Option<String>,
    prompt: Option<String>,
    last_message: Option<String>,
    source: Option<String>,
    stop_hook_active: Option<bool>,
    background_agents: Option<usize>,
    call: Option<Call>,
    status: Option<Outcome>,
    output: Option<String>,
    /// Laid over the payload.
    raw: Option<Map<String, Value>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Call {
    Write { path: String, text: String },
    Edit { path: String, old: String, new: String },
    Read { path: String },
    Shell { command: String },
    Tool { name: String, input: Value },
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Ok,
    Failed,
    Unknown,
}

impl Sample {
    pub fn payload(self, root: &Path) -> Value {
        let failed = self.status == Some(Outcome::Failed);
        let task = json!({ "type": "subagent", "status": "running" });
        let mut payload = json!({
            "hook_event_name": if failed { TOOL_FAILED } else { &self.event },
            "session_id": self.session,
            "agent_id": self.agent,
            "model": self.model,
            "cwd": root,
            "prompt": self.prompt,
            "last_assistant_message": self.last_message,
            "source": self.source,
            "stop_hook_active": self.stop_hook_active,
            "background_tasks": vec![task; self.background_agents.unwrap_or(0).min(100)],
        });
        if let Some(call) = self.call {
            let (name, input) = match call {
                Call::Write { path, text } => ("Write".into(), json!({ "file_path": path, "content": text })),
                Call::Edit { path, old, new } => {
                    ("Edit".into(), json!({ "file_path": path, "old_string": old, "new_string": new }))
                }
                Call::Read { path } => ("Read".into(), json!({ "file_path": path })),
                Call::Shell { command } => ("Bash".into(), json!({ "command": command })),
                Call::Tool { name, input } => (name, input),
            };
            (payload["tool_name"], payload["tool_input"]) = (name.into(), input);
        }
        let output = self.output.unwrap_or_default();
        if failed {
            payload["error"] = output.into();
        } else if self.event == hook::AFTER_TOOL {
            let interrupted = self.status == Some(Outcome::Unknown);
            payload["tool_response"] = json!({ "stdout": output, "interrupted": interrupted });
        }
        for (key, value) in self.raw.unwrap_or_default() {
            payload[key] = value;
        }
        payload
    }
}
