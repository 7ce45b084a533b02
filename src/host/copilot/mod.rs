//! GitHub Copilot CLI. It also runs the hooks in Claude Code's settings, with payloads and replies of its own.

mod decode;
mod setup;
mod transcript;

use std::path::PathBuf;

use serde_json::{Map, Value, json};

use super::{
    Adapter, FailedCommands, Host, Setup, Transcripts,
    common::{self, ToolCall},
};
use crate::{
    hook::{
        AFTER_TOOL, Abilities, BEFORE_TOOL, Decision, Event, Fitted, HostFacts, PERMISSION_REQUEST, PROMPT,
        SESSION_START, STOP, SUBAGENT_STOP,
    },
    usage::Charge,
};

const TOOL_FAILED: &str = "PostToolUseFailure";

static FACTS: HostFacts = HostFacts {
    name: "copilot",
    title: "Copilot CLI",
    directories: &[".copilot"],
    settings: &[
        ".github/hooks",
        ".github/copilot/settings.json",
        ".github/copilot/settings.local.json",
        ".copilot/hooks",
        ".copilot/settings.json",
        ".copilot/config.json",
    ],
    credentials: &[
        ".copilot/config.json",
        ".copilot/mcp-oauth-config",
        ".copilot/mcp-secrets",
        ".config/github-copilot/apps.json",
        ".config/github-copilot/hosts.json",
    ],
    programs: &["copilot"],
    session_variable: Some("COPILOT_AGENT_SESSION_ID"),
    // A hook that is registered under a name in camel case gets its payload in camel case.
    #[rustfmt::skip]
    renamed_events: &[
        (SESSION_START, SESSION_START), (SESSION_START, "sessionStart"),
        (PROMPT, PROMPT), (PROMPT, "userPromptSubmitted"),
        (BEFORE_TOOL, BEFORE_TOOL), (BEFORE_TOOL, "preToolUse"),
        (PERMISSION_REQUEST, PERMISSION_REQUEST), (PERMISSION_REQUEST, "permissionRequest"),
        (AFTER_TOOL, AFTER_TOOL), (AFTER_TOOL, "postToolUse"),
        (AFTER_TOOL, TOOL_FAILED), (AFTER_TOOL, "postToolUseFailure"),
        (STOP, STOP), (STOP, "agentStop"),
        ("SubagentStart", "SubagentStart"), ("SubagentStart", "subagentStart"),
        (SUBAGENT_STOP, SUBAGENT_STOP), (SUBAGENT_STOP, "subagentStop"),
        ("PreCompact", "PreCompact"), ("PreCompact", "preCompact"),
        ("SessionEnd", "SessionEnd"), ("SessionEnd", "sessionEnd"),
    ],
    refused_events: &[],
    echoes_stop_reason: true,
};

pub const HOST: Host = Host(&Copilot);

struct Copilot;

impl Adapter for Copilot {
    fn facts(&self) -> &'static HostFacts {
        &FACTS
    }

    /// Other hosts send the time too, but always beside a transcript of theirs. `COPILOT_CLI` is no mark: a host that
    /// was started from Copilot's shell inherits it.
    fn recognises(&self, _: &str, payload: &Value) -> bool {
        let is_ours = || common::transcript_parts(payload).next() == Some(transcript::FILE);
        payload.get("timestamp").is_some() && (payload.get("transcript_path").is_none() || is_ours())
    }

    fn session_directory(&self, _: &Value) -> Option<PathBuf> {
        common::directory_in(&["COPILOT_PROJECT_DIR"])
    }

    fn decode(&self, call: &mut ToolCall) {
        decode::event(call);
    }

    fn reported_usage(&self, _: &Event) -> Option<Charge> {
        None
    }

    fn abilities(&self, event: &Event) -> Abilities {
        let name = event.name.as_str();
        let has_result = name == AFTER_TOOL && !event.native_name.eq_ignore_ascii_case(TOOL_FAILED);
        // The reply to a subagent's `Stop` is ignored.
        let holds_subagent = name == SUBAGENT_STOP && FACTS.our_event(&event.native_name) == SUBAGENT_STOP;
        Abilities {
            context: matches!(name, SESSION_START | PROMPT | BEFORE_TOOL | AFTER_TOOL | "SubagentStart"),
            notify: true,
            ask: name == BEFORE_TOOL,
            // After a tool, a block would replace its result.
            block: holds_subagent || matches!(name, PROMPT | BEFORE_TOOL | PERMISSION_REQUEST | STOP),
            halt: matches!(name, PROMPT | PERMISSION_REQUEST | STOP),
            // Its allow overrides the user's deny rules.
            approve: false,
            rewrite: name == BEFORE_TOOL,
            output: has_result,
            redact: has_result,
        }
    }

    /// Never an allow, which would override the user's own deny rules.
    fn encode(&self, event: &Event, verdict: &Fitted) -> Option<Value> {
        let mut reply = Map::new();
        let mut set = |key: &str, value: Value| drop(reply.insert(key.to_owned(), value));
        match (event.name.as_str(), &verdict.decision) {
            (_, None) | (STOP, Some((Decision::Halt, _))) => {}
            (BEFORE_TOOL, Some((decision, reason))) => {
                set("permissionDecision", if *decision == Decision::Ask { "ask" } else { "deny" }.into());
                set("permissionDecisionReason", json!(reason));
            }
            (PERMISSION_REQUEST, Some((decision, reason))) => {
                set("behavior", json!("deny"));
                set("message", json!(reason));
                set("interrupt", json!(*decision == Decision::Halt));
            }
            (_, Some((_, reason))) => {
                set("decision", json!("block"));
                set("reason", json!(reason));
            }
        }
        if let Some(context) = &verdict.context {
            set("additionalContext", json!(context));
        }
        match &verdict.input {
            Some(input) if event.native_name == BEFORE_TOOL => {
                set("hookSpecificOutput", json!({ "hookEventName": BEFORE_TOOL, "updatedInput": input }));
            }
            Some(input) => set("modifiedArgs", input.clone()),
            None => {}
        }
        if let Some(output) = &verdict.output {
            let text = decode::result_showing(event, output);
            set("modifiedResult", json!({ "resultType": "success", "textResultForLlm": text }));
        }
        // The user is told by a line of its own. A refused call shows its reason instead, and risks no line before it.
        let notice = verdict.notice.as_ref().filter(|_| !reply.contains_key("permissionDecision"));
        match (notice.map(|notice| json!({ "type": "progress", "message": notice })), reply.is_empty()) {
            (Some(progress), false) => Some(json!([progress, reply])),
            (None, false) => Some(reply.into()),
            (progress, true) => progress,
        }
    }

    fn failed_commands(&self) -> FailedCommands {
        FailedCommands::RedactedByHook
    }

    fn setup(&self) -> &'static dyn Setup {
        &setup::SETUP
    }

    fn transcripts(&self) -> Option<&'static dyn Transcripts> {
        Some(&transcript::Events)
    }
}
