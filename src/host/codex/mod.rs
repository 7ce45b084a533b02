//! Codex CLI.

mod config;
mod decode;
mod setup;
mod transcript;
mod trust;

use std::{env, path::PathBuf};

use serde_json::Value;

use super::{
    Adapter, FailedCommands, Host, Setup, Transcripts,
    common::{self, ToolCall, reply::Reply},
};
use crate::hook::{
    AFTER_TOOL, Abilities, BEFORE_TOOL, Event, Fitted, HostFacts, PERMISSION_REQUEST, PROMPT, SESSION_START, STOP,
    SUBAGENT_STOP,
};
use crate::usage::Charge;

static FACTS: HostFacts = HostFacts {
    name: "codex",
    title: "Codex",
    directories: &[".codex"],
    settings: &[".codex/hooks.json", ".codex/config.toml"],
    credentials: &[".codex/auth.json", ".codex/.credentials.json"],
    programs: &["codex"],
    session_variable: Some("CODEX_SESSION_ID"),
    renamed_events: &[],
    refused_events: &[],
    echoes_stop_reason: false,
};

pub const HOST: Host = Host(&Codex);

struct Codex;

impl Adapter for Codex {
    fn facts(&self) -> &'static HostFacts {
        &FACTS
    }

    fn recognises(&self, _: &str, payload: &Value) -> bool {
        payload.get("turn_id").is_some()
            || common::transcript_parts(payload).next().is_some_and(|name| name.starts_with("rollout-"))
            || (payload["tool_name"] == "apply_patch" && payload["tool_input"]["command"].is_string())
    }

    /// A call's `workdir` arrives as its `cwd`, but the hook's process starts where the session did.
    fn session_directory(&self, _: &Value) -> Option<PathBuf> {
        env::current_dir().ok()
    }

    fn decode(&self, call: &mut ToolCall) {
        if let Some(tool) = call.usual_fields() {
            decode::tool(call, tool);
        }
        // What the host sends for a person who accepts a plan.
        if call.event.prompt.as_deref() == Some("Implement the plan.") {
            call.accept_plan(call.event.transcript.as_deref().and_then(transcript::proposed_plan).as_deref());
        }
    }

    fn reported_usage(&self, event: &Event) -> Option<Charge> {
        transcript::reported(&event.raw)
    }

    fn abilities(&self, event: &Event) -> Abilities {
        let name = event.name.as_str();
        Abilities {
            context: matches!(name, SESSION_START | PROMPT | BEFORE_TOOL | AFTER_TOOL),
            notify: true,
            ask: false,
            // After a tool, a block would replace its result.
            block: matches!(name, PROMPT | BEFORE_TOOL | PERMISSION_REQUEST | STOP | SUBAGENT_STOP),
            halt: matches!(name, SESSION_START | PROMPT | STOP),
            approve: name == PERMISSION_REQUEST,
            rewrite: name == BEFORE_TOOL,
            output: name == AFTER_TOOL,
            redact: name == AFTER_TOOL,
        }
    }

    fn encode(&self, event: &Event, verdict: &Fitted) -> Option<Value> {
        let mut reply = Reply::usual(event, verdict);
        if let Some(input) = &verdict.input {
            // It takes a new input only with an allow, which grants nothing here.
            reply
                .specific
                .extend([("permissionDecision".into(), "allow".into()), ("updatedInput".into(), input.clone())]);
        }
        if let Some(output) = &verdict.output {
            reply.decision("block", &decode::result_showing(event, output));
        }
        reply.finish(&event.native_name)
    }

    fn failed_commands(&self) -> FailedCommands {
        FailedCommands::RedactedByHook
    }

    fn setup(&self) -> &'static dyn Setup {
        &setup::SETUP
    }

    fn transcripts(&self) -> Option<&'static dyn Transcripts> {
        Some(&transcript::Rollouts)
    }
}
