//! Copilot CLI's hook calls, from its transcript.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::{
    hook,
    host::common::{
        text_at,
        transcript::rebuild::{Hook, Rebuild, Steps, items, text},
    },
    usage::Charge,
};

/// Kinds of line that stand for no hook call, by the start of their names.
const OTHER_KINDS: [&str; 10] =
    ["session", "assistant", "user", "tool", "subagent", "hook", "system", "permission", "skill", "abort"];

#[derive(Default)]
pub struct Hooks {
    open_calls: HashMap<String, Hook>,
    /// Each running subagent's latest words.
    replies: HashMap<String, String>,
}

impl Rebuild for Hooks {
    fn read(&mut self, line: &Value, charges: Vec<Charge>, steps: &mut Steps) -> bool {
        let (data, agent) = (&line["data"], text_at(line, "agentId").map(str::to_owned));
        steps.charge(charges);
        steps.model = text_at(data, "model").map(str::to_owned).or(steps.model.take());
        let hook = match (text(line, "type"), &agent) {
            // A source is the host, a hook or another agent.
            ("user.message", None) if text_at(data, "source").is_none_or(|source| source == "user") => {
                steps.prompt(text(data, "content"));
                None
            }
            ("assistant.message", Some(agent)) => {
                self.replies.insert(agent.clone(), text(data, "content").to_owned());
                None
            }
            ("assistant.message", None) if items(&data["toolRequests"]).is_empty() => {
                let stop = steps.stop(text(data, "content"));
                steps.continued = true;
                Some(stop)
            }
            ("tool.execution_start", _) => Some(self.start(data)),
            ("tool.execution_complete", _) => self.end(data),
            ("subagent.started", _) => Some(Hook::new("SubagentStart", json!({}))),
            ("subagent.completed", Some(agent)) => {
                let reply = self.replies.remove(agent).unwrap_or_default();
                Some(Hook::new(hook::SUBAGENT_STOP, json!({ "last_assistant_message": reply })))
            }
            ("session.compaction_start", _) => Some(Hook::new("PreCompact", json!({ "trigger": "auto" }))),
            (kind, _) => return kind.split('.').next().is_some_and(|start| OTHER_KINDS.contains(&start)),
        };
        if let Some(hook) = hook {
            steps.push(Hook { agent, ..hook });
        }
        true
    }

    fn finish(&mut self, _: &mut Steps) {}
}

impl Hooks {
    fn start(&mut self, data: &Value) -> Hook {
        // As a command, a patch has its paths moved to this project.
        let input = data["arguments"].as_str().map_or_else(|| data["arguments"].clone(), |it| json!({ "command": it }));
        let before = Hook::before_tool(text(data, "toolCallId"), text(data, "toolName"), input);
        self.open_calls.insert(text(data, "toolCallId").to_owned(), before.copy());
        before
    }

    fn end(&mut self, data: &Value) -> Option<Hook> {
        let (before, error) = (self.open_calls.remove(text(data, "toolCallId"))?, &data["error"]);
        let (kind, shown) = match data["success"] == true {
            true => ("success", text(&data["result"], "content")),
            false if matches!(text(error, "code"), "denied" | "rejected") => return None,
            false => ("failure", text(error, "message")),
        };
        Some(before.then(hook::AFTER_TOOL, "tool_result", json!({ "result_type": kind, "text_result_for_llm": shown })))
    }
}
