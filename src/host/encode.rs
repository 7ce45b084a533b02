//! Turns a verdict into exactly what a host accepts. Codex drops a whole reply for one field that it does not know,
//! and Claude Code for one null, so a field is written only where it has been seen to work.

use serde_json::{Map, Value, json};

use super::{Host, claude, our_event};
use crate::{
    hook::{self, Decision, Merged},
    text,
};

const CANNOT_ASK: &str = "This call needs the user's confirmation, which Codex cannot ask for. Tell the user what you \
                          meant to do: they can do it themselves.";
const CANNOT_HALT: &str = "Stop now and tell the user. Every further tool call will be refused until they reply.";

impl Host {
    /// Whether context sent with `decision` reaches the model now without changing what the agent does next.
    pub fn carries_context(self, native_event: &str, decision: Option<Decision>) -> bool {
        match our_event(native_event) {
            _ if decision == Some(Decision::Halt) && self.can_halt(native_event) => false,
            hook::PROMPT => decision.is_none(),
            hook::SESSION_START | hook::AFTER_TOOL => true,
            hook::BEFORE_TOOL => self != Host::Gemini,
            "PostToolBatch" | "SubagentStart" => self == Host::Claude,
            _ => false,
        }
    }

    /// Whether a reply to this event can end the agent's run.
    pub fn can_halt(self, native_event: &str) -> bool {
        match our_event(native_event) {
            hook::PROMPT | hook::STOP => true,
            hook::SESSION_START => self == Host::Codex,
            hook::BEFORE_TOOL | hook::AFTER_TOOL => self != Host::Codex && native_event != claude::TOOL_FAILED,
            "PostToolBatch" => self == Host::Claude,
            "BeforeModel" | "AfterModel" => self == Host::Gemini,
            _ => false,
        }
    }

    /// Whether the reason for a refused stop comes back as if it were a prompt.
    pub fn echoes_stop_reason(self) -> bool {
        self == Host::Gemini
    }

    /// The reply, or `None` for silence. The engine has already held back context that cannot be carried.
    pub fn encode(self, native_event: &str, verdict: &Merged) -> Option<Value> {
        let mut reply =
            Reply { context: verdict.context.clone(), notices: verdict.notices.clone(), ..Reply::default() };
        if let Some(decision) = verdict.decision {
            self.encode_decision(&mut reply, native_event, decision, Merged::join(&verdict.reasons));
        }
        let Reply { mut fields, mut specific, context, notices } = reply;
        if !context.is_empty() {
            specific.insert("additionalContext".into(), Merged::join(&context).into());
        }
        if !specific.is_empty() {
            specific.shift_insert(0, "hookEventName".into(), self.native_event(native_event).into());
            fields.insert("hookSpecificOutput".into(), specific.into());
        }
        if !notices.is_empty() {
            fields.insert("systemMessage".into(), text::printable(&Merged::join(&notices)).into());
        }
        (!fields.is_empty()).then(|| fields.into())
    }

    fn encode_decision(self, reply: &mut Reply, native_event: &str, decision: Decision, mut reason: String) {
        let event = our_event(native_event);
        if decision == Decision::Halt {
            // Headless runs do not print `stopReason`.
            if !reply.notices.contains(&reason) {
                reply.notices.push(reason.clone());
            }
            if self.can_halt(native_event) {
                reply.fields.extend([("continue".into(), false.into()), ("stopReason".into(), reason.clone().into())]);
                // Claude Code would still run the tool.
                if event != hook::BEFORE_TOOL {
                    return;
                }
            } else if matches!(event, hook::BEFORE_TOOL | hook::AFTER_TOOL) {
                reason = format!("{reason}\n\n{CANNOT_HALT}");
            } else if event == hook::SUBAGENT_STOP {
                return;
            }
        }
        match (self, event, decision) {
            (Host::Claude, hook::BEFORE_TOOL, Decision::Ask) => reply.permission("ask", reason),
            (Host::Codex, hook::BEFORE_TOOL, Decision::Ask) => {
                reply.permission("deny", format!("{reason}\n\n{CANNOT_ASK}"));
            }
            (Host::Gemini, hook::BEFORE_TOOL, Decision::Ask) => {
                reply.notices.push(reason.clone());
                reply.decision("ask", reason);
            }
            (Host::Gemini, hook::BEFORE_TOOL, _) => reply.decision("deny", reason),
            (_, hook::BEFORE_TOOL, _) => reply.permission("deny", reason),
            (_, "PermissionRequest", Decision::Ask) => reply.notices.push(reason),
            (_, "PermissionRequest", _) => {
                reply.specific.insert("decision".into(), json!({ "behavior": "deny", "message": reason }));
            }
            (Host::Claude, hook::AFTER_TOOL, _) | (_, hook::PROMPT | hook::STOP | hook::SUBAGENT_STOP, _) => {
                reply.decision("block", reason);
            }
            // Here a block would replace the tool's result, end the run or do nothing.
            _ if self.carries_context(native_event, None) => reply.context.insert(0, reason),
            (Host::Codex, ..) => reply.notices.push(reason),
            _ => {
                reply.notices.push(reason.clone());
                reply.decision("block", reason);
            }
        }
    }
}

/// The reply when the host may not even be known. All three accept it.
pub fn failure(message: &str, refuse: bool) -> Value {
    let message = text::printable(message);
    match refuse {
        true => json!({ "decision": "block", "reason": message, "systemMessage": message }),
        false => json!({ "systemMessage": message }),
    }
}

#[derive(Default)]
struct Reply {
    fields: Map<String, Value>,
    specific: Map<String, Value>,
    context: Vec<String>,
    notices: Vec<String>,
}

impl Reply {
    fn decision(&mut self, decision: &str, reason: String) {
        self.fields.extend([("decision".into(), decision.into()), ("reason".into(), reason.into())]);
    }

    fn permission(&mut self, decision: &str, reason: String) {
        self.specific.insert("permissionDecision".into(), decision.into());
        self.specific.insert("permissionDecisionReason".into(), reason.into());
    }
}
