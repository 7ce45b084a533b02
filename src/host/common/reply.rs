//! The reply that most hosts take. One drops a whole reply for a field that it does not know, and another for a null,
//! so a field is written only where it has been seen to work.

use serde_json::{Map, Value, json};

use super::transcript::rebuild::plain;
use crate::{
    hook::{self, Decision, Event, Fitted, Output, Status},
    text::printable,
};

pub struct Reply {
    pub fields: Map<String, Value>,
    /// What goes under `hookSpecificOutput`.
    pub specific: Map<String, Value>,
}

impl Reply {
    /// The whole of a verdict, in the usual spelling.
    pub fn usual(event: &Event, verdict: &Fitted) -> Reply {
        let mut reply = Reply::without_refusal(verdict);
        reply.specific.extend(verdict.approve.then(|| ("decision".into(), json!({ "behavior": "allow" }))));
        let Some((decision, reason)) = &verdict.decision else { return reply };
        match (event.name.as_str(), decision) {
            (hook::BEFORE_TOOL, Decision::Ask) => reply.permission("ask", reason),
            // A halt alone would still let the tool run.
            (hook::BEFORE_TOOL, _) => reply.permission("deny", reason),
            (_, Decision::Halt) => {}
            (hook::PERMISSION_REQUEST, _) => {
                reply.specific.insert("decision".into(), json!({ "behavior": "deny", "message": reason }));
            }
            _ => reply.decision("block", reason),
        }
        reply
    }

    /// A verdict's texts and its halt.
    pub fn without_refusal(verdict: &Fitted) -> Reply {
        let (mut fields, mut specific) = (Map::new(), Map::new());
        if let Some((Decision::Halt, reason)) = &verdict.decision {
            fields.extend([("continue".into(), false.into()), ("stopReason".into(), reason.as_str().into())]);
        }
        fields.extend(verdict.notice.as_deref().map(|text| ("systemMessage".into(), text.into())));
        specific.extend(verdict.context.as_deref().map(|text| ("additionalContext".into(), text.into())));
        Reply { fields, specific }
    }

    /// Tells the user `reason`, after any notice.
    pub fn show(&mut self, verdict: &Fitted, reason: &str) {
        let shown = Vec::from_iter(verdict.notice.as_deref().into_iter().chain([reason])).join("\n\n");
        self.fields.insert("systemMessage".into(), printable(&shown).into());
    }

    pub fn decision(&mut self, decision: &str, reason: &str) {
        self.fields.extend([("decision".into(), decision.into()), ("reason".into(), reason.into())]);
    }

    pub fn permission(&mut self, decision: &str, reason: &str) {
        self.specific.insert("permissionDecision".into(), decision.into());
        self.specific.insert("permissionDecisionReason".into(), reason.into());
    }

    /// The text for a host that labels a replaced `llmContent` as an error, and drops context beside it. It says how
    /// the tool really ended, and takes the context in.
    pub fn result_as_error(&mut self, event: &Event, output: &Output) -> String {
        let has_failed = event.tool.as_ref().is_some_and(|tool| tool.status == Some(Status::Failed));
        let text = match output {
            Output::Text(text) => text.clone(),
            Output::Redacted(response) => match &response["llmContent"] {
                part @ Value::Object(_) => part.to_string(),
                content => plain(content),
            },
        };
        let context = self.specific.remove("additionalContext").map(|context| format!("\n\n{}", plain(&context)));
        let ending = if has_failed { " and failed" } else { "" };
        format!("Nothing was blocked: the tool ran{ending}. Its result:\n{text}{}", context.unwrap_or_default())
    }

    /// `None` when there is nothing to say.
    pub fn finish(mut self, native_event: &str) -> Option<Value> {
        if !self.specific.is_empty() {
            self.specific.shift_insert(0, "hookEventName".into(), native_event.into());
            self.fields.insert("hookSpecificOutput".into(), self.specific.into());
        }
        (!self.fields.is_empty()).then(|| self.fields.into())
    }
}
