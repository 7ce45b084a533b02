//! Copilot CLI writes one record for each response, and one for each compaction.

use serde::Deserialize;

use crate::usage::{Charge, Count, Counts, Line, Meter, Service};

const KINDS: [&str; 2] = ["session.usage_record", "session.compaction_complete"];

pub struct Tokens;

#[derive(Deserialize)]
struct Record {
    #[serde(rename = "type")]
    kind: String,
    id: Option<String>,
    data: Data,
}

#[derive(Deserialize)]
struct Data {
    #[serde(alias = "compactionTokensUsed")]
    usage: Usage,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Usage {
    model: Option<String>,
    /// With the cache's reads and writes.
    input_tokens: Count,
    cache_read_tokens: Count,
    cache_write_tokens: Count,
    output_tokens: Count,
}

impl Meter for Tokens {
    fn read(&mut self, line: &Line) -> Vec<Charge> {
        let record = KINDS.iter().find_map(|kind| line.parse_if_holds::<Record>(&[kind]).filter(|it| it.kind == *kind));
        let Some(Record { id, data: Data { usage }, .. }) = record else { return Vec::new() };
        let (read, written) = (usage.cache_read_tokens.0, usage.cache_write_tokens.0);
        let counts = Counts::from_whole_input(usage.input_tokens.0, read, written, usage.output_tokens.0);
        vec![Charge { id: id.unwrap_or_else(|| line.position()), service: Service::of(usage.model), counts }]
    }
}
