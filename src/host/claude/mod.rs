//! Claude Code.

mod decode;
mod failed_output;
mod sample;
pub mod setup;
mod tasks;
mod transcript;

use std::path::PathBuf;

pub use sample::Sample;
use serde_json::Value;

use super::{
    Adapter, FailedCommands, Host, Setup, Transcripts,
    common::{self, ToolCall, reply::Reply},
};
use crate::hook::{
    AFTER_TOOL, Abilities, BEFORE_TOOL, Event, Fitted, HostFacts, Output, PERMISSION_REQUEST, PROMPT, SESSION_START,
    STOP,
};
use crate::usage::Charge;

const TOOL_FAILED: &str = "PostToolUseFailure";

static FACTS: HostFacts = HostFacts {
    name: "claude",
    title: "Claude Code",
    directories: &[".claude"],
    settings: &[".claude/settings.json", ".claude/settings.local.json"],
    credentials: &[".claude/.credentials.json", ".claude.json"],
    programs: &["claude", "claude-code"],
    session_variable: Some("CLAUDE_CODE_SESSION_ID"),
    renamed_events: &[(AFTER_TOOL, AFTER_TOOL), (AFTER_TOOL, TOOL_FAILED)],
    refused_events: &[(
        "WorktreeCreate",
        "Claude Code would take the hook for the worktree's maker, and `claude --worktree` would fail; use SessionStart",
    )],
    echoes_stop_reason: false,
};

pub const HOST: Host = Host(&Claude);

struct Claude;

impl Adapter for Claude {
    fn facts(&self) -> &'static HostFacts {
        &FACTS
    }

    fn recognises(&self, _: &str, payload: &Value) -> bool {
        ["context_window", "session_crons"].iter().any(|key| payload.get(key).is_some())
            || common::transcript_parts(payload).skip(2).take(2).eq(["projects", ".claude"])
    }

    fn session_directory(&self, _: &Value) -> Option<PathBuf> {
        common::directory_in(&["CLAUDE_PROJECT_DIR"])
    }

    fn decode(&self, call: &mut ToolCall) {
        if let Some(tool) = call.usual_fields() {
            decode::tool(call, tool);
        }
        call.event.tasks = tasks::told_in(call.payload);
        call.attached_files(call.payload["prompt"].as_str());
    }

    fn reported_usage(&self, _: &Event) -> Option<Charge> {
        None
    }

    fn abilities(&self, event: &Event) -> Abilities {
        let name = event.name.as_str();
        let only_informs = matches!(name, SESSION_START | "PostToolBatch" | "SubagentStart");
        Abilities {
            context: only_informs || matches!(name, PROMPT | BEFORE_TOOL | AFTER_TOOL),
            notify: true,
            ask: name == BEFORE_TOOL,
            block: !only_informs,
            halt: matches!(name, PROMPT | BEFORE_TOOL | AFTER_TOOL | STOP | "PostToolBatch")
                && event.native_name != TOOL_FAILED,
            approve: name == PERMISSION_REQUEST,
            rewrite: name == BEFORE_TOOL,
            output: event.native_name == AFTER_TOOL && decode::has_one_text(event.response()),
            redact: event.native_name == AFTER_TOOL,
        }
    }

    fn encode(&self, event: &Event, verdict: &Fitted) -> Option<Value> {
        let mut reply = Reply::usual(event, verdict);
        let output = verdict.output.as_ref().and_then(|output| match output {
            Output::Text(text) => decode::showing(event.response(), text),
            Output::Redacted(response) => Some(response.clone()),
        });
        reply.specific.extend(verdict.input.clone().map(|input| ("updatedInput".into(), input)));
        reply.specific.extend(output.map(|output| ("updatedToolOutput".into(), output)));
        reply.finish(&event.native_name)
    }

    fn failed_commands(&self) -> FailedCommands {
        FailedCommands::Masked(&failed_output::EnvFile)
    }

    fn setup(&self) -> &'static dyn Setup {
        &setup::SETUP
    }

    fn transcripts(&self) -> Option<&'static dyn Transcripts> {
        Some(&transcript::Sessions)
    }
}
