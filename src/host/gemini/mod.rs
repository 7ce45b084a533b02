//! Gemini CLI.

mod decode;
mod repair;
mod setup;
mod transcript;

use std::path::PathBuf;

use serde_json::Value;

use super::{
    Adapter, FailedCommands, Host, Setup, Transcripts,
    common::{self, ToolCall, reply::Reply, text_at},
};

use crate::{
    hook::{AFTER_TOOL, Abilities, BEFORE_TOOL, Decision, Event, Fitted, HostFacts, PROMPT, SESSION_START, STOP},
    usage::Charge,
};

static FACTS: HostFacts = HostFacts {
    name: "gemini",
    title: "Gemini CLI",
    directories: &[".gemini"],
    settings: &[".gemini/settings.json"],
    credentials: &[
        ".gemini/oauth_creds.json",
        ".gemini/gemini-credentials.json",
        ".gemini/mcp-oauth-tokens.json",
        ".gemini/mcp-oauth-tokens-v2.json",
        ".gemini/a2a-oauth-tokens.json",
    ],
    programs: &["gemini", "gemini-cli"],
    session_variable: None,
    renamed_events: &[
        (PROMPT, "BeforeAgent"),
        (BEFORE_TOOL, "BeforeTool"),
        (AFTER_TOOL, "AfterTool"),
        (STOP, "AfterAgent"),
        ("PreCompact", "PreCompress"),
    ],
    refused_events: &[],
    echoes_stop_reason: true,
};

pub const HOST: Host = Host(&Gemini);

struct Gemini;

impl Adapter for Gemini {
    fn facts(&self) -> &'static HostFacts {
        &FACTS
    }

    fn recognises(&self, native_event: &str, payload: &Value) -> bool {
        let mut parts = common::transcript_parts(payload);
        FACTS.our_event(native_event) != native_event
            || payload.get("llm_request").is_some()
            || (parts.next().is_some_and(|name| name.starts_with("session-")) && parts.next() == Some("chats"))
    }

    fn session_directory(&self, _: &Value) -> Option<PathBuf> {
        common::directory_in(&["GEMINI_PROJECT_DIR", "CLAUDE_PROJECT_DIR"])
    }

    fn decode(&self, call: &mut ToolCall) {
        if let Some(tool) = call.usual_fields() {
            decode::tool(call, tool);
        }
        call.attached_files(call.payload["prompt"].as_str());
        let (event, payload) = (&mut call.event, call.payload);
        event.last_message = text_at(payload, "prompt_response").map(str::to_owned);
        let named = event.model.take().or_else(|| text_at(&payload["llm_request"], "model").map(str::to_owned));
        event.model = named.or_else(|| event.transcript.as_deref().and_then(transcript::model));
    }

    fn reported_usage(&self, _: &Event) -> Option<Charge> {
        None
    }

    fn abilities(&self, event: &Event) -> Abilities {
        let name = event.name.as_str();
        Abilities {
            context: matches!(name, SESSION_START | PROMPT | AFTER_TOOL),
            notify: true,
            ask: name == BEFORE_TOOL,
            // After a tool, a block would replace its result.
            block: !matches!(name, SESSION_START | AFTER_TOOL),
            halt: matches!(name, PROMPT | BEFORE_TOOL | AFTER_TOOL | STOP | "BeforeModel" | "AfterModel"),
            approve: false,
            rewrite: name == BEFORE_TOOL,
            output: name == AFTER_TOOL,
            redact: name == AFTER_TOOL,
        }
    }

    fn encode(&self, event: &Event, verdict: &Fitted) -> Option<Value> {
        let mut reply = Reply::without_refusal(verdict);
        match (&verdict.decision, event.name.as_str()) {
            (Some((Decision::Ask, reason)), _) => {
                // Its question does not show the reason.
                reply.show(verdict, reason);
                reply.decision("ask", reason);
            }
            (Some((_, reason)), BEFORE_TOOL) => reply.decision("deny", reason),
            (Some((Decision::Block, reason)), _) => reply.decision("block", reason),
            _ => {}
        }
        reply.specific.extend(verdict.input.clone().map(|input| ("tool_input".into(), input)));
        if let Some(output) = &verdict.output {
            let result = reply.result_as_error(event, output);
            reply.decision("block", &result);
        }
        reply.finish(FACTS.native_event(&event.native_name))
    }

    fn failed_commands(&self) -> FailedCommands {
        FailedCommands::RedactedByHook
    }

    fn setup(&self) -> &'static dyn Setup {
        &setup::SETUP
    }

    fn transcripts(&self) -> Option<&'static dyn Transcripts> {
        Some(&transcript::Chats)
    }
}
