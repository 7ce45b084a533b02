//! Claude Code writes a line for each block of a response, and each repeats the usage.

use serde::{Deserialize, de::IgnoredAny};

use crate::usage::{Charge, Count, Counts, Line, Meter, Service};

/// Steps that are billed on top of a response's own counts. Those hold the other steps already.
const BILLED_APART: [&str; 2] = ["advisor_message", "compaction"];

pub struct Tokens;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    #[serde(rename = "type")]
    kind: String,
    message: Message,
    request_id: Option<String>,
    session_id: Option<String>,
    request_session_id: Option<String>,
    forked_from: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Message {
    id: Option<String>,
    model: Option<String>,
    usage: Usage,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    input_tokens: Count,
    cache_read_input_tokens: Count,
    cache_creation_input_tokens: Count,
    cache_creation: Option<CacheWrites>,
    output_tokens: Count,
    server_tool_use: Option<ServerTools>,
    speed: Option<String>,
    inference_geo: Option<String>,
    /// The steps that the server took for this response.
    iterations: Option<Vec<Usage>>,
    #[serde(rename = "type")]
    step: Option<String>,
    model: Option<String>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct CacheWrites {
    ephemeral_5m_input_tokens: Count,
    ephemeral_1h_input_tokens: Count,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct ServerTools {
    web_search_requests: Count,
}

impl Meter for Tokens {
    fn read(&mut self, line: &Line) -> Vec<Charge> {
        let Some(record) = line.parse_if_holds::<Record>(&["\"usage\""]) else { return Vec::new() };
        let Message { id, model, usage } = record.message;
        let asked_elsewhere = record.request_session_id.is_some() && record.request_session_id != record.session_id;
        let copied_by_fork = asked_elsewhere || record.forked_from.is_some();
        if record.kind != "assistant" || copied_by_fork || model.as_deref() == Some("<synthetic>") {
            return Vec::new();
        }
        let id = id.or(record.request_id).unwrap_or_else(|| line.position());
        let us_only = usage.inference_geo.as_deref() == Some("us");
        let charge = |id: String, part: &Usage| {
            let service = Service::of(part.model.clone().or_else(|| model.clone()));
            let fast = part.speed.as_deref() == Some("fast");
            Charge { id, service: Service { fast, us_only, ..service }, counts: part.counts() }
        };
        let steps = usage.iterations.iter().flatten();
        let apart = steps.filter(|part| part.step.as_deref().is_some_and(|step| BILLED_APART.contains(&step)));
        let apart = apart.enumerate().map(|(index, part)| charge(format!("{id} step {index}"), part));
        apart.chain([charge(id.clone(), &usage)]).collect()
    }
}

impl Usage {
    fn counts(&self) -> Counts {
        let writes = self.cache_creation.unwrap_or_default();
        let unlabelled = self.cache_creation_input_tokens.0.saturating_sub(writes.ephemeral_1h_input_tokens.0);
        Counts {
            input: self.input_tokens.0,
            cache_read: self.cache_read_input_tokens.0,
            cache_write_5m: writes.ephemeral_5m_input_tokens.0.max(unlabelled),
            cache_write_1h: writes.ephemeral_1h_input_tokens.0,
            output: self.output_tokens.0,
            web_searches: self.server_tool_use.unwrap_or_default().web_search_requests.0,
        }
    }
}
