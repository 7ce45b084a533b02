//! The session's own transcript has a record of each response, its subagents' too. Other lines only repeat the counts.

use serde::Deserialize;

use crate::usage::{Charge, Count, Counts, Line, Meter, Service};

const RESPONSE: &str = "qwen-code.api_response";

pub struct Tokens;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    uuid: Option<String>,
    system_payload: Payload,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Payload {
    ui_event: Response,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response {
    #[serde(rename = "event.name")]
    kind: String,
    model: Option<String>,
    input_token_count: Count,
    cached_content_token_count: Count,
    output_token_count: Count,
    total_token_count: Count,
}

impl Meter for Tokens {
    fn read(&mut self, line: &Line) -> Vec<Charge> {
        let record =
            line.parse_if_holds::<Record>(&[RESPONSE]).filter(|it| it.system_payload.ui_event.kind == RESPONSE);
        let Some(Record { uuid, system_payload: Payload { ui_event: response } }) = record else { return Vec::new() };
        let (input, cached) = (response.input_token_count.0, response.cached_content_token_count.0);
        // Only some providers count thoughts as output, but all have them in the total.
        let output = response.output_token_count.0.max(response.total_token_count.0.saturating_sub(input));
        let counts = Counts::from_whole_input(input, cached, 0, output);
        vec![Charge { id: uuid.unwrap_or_else(|| line.position()), service: Service::of(response.model), counts }]
    }
}
