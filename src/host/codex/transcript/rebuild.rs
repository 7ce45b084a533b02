//! Codex's hook calls, from its rollout. A model calls tools directly, or from a script that only leaves their results.

use std::{collections::HashMap, fmt::Write};

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use crate::{
    hook,
    host::common::transcript::rebuild::{Hook, Rebuild, Steps, items, plain, text},
    text::shell_quoted,
    usage::Charge,
};

const BOOKKEEPING: [&str; 3] = ["token_usage_record", "world_state", "inter_agent_communication_metadata"];
const SHELL_TOOLS: [&str; 4] = ["exec_command", "shell", "shell_command", "local_shell"];
const REFUSED: &str = "blocked by PreToolUse hook";

#[derive(Default)]
pub struct Hooks {
    /// A subagent's rollout opens with a copy of its parent's, which ends at this ordinal.
    own_from: Option<u64>,
    /// Calls of the current response. Their hooks run after its usage is written.
    announced: Vec<Hook>,
    running: HashMap<String, Hook>,
    /// The calls that the current script spells out and has not made yet.
    scripted: Vec<Hook>,
    last_message: String,
}

impl Rebuild for Hooks {
    fn read(&mut self, line: &Value, charges: Vec<Charge>, steps: &mut Steps) -> bool {
        steps.charge(charges);
        let payload = &line["payload"];
        if line["ordinal"].as_u64().is_some_and(|ordinal| Some(ordinal) < self.own_from) {
            return true;
        }
        match (text(line, "type"), text(payload, "type")) {
            ("session_meta", _) => {
                self.own_from.get_or_insert(payload["subagent_history_start_ordinal"].as_u64().unwrap_or(0));
            }
            ("turn_context", _) => {
                steps.cwd = payload["cwd"].as_str().map(str::to_owned);
                steps.model = payload["model"].as_str().map(str::to_owned);
            }
            ("compacted", _) => steps.compaction(&Value::Null),
            ("response_item", "function_call" | "custom_tool_call" | "local_shell_call") => self.call(payload, steps),
            ("response_item", "function_call_output" | "custom_tool_call_output") => self.output(payload, steps),
            ("event_msg", "item_completed") => self.item(&payload["item"], steps),
            ("event_msg", "user_message") => steps.prompt(text(payload, "message")),
            ("event_msg", "task_complete" | "turn_complete") => {
                self.finish(steps);
                steps.push(steps.stop(text(payload, "last_agent_message")));
            }
            ("event_msg", "turn_aborted") => self.finish(steps),
            (kind, _) => return matches!(kind, "event_msg" | "response_item") || BOOKKEEPING.contains(&kind),
        }
        true
    }

    fn finish(&mut self, steps: &mut Steps) {
        for before in self.announced.drain(..) {
            steps.push(before.copy());
            self.running.insert(before.call.clone().unwrap_or_default(), before);
        }
    }
}

impl Hooks {
    fn call(&mut self, call: &Value, steps: &Steps) {
        let id = text(call, "call_id");
        let arguments = serde_json::from_str(text(call, "arguments")).unwrap_or_else(|_| call["action"].clone());
        let before = match call["name"].as_str().unwrap_or("local_shell") {
            "exec" if call["input"].is_string() => return self.scripted = spelled_out(id, text(call, "input")),
            "apply_patch" => patch(id, call["input"].as_str().unwrap_or(text(&arguments, "input"))),
            // These only wait on a command or script that is already running.
            "write_stdin" | "wait" => return,
            name if SHELL_TOOLS.contains(&name) => {
                let mut before = shell(id, &command_line(arguments.get("cmd").unwrap_or(&arguments["command"])));
                if let Some(directory) = arguments["workdir"].as_str() {
                    let cwd = std::path::Path::new(steps.cwd.as_deref().unwrap_or_default()).join(directory);
                    before.payload["cwd"] = cwd.to_string_lossy().into();
                }
                before
            }
            name => Hook::before_tool(id, &format!("{}{name}", text(call, "namespace")), arguments),
        };
        self.announced.push(before);
    }

    fn item(&mut self, item: &Value, steps: &mut Steps) {
        let id = text(item, "id");
        let (rebuilt, output) = match text(item, "type") {
            "UserMessage" => return steps.prompt(&plain(&item["content"])),
            "AgentMessage" => return self.last_message = plain(&item["content"]),
            "HookPrompt" => {
                steps.push(steps.stop(&self.last_message));
                return steps.continued = true;
            }
            "CommandExecution" if item["source"] != "user_shell" => {
                let mut before = shell(id, &command_line(&item["command"]));
                before.payload["cwd"] = item["cwd"].as_str().map(path_of_url).into();
                (before, text(item, "aggregated_output"))
            }
            "FileChange" => (patch(id, &patch_text(&item["changes"])), text(item, "stdout")),
            "McpToolCall" => {
                let name = format!("mcp__{}__{}", text(item, "server"), text(item, "tool"));
                (Hook::before_tool(id, &name, item["arguments"].clone()), text(&item["result"]["content"][0], "text"))
            }
            _ => return self.finish(steps),
        };
        self.finish(steps);
        let before = self.running.remove(id).unwrap_or_else(|| {
            let made = self.scripted.iter().position(|call| call.payload["tool_name"] == rebuilt.payload["tool_name"]);
            made.map(|index| self.scripted.remove(index));
            steps.push(rebuilt.copy());
            rebuilt
        });
        let exit_code = item["exit_code"].as_i64().or((item["status"] == "completed").then_some(0));
        // No hook follows a patch that failed, or a call that the user declined.
        if exit_code.is_some() {
            steps.push(after(&before, output, exit_code));
        }
    }

    /// The result as the model saw it: the only record of a refused call, and of any call in an older rollout.
    fn output(&mut self, result: &Value, steps: &mut Steps) {
        self.finish(steps);
        let (id, output) = (text(result, "call_id"), plain(&result["output"]));
        let (header, body) = output.split_once("Output:\n").unwrap_or((&output, &output));
        if header.starts_with("Script failed") && body.contains(REFUSED) {
            return self.scripted.drain(..).take(1).for_each(|refused| steps.push(refused));
        }
        if header.contains("Process running") {
            return;
        }
        let Some(before) = self.running.remove(id) else { return };
        let labelled = |line: &str| {
            line.strip_prefix("Exit code: ").or(line.strip_prefix("Process exited with code "))?.parse().ok()
        };
        let structured: Value = serde_json::from_str(&output).unwrap_or_default();
        let exit_code = structured["metadata"]["exit_code"].as_i64().or_else(|| header.lines().find_map(labelled));
        let ran = match text(&before.payload, "tool_name") {
            "Bash" => exit_code.is_some(),
            "apply_patch" => exit_code == Some(0),
            _ => !header.contains(REFUSED) && !header.starts_with("unsupported call"),
        };
        if ran {
            let body = structured["output"].as_str().filter(|_| exit_code.is_some()).unwrap_or(body);
            steps.push(after(&before, body, exit_code));
        }
    }
}

fn shell(id: &str, command: &str) -> Hook {
    Hook::before_tool(id, "Bash", json!({ "command": command }))
}

fn patch(id: &str, patch: &str) -> Hook {
    Hook::before_tool(id, "apply_patch", json!({ "command": patch }))
}

/// Codex itself sends no `exit_code`. It spares the decoder a search of the rollout.
fn after(before: &Hook, output: &str, exit_code: Option<i64>) -> Hook {
    let mut after = before.then(hook::AFTER_TOOL, "tool_response", output.into());
    after.payload["exit_code"] = exit_code.into();
    after
}

/// A command as hooks see it, from a string or from the arguments that ran it.
fn command_line(command: &Value) -> String {
    let words: Vec<&str> = items(command).iter().filter_map(Value::as_str).collect();

    match (command.as_str(), words.as_slice()) {
        (Some(line), _) | (_, &[_, "-lc" | "-c", line] | &[.., "-Command", line]) => line.to_owned(),
        _ => words.iter().copied().map(shell_quoted).collect::<Vec<_>>().join(" "),
    }
}

fn path_of_url(url: &str) -> String {
    url.strip_prefix("file://")
        .map_or(url.into(), |encoded| percent_decode_str(encoded).decode_utf8_lossy())
        .into_owned()
}

/// A patch that makes the recorded changes.
fn patch_text(changes: &Value) -> String {
    let mut patch = String::from("*** Begin Patch\n");
    for (path, change) in changes.as_object().into_iter().flatten() {
        let _ = match text(change, "type") {
            "delete" => writeln!(patch, "*** Delete File: {path}"),
            "add" => {
                let added: String = text(change, "content").lines().flat_map(|line| ["+", line, "\n"]).collect();
                write!(patch, "*** Add File: {path}\n{added}")
            }
            _ => {
                let moved = change["move_path"].as_str().map(|to| format!("*** Move to: {to}\n")).unwrap_or_default();
                let lines = text(change, "unified_diff").lines().filter(|line| !line.starts_with('\\'));
                let hunks: String = lines.flat_map(|l| [if l.starts_with("@@") { "@@" } else { l }, "\n"]).collect();
                write!(patch, "*** Update File: {path}\n{moved}{hunks}")
            }
        };
    }
    patch + "*** End Patch\n"
}

/// The commands and patches that a script gives as plain string literals, in order.
fn spelled_out(id: &str, script: &str) -> Vec<Hook> {
    let call = |call: &str| match call.split_once('(')? {
        ("exec_command", arguments) => Some(shell(id, &literal(arguments.split_once("cmd")?.1.split_once(':')?.1)?)),
        ("apply_patch", arguments) => Some(patch(id, &literal(arguments)?)),
        _ => None,
    };
    script.split("await tools.").skip(1).filter_map(call).collect()
}

/// The JavaScript string at the start of `source`.
fn literal(source: &str) -> Option<String> {
    let mut characters = source.trim_start().chars();
    let quote = characters.next().filter(|quote| "\"'`".contains(*quote))?;
    let mut value = String::new();
    loop {
        value.push(match characters.next()? {
            character if character == quote => return Some(value),
            '\\' => match characters.next()? {
                'n' => '\n',
                't' => '\t',
                other => other,
            },
            character => character,
        });
    }
}
