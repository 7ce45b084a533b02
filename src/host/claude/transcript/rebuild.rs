//! Claude Code's hook calls, from its transcript.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use crate::{
    hook,
    host::claude::TOOL_FAILED,
    host::common::transcript::rebuild::{Hook, Rebuild, Steps, items, plain, tagged, text},
    usage::Charge,
};

/// Lines that stand for no hook call.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "agent-name", "ai-title", "api-request", "api-request-blob", "api-request-route", "api-request-shape", "atis-latch",
    "call-started", "cost-state", "custom-title", "file-history-snapshot", "last-prompt", "mode", "permission-mode",
    "pr-link", "progress", "queue-operation", "summary", "tag", "tools-used",
];
/// How the user's lines start that reached no prompt hook.
const NOT_PROMPTS: [&str; 4] = ["<local-command-", "<bash-input>", "<bash-stdout>", "<bash-stderr>"];
/// How the errors start of calls that never ran.
const NEVER_RAN: [&str; 4] = ["PreToolUse:", "<tool_use_error>", "The user doesn't want", "Permission to use"];

#[derive(Default)]
pub struct Hooks {
    running: HashMap<String, Hook>,
    /// A resumed session may repeat its history.
    seen: HashSet<String>,
    /// The id of the last response, if it called no tool, and the stop that it leads to.
    stopping: Option<(String, Hook)>,
    background_agents: Vec<String>,
}

impl Rebuild for Hooks {
    fn read(&mut self, line: &Value, charges: Vec<Charge>, steps: &mut Steps) -> bool {
        if line["uuid"].as_str().is_some_and(|uuid| !self.seen.insert(uuid.to_owned())) {
            steps.charge(charges);
            return true;
        }
        if let Some(cwd) = line["cwd"].as_str() {
            steps.cwd = Some(cwd.to_owned());
        }
        match (text(line, "type"), text(line, "subtype")) {
            ("assistant", _) => self.response(&line["message"], charges, steps),
            ("user", _) => self.user(line, steps),
            ("system", "stop_hook_summary" | "turn_duration") => self.finish(steps),
            ("system", "compact_boundary") => {
                self.finish(steps);
                steps.compaction(&line["compactMetadata"]["trigger"]);
            }
            ("system", _) => {
                let notice = text(line, "content").strip_prefix("UserPromptSubmit operation blocked");
                if let Some((_, blocked)) = notice.and_then(|notice| notice.split_once("\nOriginal prompt: ")) {
                    self.prompt(blocked, steps);
                }
            }
            ("attachment", _) if line["attachment"]["type"] == "queued_command" => {
                self.prompt(&plain(&line["attachment"]["prompt"]), steps);
            }
            (kind, _) => return kind == "attachment" || BOOKKEEPING.contains(&kind),
        }
        true
    }

    fn finish(&mut self, steps: &mut Steps) {
        let Some((_, mut stop)) = self.stopping.take() else { return };
        let running = |id| json!({ "id": id, "type": "subagent", "status": "running" });
        stop.payload["background_tasks"] = self.background_agents.iter().map(running).collect();
        steps.push(stop);
    }
}

impl Hooks {
    fn response(&mut self, message: &Value, charges: Vec<Charge>, steps: &mut Steps) {
        let id = text(message, "id");
        if self.stopping.as_ref().is_some_and(|(earlier, _)| earlier != id) {
            self.finish(steps);
        }
        steps.charge(charges);
        // An API error ends the turn without a stop.
        if message["model"] == "<synthetic>" {
            return;
        }
        steps.model = message["model"].as_str().map(str::to_owned);
        let calls: Vec<_> = items(&message["content"]).iter().filter(|block| block["type"] == "tool_use").collect();
        let goes_on = matches!(text(message, "stop_reason"), "tool_use" | "pause_turn") || !calls.is_empty();
        self.stopping = (!goes_on).then(|| (id.to_owned(), steps.stop(&plain(&message["content"]))));
        for call in calls {
            let before = Hook::before_tool(text(call, "id"), text(call, "name"), call["input"].clone());
            steps.push(before.copy());
            self.running.insert(text(call, "id").to_owned(), before);
        }
    }

    fn user(&mut self, line: &Value, steps: &mut Steps) {
        let content = &line["message"]["content"];
        let results: Vec<_> = items(content).iter().filter(|block| block["type"] == "tool_result").collect();
        if !results.is_empty() {
            self.stopping = None;
            return results.into_iter().for_each(|result| self.result(line, result, steps));
        }
        let typed = plain(content);
        if typed.starts_with("[Request interrupted") {
            self.stopping = None;
        } else if typed.starts_with("Stop hook feedback") {
            self.finish(steps);
            steps.continued = true;
        } else if line["isMeta"] != true
            && line["isCompactSummary"] != true
            && !NOT_PROMPTS.iter().any(|start| typed.starts_with(start))
        {
            let command = tagged(&typed, "command-name").filter(|_| typed.starts_with("<command-"));
            let command = command.map(|name| format!("{name} {}", tagged(&typed, "command-args").unwrap_or_default()));
            self.prompt(command.as_deref().map_or(&typed, str::trim_end), steps);
        }
    }

    fn prompt(&mut self, prompt: &str, steps: &mut Steps) {
        self.finish(steps);
        let finished = tagged(prompt, "task-id");
        self.background_agents.retain(|agent| Some(agent.as_str()) != finished);
        steps.prompt(prompt);
    }

    fn result(&mut self, line: &Value, result: &Value, steps: &mut Steps) {
        let Some(before) = self.running.remove(text(result, "tool_use_id")) else { return };
        let (response, output) = (&line["toolUseResult"], plain(&result["content"]));
        if response["isAsync"] == true {
            self.background_agents.extend(response["agentId"].as_str().map(str::to_owned));
        }
        if result["is_error"] != true {
            let response = match response {
                Value::Null if before.payload["tool_name"] == "Bash" => json!({ "stdout": output }),
                Value::Null => output.into(),
                recorded => recorded.clone(),
            };
            steps.push(before.then(hook::AFTER_TOOL, "tool_response", response));
        } else if line["toolDenialKind"].is_null() && !NEVER_RAN.iter().any(|start| output.starts_with(start)) {
            steps.push(before.then(TOOL_FAILED, "error", output.into()));
        }
    }
}
