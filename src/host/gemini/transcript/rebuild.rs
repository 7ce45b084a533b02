//! Gemini CLI's hook calls, from its transcript.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::{
    hook,
    host::common::transcript::rebuild::{Hook, Rebuild, Step, Steps, items, plain, text},
    usage::Charge,
};

/// The id of the message in which the host describes the workspace to the model.
const WORKSPACE_MESSAGE: &str = "d04923d38bb0f6017037e74183378ef4";

#[derive(Default)]
pub struct Hooks {
    /// The messages and tool calls seen, and whether each is dealt with. A message is written again as it advances.
    seen: HashMap<String, bool>,
    stopping: Option<Hook>,
    prompt: String,
}

impl Rebuild for Hooks {
    fn read(&mut self, line: &Value, charges: Vec<Charge>, steps: &mut Steps) -> bool {
        let is_new = line["id"].as_str().is_none_or(|id| self.seen.insert(id.to_owned(), true).is_none());
        match text(line, "type") {
            "user" if is_new => self.user(line, steps),
            "gemini" => {
                steps.charge(charges);
                let calls = items(&line["toolCalls"]);
                if !calls.is_empty() {
                    self.stopping = None;
                } else if is_new && !steps.in_subagent {
                    let reply = plain(&line["content"]);
                    let payload = json!({ "prompt": self.prompt, "prompt_response": reply, "stop_hook_active": false });
                    self.stopping = Some(Hook { payload, ..steps.stop("") });
                }
                calls.iter().for_each(|call| self.start(call, steps));
                calls.iter().for_each(|call| self.end(call, steps));
            }
            "user" | "info" | "warning" | "error" => {}
            _ => return ["sessionId", "$set", "$patch", "$rewindTo"].iter().any(|key| line.get(key).is_some()),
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
    fn user(&mut self, line: &Value, steps: &mut Steps) {
        let content = &line["content"];
        let typed = items(content).iter().filter_map(|part| part["text"].as_str());
        let typed = typed.filter(|part| !(part.starts_with("<hook_context>") && part.ends_with("</hook_context>")));
        let typed: String = content.as_str().into_iter().chain(typed).collect();
        if line["id"] == WORKSPACE_MESSAGE || typed.starts_with("<session_context>") {
            steps.queue.push_back((steps.time, Step::Clue(typed)));
        } else if items(content).iter().any(|part| part.get("functionResponse").is_some()) {
            self.stopping = None;
        } else if !typed.is_empty() {
            self.finish(steps);
            steps.prompt(&typed);
            self.prompt = typed;
        }
    }

    fn start(&mut self, call: &Value, steps: &mut Steps) {
        if !self.seen.contains_key(text(call, "id")) {
            self.seen.insert(text(call, "id").to_owned(), false);
            steps.push(before(call));
        }
    }

    fn end(&mut self, call: &Value, steps: &mut Steps) {
        let has_ended = matches!(text(call, "status"), "success" | "error");
        if !has_ended || self.seen.insert(text(call, "id").to_owned(), true) == Some(true) {
            return;
        }
        let result = &call["result"][0]["functionResponse"]["response"];
        let mut response = json!({ "llmContent": result["output"], "returnDisplay": call["resultDisplay"] });
        if call["status"] == "error" {
            if text(result, "error").starts_with("Tool execution blocked") {
                return;
            }
            response["llmContent"] = result["error"].clone();
            response["error"] = json!({ "message": result["error"] });
        }
        steps.advance_to(&call["timestamp"]);
        steps.push(before(call).then(hook::AFTER_TOOL, "tool_response", response));
    }
}

fn before(call: &Value) -> Hook {
    let payload = json!({ "tool_name": call["name"], "tool_input": call["args"] });
    Hook { call: Some(text(call, "id").to_owned()), ..Hook::new(hook::BEFORE_TOOL, payload) }
}
