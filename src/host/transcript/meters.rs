//! Finds the token counts in each host's transcript lines. Only the fields named here are ever held in memory.

use std::{path::Path, time::SystemTime};

use serde::{Deserialize, Deserializer, Serialize, de::IgnoredAny};

use super::files;
use crate::{
    host::Host,
    usage::{Charge, Counts, Family, Line, Meter, Service},
};

const UNKNOWN_MODEL: &str = "unknown";

/// Claude Code writes a line for each block of a response, and each repeats the usage.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Claude {}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ClaudeLine {
    #[serde(rename = "type")]
    kind: String,
    message: ClaudeMessage,
    request_id: Option<String>,
    session_id: Option<String>,
    request_session_id: Option<String>,
    forked_from: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct ClaudeMessage {
    id: Option<String>,
    model: Option<String>,
    usage: ClaudeUsage,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClaudeUsage {
    input_tokens: Count,
    cache_read_input_tokens: Count,
    cache_creation_input_tokens: Count,
    cache_creation: Option<CacheWrites>,
    output_tokens: Count,
    server_tool_use: Option<ServerTools>,
    speed: Option<String>,
    inference_geo: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CacheWrites {
    ephemeral_5m_input_tokens: Count,
    ephemeral_1h_input_tokens: Count,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ServerTools {
    web_search_requests: Count,
}

impl Meter for Claude {
    fn read(&mut self, line: &Line) -> Option<Charge> {
        let record: ClaudeLine = line.may_hold("\"usage\"").then(|| line.parse())??;
        let ClaudeMessage { id, model, usage } = record.message;
        let asked_elsewhere = record.request_session_id.is_some() && record.request_session_id != record.session_id;
        let copied_by_fork = asked_elsewhere || record.forked_from.is_some();
        if record.kind != "assistant" || copied_by_fork || model.as_deref() == Some("<synthetic>") {
            return None;
        }
        let writes = usage.cache_creation.unwrap_or_default();
        let unlabelled = usage.cache_creation_input_tokens.0.saturating_sub(writes.ephemeral_1h_input_tokens.0);
        Some(Charge {
            id: id.or(record.request_id).unwrap_or_else(|| position(line)),
            service: Service {
                fast: usage.speed.as_deref() == Some("fast"),
                us_only: usage.inference_geo.as_deref() == Some("us"),
                ..service(model)
            },
            counts: Counts {
                input: usage.input_tokens.0,
                cache_read: usage.cache_read_input_tokens.0,
                cache_write_5m: writes.ephemeral_5m_input_tokens.0.max(unlabelled),
                cache_write_1h: writes.ephemeral_1h_input_tokens.0,
                output: usage.output_tokens.0,
                web_searches: usage.server_tool_use.unwrap_or_default().web_search_requests.0,
            },
        })
    }

    fn family(transcript: &Path, since: SystemTime) -> Family {
        files::family(Host::Claude, transcript, since)
    }
}

/// Codex writes a record for each response. Older versions write only a running total.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Codex {
    thread: Option<String>,
    /// A subagent's rollout opens with a copy of its parent's, which ends at this ordinal.
    own_from: u64,
    model: Option<String>,
    fast: bool,
    has_records: bool,
    running_total: Option<Counts>,
}

#[derive(Deserialize)]
struct CodexLine {
    #[serde(rename = "type")]
    kind: String,
    ordinal: Option<u64>,
    payload: CodexPayload,
}

#[derive(Deserialize)]
struct CodexPayload {
    id: Option<String>,
    subagent_history_start_ordinal: Option<u64>,
    thread_id: Option<String>,
    response_id: Option<String>,
    model: Option<String>,
    thread_settings: Option<ThreadSettings>,
    usage: Option<CodexUsage>,
    info: Option<RunningTotal>,
}

#[derive(Deserialize)]
struct ThreadSettings {
    service_tier: Option<String>,
}

#[derive(Deserialize)]
struct RunningTotal {
    total_token_usage: CodexUsage,
    last_token_usage: Option<CodexUsage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CodexUsage {
    input_tokens: Count,
    cached_input_tokens: Count,
    cache_write_input_tokens: Count,
    output_tokens: Count,
}

impl Meter for Codex {
    fn read(&mut self, line: &Line) -> Option<Charge> {
        let marks = ["token_usage", "session_meta", "turn_context", "thread_settings"];
        let CodexLine { kind, ordinal, payload } =
            marks.iter().any(|mark| line.may_hold(mark)).then(|| line.parse())??;
        let inherited = ordinal.is_some_and(|ordinal| ordinal < self.own_from)
            || (self.thread.is_some() && payload.thread_id.is_some() && self.thread != payload.thread_id);
        match kind.as_str() {
            "session_meta" if self.thread.is_none() => {
                (self.thread, self.own_from) = (payload.id, payload.subagent_history_start_ordinal.unwrap_or(0));
            }
            "turn_context" => self.model = payload.model,
            "token_usage_record" if !inherited => {
                let counts = payload.usage?.counts();
                self.has_records = true;
                return Some(self.charge(payload.response_id.unwrap_or_else(|| position(line)), payload.model, counts));
            }
            "event_msg" => match payload.thread_settings {
                Some(settings) => self.fast = matches!(settings.service_tier.as_deref(), Some("priority" | "fast")),
                None => return self.growth(payload.info?).filter(|_| !inherited && !self.has_records),
            },
            _ => {}
        }
        None
    }

    fn family(transcript: &Path, since: SystemTime) -> Family {
        files::family(Host::Codex, transcript, since)
    }
}

impl Codex {
    /// What a running total adds to the one before. A fork's first one includes its parent's, so is not taken whole.
    fn growth(&mut self, info: RunningTotal) -> Option<Charge> {
        let total = info.total_token_usage.counts();
        let earlier = self.running_total.replace(total).filter(|earlier| earlier.output <= total.output);
        let counts = match earlier {
            Some(earlier) => total.combine(earlier, u64::saturating_sub),
            None => info.last_token_usage.map_or(total, |last| last.counts()),
        };
        let thread = self.thread.as_deref().unwrap_or_default();
        Some(self.charge(format!("{thread} {} {} {}", total.input, total.cache_read, total.output), None, counts))
    }

    fn charge(&self, id: String, model: Option<String>, counts: Counts) -> Charge {
        Charge { id, service: Service { fast: self.fast, ..service(model.or_else(|| self.model.clone())) }, counts }
    }
}

impl CodexUsage {
    /// Codex's input includes what was cached, and its output includes reasoning.
    fn counts(&self) -> Counts {
        let (cache_read, cache_write_5m) = (self.cached_input_tokens.0, self.cache_write_input_tokens.0);
        let input = self.input_tokens.0.saturating_sub(cache_read).saturating_sub(cache_write_5m);
        Counts { input, cache_read, cache_write_5m, output: self.output_tokens.0, ..Counts::default() }
    }
}

/// Gemini CLI writes a message again each time that its tool calls advance.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Gemini {}

#[derive(Deserialize)]
struct GeminiLine {
    id: Option<String>,
    model: Option<String>,
    tokens: GeminiTokens,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GeminiTokens {
    input: Count,
    cached: Count,
    tool: Count,
    output: Count,
    thoughts: Count,
}

impl Meter for Gemini {
    fn read(&mut self, line: &Line) -> Option<Charge> {
        let GeminiLine { id, model, tokens } = line.may_hold("\"tokens\"").then(|| line.parse())??;
        let counts = Counts {
            input: tokens.input.0.saturating_sub(tokens.cached.0).saturating_add(tokens.tool.0),
            cache_read: tokens.cached.0,
            output: tokens.output.0.saturating_add(tokens.thoughts.0),
            ..Counts::default()
        };
        Some(Charge { id: id.unwrap_or_else(|| position(line)), service: service(model), counts })
    }

    fn family(transcript: &Path, since: SystemTime) -> Family {
        files::family(Host::Gemini, transcript, since)
    }
}

/// A number of tokens, where null is none.
#[derive(Clone, Copy, Default)]
struct Count(u64);

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Count, D::Error> {
        Ok(Count(Option::<f64>::deserialize(deserializer)?.unwrap_or(0.0) as u64))
    }
}

fn service(model: Option<String>) -> Service {
    let model = model.filter(|model| !model.is_empty()).unwrap_or_else(|| UNKNOWN_MODEL.to_owned());
    Service { model, ..Service::default() }
}

/// Stands in for the id of a response that has none.
fn position(line: &Line) -> String {
    format!("{}:{}", line.path.display(), line.start)
}
