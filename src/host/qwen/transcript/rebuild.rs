//! Qwen Code's hook calls, from its transcript.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::{
    hook,
    host::{
        common::transcript::rebuild::{Hook, Rebuild, Steps, items, plain, text},
        qwen::TOOL_FAILED,
    },
    usage::Charge,
};

#[derive(Default)]
pub struct Hooks {
    /// The calls that have no result yet.
    open: HashMap<String, Hook>,
    stopping: Option<Hook>,
}

impl Rebuild for Hooks {
    fn read(&mut self, line: &Value, charges: Vec<Charge>, steps: &mut Steps) -> bool {
        let parts = &line["message"]["parts"];
        match text(line, "type") {
            "system" => {
                steps.charge(charges);
                if line["subtype"] == "chat_compression" {
                    self.finish(steps);
                    steps.compaction(&Value::Null);
                }
            }
            "user" if line["subtype"].is_null() && !steps.in_subagent => {
                self.finish(steps);
                steps.continued = false;
                let sent = plain(parts);
                let typed = line["systemPayload"]["displayText"].as_str().unwrap_or(&sent);
                steps.push(Hook::new(hook::PROMPT, json!({ "prompt": sent, "submitted_prompt": typed })));
            }
            "user" => {}
            "assistant" => self.response(line, steps),
            "tool_result" => items(parts).iter().for_each(|part| self.result(part, &line["toolCallResult"], steps)),
            _ => return false,
        }
        true
    }

    fn finish(&mut self, steps: &mut Steps) {
        if let Some(stop) = self.stopping.take() {
            steps.push(stop);
        }
    }
}

impl Hooks {
    fn response(&mut self, line: &Value, steps: &mut Steps) {
        // A subagent's text and calls have a line each. Otherwise, a response after the last means a refused stop.
        if let Some(stop) = self.stopping.take().filter(|_| !steps.in_subagent) {
            steps.push(stop);
            steps.continued = true;
        }
        steps.model = line["model"].as_str().map(str::to_owned).or(steps.model.take());
        let parts = items(&line["message"]["parts"]);
        let calls = Vec::from_iter(parts.iter().filter_map(|part| part.get("functionCall")));
        if calls.is_empty() {
            let said = parts.iter().filter(|part| part["thought"] != true).map(|part| text(part, "text"));
            self.stopping = Some(steps.stop(&said.collect::<String>()));
        }
        for call in calls {
            let before = Hook::before_tool(text(call, "id"), text(call, "name"), call["args"].clone());
            self.open.insert(text(call, "id").to_owned(), before.copy());
            steps.push(before);
        }
    }

    fn result(&mut self, part: &Value, outcome: &Value, steps: &mut Steps) {
        let Some(before) = self.open.remove(text(&part["functionResponse"], "id")) else { return };
        let response = &part["functionResponse"]["response"];
        let succeeded = |content| {
            let response = json!({ "llmContent": content, "returnDisplay": outcome["resultDisplay"] });
            before.then(hook::AFTER_TOOL, "tool_response", response)
        };
        steps.push(match (response.get("error"), text(outcome, "executionStatus")) {
            (_, "not_started" | "cancelled") => return,
            (None, _) => succeeded(&response["output"]),
            // A hook replaced the result.
            (Some(replacement), "success") => succeeded(replacement),
            (Some(error), _) => before.then(TOOL_FAILED, "error", error.clone()),
        });
    }
}
