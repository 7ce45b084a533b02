//! OpenCode. It has no command hooks, so its payloads come from `plugin.js`, which also carries out the replies.

mod decode;
mod setup;

use std::path::PathBuf;

use serde_json::Value;

use super::{
    Adapter, FailedCommands, Host, Setup, Transcripts,
    common::{ToolCall, output_text, reply::Reply, text_at},
};
use crate::{
    hook::{AFTER_TOOL, Abilities, BEFORE_TOOL, Decision, Event, Fitted, HostFacts, PROMPT, SESSION_START, STOP},
    usage::{Charge, Counts, Service},
};

static FACTS: HostFacts = HostFacts {
    name: "opencode",
    title: "OpenCode",
    directories: &[".opencode", ".config/opencode"],
    // Any plugin shares a process with ours, and any config can name one.
    settings: &[
        ".opencode/plugins",
        ".opencode/plugin",
        ".opencode/opencode.json",
        ".opencode/opencode.jsonc",
        "opencode.json",
        "opencode.jsonc",
        ".config/opencode/plugins",
        ".config/opencode/plugin",
        ".config/opencode/opencode.json",
        ".config/opencode/opencode.jsonc",
        ".config/opencode/config.json",
    ],
    credentials: &[".local/share/opencode/auth.json", ".local/share/opencode/mcp-auth.json"],
    programs: &["opencode", "opencode-ai"],
    session_variable: Some("MEWKIT_SESSION_ID"),
    renamed_events: &[],
    refused_events: &[],
    echoes_stop_reason: false,
};

pub const HOST: Host = Host(&OpenCode);

struct OpenCode;

impl Adapter for OpenCode {
    fn facts(&self) -> &'static HostFacts {
        &FACTS
    }

    fn recognises(&self, _: &str, payload: &Value) -> bool {
        payload["opencode"].is_object()
    }

    fn session_directory(&self, _: &Value) -> Option<PathBuf> {
        None
    }

    fn decode(&self, call: &mut ToolCall) {
        if let Some(tool) = call.usual_fields() {
            decode::tool(call, tool);
        }
        if let Some(typed) = text_at(call.payload, "prompt").filter(|_| is_headless(call.payload)).and_then(unquoted) {
            call.prompt(Some(&typed));
        }
        for url in call.payload["attached"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            // A range of lines follows the `?`.
            let path = url.trim_start_matches("file://").split('?').next().unwrap_or_default();
            call.read(Some(&percent_encoding::percent_decode_str(path).decode_utf8_lossy()));
        }
    }

    fn reported_usage(&self, event: &Event) -> Option<Charge> {
        let tokens = event.raw.get("tokens")?;
        let count = |pointer| tokens.pointer(pointer).and_then(Value::as_u64).unwrap_or(0);
        let counts = Counts {
            input: count("/input"),
            cache_read: count("/cache/read"),
            cache_write_5m: count("/cache/write"),
            output: count("/output").saturating_add(count("/reasoning")),
            ..Counts::default()
        };
        let id = text_at(&event.raw, "message_id")?.to_owned();
        Some(Charge { id, service: Service::of(event.model.clone()), counts })
    }

    fn abilities(&self, event: &Event) -> Abilities {
        let name = event.name.as_str();
        let is_in_turn = matches!(name, PROMPT | BEFORE_TOOL | AFTER_TOOL);
        Abilities {
            context: matches!(name, SESSION_START | PROMPT | AFTER_TOOL | "SubagentStart"),
            notify: name != "SessionEnd" || is_headless(&event.raw),
            ask: false,
            // `opencode run` is already leaving when it announces a stop.
            block: is_in_turn || (name == STOP && !is_headless(&event.raw)),
            halt: is_in_turn || name == STOP,
            approve: false,
            rewrite: name == BEFORE_TOOL,
            output: name == AFTER_TOOL,
            redact: name == AFTER_TOOL,
        }
    }

    fn encode(&self, event: &Event, verdict: &Fitted) -> Option<Value> {
        let mut reply = Reply::without_refusal(verdict);
        match (&verdict.decision, event.name.as_str()) {
            (Some((Decision::Block, reason)), PROMPT) => {
                // OpenCode shows only that the prompt failed.
                reply.show(verdict, reason);
                reply.decision("deny", reason);
            }
            (Some((Decision::Block, reason)), _) | (Some((_, reason)), PROMPT | BEFORE_TOOL) => {
                reply.decision("deny", reason);
            }
            _ => {}
        }
        reply.specific.extend(verdict.input.clone().map(|input| ("updatedInput".into(), input)));
        reply
            .specific
            .extend(verdict.output.as_ref().map(|output| ("updatedToolOutput".into(), output_text(output).into())));
        reply.finish(&event.native_name)
    }

    fn failed_commands(&self) -> FailedCommands {
        FailedCommands::RedactedByHook
    }

    fn setup(&self) -> &'static dyn Setup {
        &setup::SETUP
    }

    fn transcripts(&self) -> Option<&'static dyn Transcripts> {
        None
    }
}

fn is_headless(payload: &Value) -> bool {
    payload["opencode"]["headless"] == true
}

/// `opencode run` puts quotes around an argument that has a space in it.
fn unquoted(prompt: &str) -> Option<String> {
    let inner = prompt.strip_prefix('"')?.strip_suffix('"')?;
    (inner.contains(' ') && !inner.replace("\\\"", "").contains('"')).then(|| inner.replace("\\\"", "\""))
}
