//! Gemini CLI writes a message again each time that its tool calls advance.

use serde::Deserialize;

use crate::usage::{Charge, Count, Counts, Line, Meter, Service};

pub struct Tokens;

#[derive(Deserialize)]
struct Record {
    id: Option<String>,
    model: Option<String>,
    tokens: Usage,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    input: Count,
    cached: Count,
    tool: Count,
    output: Count,
    thoughts: Count,
}

impl Meter for Tokens {
    fn read(&mut self, line: &Line) -> Vec<Charge> {
        let Some(Record { id, model, tokens }) = line.parse_if_holds(&["\"tokens\""]) else { return Vec::new() };
        let counts = Counts {
            input: tokens.input.0.saturating_sub(tokens.cached.0).saturating_add(tokens.tool.0),
            cache_read: tokens.cached.0,
            output: tokens.output.0.saturating_add(tokens.thoughts.0),
            ..Counts::default()
        };
        vec![Charge { id: id.unwrap_or_else(|| line.position()), service: Service::of(model), counts }]
    }
}
