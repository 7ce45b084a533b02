//! Cursor. Written from its documentation and its users' reports, and not run. It also runs the hooks in Claude Code's
//! settings, with payloads of its own.

mod decode;
mod setup;

use std::{env, path::PathBuf};

use serde_json::{Map, Value, json};

use super::{
    Adapter, FailedCommands, Host, Setup, Transcripts,
    common::{ToolCall, as_text, text_at},
};
use crate::{
    hook::{
        AFTER_TOOL, Abilities, BEFORE_TOOL, Decision, Event, Fitted, HostFacts, Output, PROMPT, SESSION_START, STOP,
        SUBAGENT_STOP,
    },
    usage::{Charge, Counts, Service},
};

const TOOL_FAILED: &str = "postToolUseFailure";
/// Follows `preToolUse` for a command. Only here can a hook make the user confirm it.
const BEFORE_COMMAND: &str = "beforeShellExecution";

static FACTS: HostFacts = HostFacts {
    name: "cursor",
    title: "Cursor",
    directories: &[".cursor"],
    settings: &[".cursor/hooks.json"],
    credentials: &[
        ".cursor/auth.json",
        ".config/cursor/auth.json",
        "AppData/Roaming/Cursor/auth.json",
        "Cursor/User/globalStorage/state.vscdb",
    ],
    programs: &["cursor-agent"],
    session_variable: None,
    renamed_events: &[
        (SESSION_START, "sessionStart"),
        (PROMPT, "beforeSubmitPrompt"),
        (BEFORE_TOOL, "preToolUse"),
        (BEFORE_TOOL, BEFORE_COMMAND),
        (AFTER_TOOL, "postToolUse"),
        (AFTER_TOOL, TOOL_FAILED),
        ("PostToolUseFailure", TOOL_FAILED),
        (STOP, "stop"),
        ("SubagentStart", "subagentStart"),
        (SUBAGENT_STOP, "subagentStop"),
        ("PreCompact", "preCompact"),
        ("SessionEnd", "sessionEnd"),
    ],
    refused_events: &[],
    echoes_stop_reason: true,
};

pub const HOST: Host = Host(&Cursor);

struct Cursor;

impl Adapter for Cursor {
    fn facts(&self) -> &'static HostFacts {
        &FACTS
    }

    fn recognises(&self, _: &str, payload: &Value) -> bool {
        payload.get("cursor_version").is_some()
    }

    /// Of several folders in a workspace, the one whose hook this is. A hook starts there.
    fn session_directory(&self, payload: &Value) -> Option<PathBuf> {
        let roots = payload["workspace_roots"].as_array()?.iter().filter_map(Value::as_str);
        let roots = Vec::from_iter(roots.map(|root| PathBuf::from(decode::local_path(root))));
        env::current_dir().ok().filter(|here| roots.contains(here)).or(roots.into_iter().next())
    }

    fn decode(&self, call: &mut ToolCall) {
        decode::event(call, self.session_directory(call.payload));
    }

    fn reported_usage(&self, event: &Event) -> Option<Charge> {
        let payload = &event.raw;
        let all_input = payload["input_tokens"].as_u64().filter(|_| event.name == STOP)?;
        let count = |key: &str| payload[key].as_u64().unwrap_or(0);
        let (read, written) = (count("cache_read_tokens"), count("cache_write_tokens"));
        Some(Charge {
            id: format!("{}:{}", text_at(payload, "generation_id")?, count("loop_count")),
            service: Service::of(event.model.clone()),
            counts: Counts::from_whole_input(all_input, read, written, count("output_tokens")),
        })
    }

    fn abilities(&self, event: &Event) -> Abilities {
        let (name, native) = (event.name.as_str(), event.native_name.as_str());
        let has_result = name == AFTER_TOOL && native != TOOL_FAILED;
        let is_mcp = event.tool.as_ref().is_some_and(|tool| tool.name.starts_with("MCP:"));
        // A turn that the user cut short is left so.
        let has_finished = matches!(name, STOP | SUBAGENT_STOP) && event.raw["status"] == "completed";
        Abilities {
            context: name == SESSION_START || has_result,
            notify: false,
            ask: native == BEFORE_COMMAND,
            block: matches!(name, PROMPT | BEFORE_TOOL) || has_finished,
            halt: matches!(name, PROMPT | STOP),
            approve: false,
            rewrite: name == BEFORE_TOOL && native != BEFORE_COMMAND,
            output: has_result && is_mcp,
            redact: has_result && is_mcp,
        }
    }

    fn encode(&self, event: &Event, verdict: &Fitted) -> Option<Value> {
        let mut reply = match (event.name.as_str(), &verdict.decision) {
            (_, None) | (STOP, Some((Decision::Halt, _))) => json!({}),
            (BEFORE_TOOL, Some((decision, reason))) => {
                let permission = if *decision == Decision::Ask { "ask" } else { "deny" };
                // Versions differ in which of the two reaches the model.
                json!({ "permission": permission, "user_message": reason, "agent_message": reason })
            }
            (PROMPT, Some((_, reason))) => json!({ "continue": false, "user_message": reason }),
            (_, Some((_, reason))) => json!({ "followup_message": reason }),
        };
        let fields: &mut Map<_, _> = reply.as_object_mut()?;
        fields.extend(verdict.context.as_deref().map(|text| ("additional_context".into(), text.into())));
        fields.extend(verdict.input.clone().map(|input| ("updated_input".into(), input)));
        fields.extend(verdict.output.as_ref().map(|output| ("updated_mcp_tool_output".into(), mcp_result(output))));
        (!fields.is_empty()).then_some(reply)
    }

    fn failed_commands(&self) -> FailedCommands {
        FailedCommands::Exposed
    }

    fn setup(&self) -> &'static dyn Setup {
        &setup::SETUP
    }

    fn transcripts(&self) -> Option<&'static dyn Transcripts> {
        None
    }
}

/// The result arrives as JSON in a string, and goes back as an object.
fn mcp_result(output: &Output) -> Value {
    let text = match output {
        Output::Text(text) => text.clone(),
        Output::Redacted(response) => match decode::unpacked(response) {
            object @ Value::Object(_) => return object,
            other => as_text(&other),
        },
    };
    json!({ "content": [{ "type": "text", "text": text }] })
}
