//! Qwen Code.

mod decode;
mod setup;
mod transcript;

use std::path::PathBuf;

use serde_json::Value;

use super::{
    Adapter, FailedCommands, Host, Setup, Transcripts,
    common::{self, ToolCall, reply::Reply, text_at},
};
use crate::{
    hook::{
        AFTER_TOOL, Abilities, BEFORE_TOOL, Decision, Event, Fitted, HostFacts, PERMISSION_REQUEST, PROMPT,
        SESSION_START, STOP, SUBAGENT_STOP,
    },
    usage::Charge,
};

const TOOL_FAILED: &str = "PostToolUseFailure";
const BEFORE_REQUEST: &str = "PreModelRequest";

static FACTS: HostFacts = HostFacts {
    name: "qwen",
    title: "Qwen Code",
    directories: &[".qwen"],
    settings: &[".qwen/settings.json", ".qwen/trustedFolders.json"],
    credentials: &[".qwen/oauth_creds.json", ".qwen/mcp-oauth-tokens.json", ".qwen/mcp-oauth-tokens-v2.json"],
    programs: &["qwen", "qwen-code"],
    session_variable: Some("QWEN_CODE_SESSION_ID"),
    renamed_events: &[(AFTER_TOOL, AFTER_TOOL), (AFTER_TOOL, TOOL_FAILED)],
    refused_events: &[],
    // It does, but without the field that a person's prompt has.
    echoes_stop_reason: false,
};

pub const HOST: Host = Host(&Qwen);

struct Qwen;

impl Adapter for Qwen {
    fn facts(&self) -> &'static HostFacts {
        &FACTS
    }

    fn recognises(&self, _: &str, payload: &Value) -> bool {
        text_at(payload, "prompt_id").is_some_and(|id| id.contains("########"))
            || common::transcript_parts(payload).skip(1).step_by(2).take(2).eq(["chats", "projects"])
    }

    fn session_directory(&self, _: &Value) -> Option<PathBuf> {
        None
    }

    fn decode(&self, call: &mut ToolCall) {
        if let Some(tool) = call.usual_fields() {
            decode::tool(call, tool);
        }
        let submitted = text_at(call.payload, "submitted_prompt");
        // A prompt that lacks that field can still attach files.
        call.event.prompt = (call.event.name == PROMPT).then(|| submitted.unwrap_or_default().to_owned());
        call.attached_files(call.payload["prompt"].as_str());
        call.prompt(submitted);
        let event = &mut call.event;
        // The prompt event also comes after each tool and with a stop's reason.
        if event.name == PROMPT && submitted.is_none() && event.reads.is_empty() {
            event.name = BEFORE_REQUEST.to_owned();
        }
        event.model = event.model.take().or_else(|| event.transcript.as_deref().and_then(transcript::model));
    }

    fn reported_usage(&self, _: &Event) -> Option<Charge> {
        None
    }

    fn abilities(&self, event: &Event) -> Abilities {
        let name = event.name.as_str();
        Abilities {
            context: matches!(name, SESSION_START | PROMPT | BEFORE_REQUEST | AFTER_TOOL),
            notify: name == STOP,
            ask: name == BEFORE_TOOL,
            block: matches!(name, PROMPT | BEFORE_REQUEST | BEFORE_TOOL | PERMISSION_REQUEST | STOP | SUBAGENT_STOP),
            halt: matches!(name, PROMPT | BEFORE_REQUEST | STOP),
            approve: name == PERMISSION_REQUEST,
            rewrite: false,
            output: event.native_name == AFTER_TOOL,
            redact: event.native_name == AFTER_TOOL,
        }
    }

    fn encode(&self, event: &Event, verdict: &Fitted) -> Option<Value> {
        let mut reply = Reply::usual(event, verdict);
        if let Some((Decision::Halt, reason)) = &verdict.decision {
            // At a stop, `continue: false` would keep the agent working. Elsewhere a refused request ends the run.
            reply.fields.retain(|key, _| key == "systemMessage");
            if event.name != STOP {
                reply.decision("block", reason);
            }
        }
        if let Some(output) = &verdict.output {
            reply.fields.insert("continue".into(), false.into());
            let result = reply.result_as_error(event, output);
            reply.fields.insert("stopReason".into(), result.into());
        }
        reply.finish(&event.native_name)
    }

    fn failed_commands(&self) -> FailedCommands {
        FailedCommands::Exposed
    }

    fn setup(&self) -> &'static dyn Setup {
        &setup::SETUP
    }

    fn transcripts(&self) -> Option<&'static dyn Transcripts> {
        Some(&transcript::Chats)
    }
}
