//! Codex writes a record for each response. Older versions write only a running total.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::usage::{Charge, Count, Counts, Line, Meter, Service};

#[derive(Default, Serialize, Deserialize)]
pub struct Tokens {
    thread: Option<String>,
    /// A subagent's rollout opens with a copy of its parent's, which ends at this ordinal.
    own_from: u64,
    model: Option<String>,
    fast: bool,
    has_records: bool,
    running_total: Option<Counts>,
}

#[derive(Deserialize)]
struct Record {
    #[serde(rename = "type")]
    kind: String,
    ordinal: Option<u64>,
    payload: Payload,
}

#[derive(Deserialize)]
struct Payload {
    id: Option<String>,
    subagent_history_start_ordinal: Option<u64>,
    thread_id: Option<String>,
    response_id: Option<String>,
    model: Option<String>,
    thread_settings: Option<ThreadSettings>,
    usage: Option<Usage>,
    info: Option<RunningTotal>,
}

#[derive(Deserialize)]
struct ThreadSettings {
    service_tier: Option<String>,
}

#[derive(Deserialize)]
struct RunningTotal {
    total_token_usage: Usage,
    last_token_usage: Option<Usage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    input_tokens: Count,
    cached_input_tokens: Count,
    cache_write_input_tokens: Count,
    output_tokens: Count,
}

/// The counts in a PostModelRequest payload.
pub fn reported(payload: &Value) -> Option<Charge> {
    let counts = Usage::deserialize(payload.get("token_usage")?).ok()?.counts();
    let id = payload["response_id"].as_str().or(payload["request_id"].as_str())?.to_owned();
    Some(Charge { id, service: Service::of(payload["model"].as_str().map(str::to_owned)), counts })
}

impl Meter for Tokens {
    fn read(&mut self, line: &Line) -> Vec<Charge> {
        Vec::from_iter(self.charge_in(line))
    }

    fn memory(&self) -> Value {
        json!(self)
    }
}

impl Tokens {
    fn charge_in(&mut self, line: &Line) -> Option<Charge> {
        let marks = ["token_usage", "session_meta", "turn_context", "thread_settings"];
        let Record { kind, ordinal, payload } = line.parse_if_holds(&marks)?;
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
                return Some(self.charge(
                    payload.response_id.unwrap_or_else(|| line.position()),
                    payload.model,
                    counts,
                ));
            }
            "event_msg" => match payload.thread_settings {
                Some(settings) => self.fast = matches!(settings.service_tier.as_deref(), Some("priority" | "fast")),
                None => return self.growth(payload.info?).filter(|_| !inherited && !self.has_records),
            },
            _ => {}
        }
        None
    }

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
        Charge { id, service: Service { fast: self.fast, ..Service::of(model.or_else(|| self.model.clone())) }, counts }
    }
}

impl Usage {
    /// Codex's input includes what was cached, and its output includes reasoning.
    fn counts(&self) -> Counts {
        let (read, written) = (self.cached_input_tokens.0, self.cache_write_input_tokens.0);
        Counts::from_whole_input(self.input_tokens.0, read, written, self.output_tokens.0)
    }
}
