//! What several hosts share. Nothing here names one.

mod other_tools;
pub mod patch;
pub mod payload;
pub mod prompt;
pub mod registration;
pub mod reply;
mod tool_call;
pub mod transcript;

use std::{env, path::PathBuf};

use serde_json::Value;

use crate::hook::Output;
pub use tool_call::ToolCall;

/// A field's text, unless it is empty.
pub fn text_at<'a>(value: &'a Value, key: &str) -> Option<&'a str> {
    value[key].as_str().filter(|text| !text.is_empty())
}

/// A response of no known shape, as text.
pub fn as_text(response: &Value) -> String {
    match response {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// The path in the first of these variables that is set.
pub fn directory_in(variables: &[&str]) -> Option<PathBuf> {
    variables.iter().filter_map(env::var_os).find(|value| !value.is_empty()).map(PathBuf::from)
}

/// The parts of the path of the payload's transcript, last first.
pub fn transcript_parts(payload: &Value) -> impl Iterator<Item = &str> {
    text_at(payload, "transcript_path").unwrap_or_default().rsplit(['/', '\\'])
}

/// The items of a list, or any other value alone.
pub fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// Whether a search that takes Claude Code's arguments shows only names or counts.
pub fn shows_no_lines(input: &Value) -> bool {
    matches!(text_at(input, "output_mode"), Some("count" | "files_with_matches"))
}

/// A replaced result, for a host whose results are only text.
pub fn output_text(output: &Output) -> String {
    match output {
        Output::Text(text) => text.clone(),
        Output::Redacted(response) => as_text(response),
    }
}
