//! Codex leaves a command's exit status out of its hook payload, but has just written it to the rollout.

use std::path::Path;

use serde::Deserialize;

use crate::host::common::transcript::files;

/// Bytes from the end to search. The record is among the last lines, but holds the command's whole output.
const WINDOWS: [u64; 3] = [32 << 10, 512 << 10, 8 << 20];

/// The exit status of the command that a hook payload calls `call_id`, once it has ended.
pub fn exit_code(rollout: &Path, call_id: &str) -> Option<i64> {
    let item = |line: &[u8]| Some(serde_json::from_slice::<Line>(line).ok()?.payload.item);
    files::last_in(rollout, &WINDOWS, call_id, |line| item(line).filter(|item| item.id == call_id))?.exit_code
}

#[derive(Deserialize)]
struct Line {
    payload: Payload,
}

#[derive(Deserialize)]
struct Payload {
    item: Item,
}

#[derive(Deserialize)]
struct Item {
    id: String,
    exit_code: Option<i64>,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn finds_the_status_in_a_recorded_rollout() {
        let rollout = Path::new(env!("CARGO_MANIFEST_DIR")).join(
            "tests/fixtures/transcripts/codex/rollout-2026-12-25T17-20-26-01a2ae37-dc6f-7992-9f52-a9252748dc26.jsonl",
        );
        assert_eq!(exit_code(&rollout, "exec-74e4d343-ff1d-4aa3-82bc-682e5f60fbe3"), Some(3));
        assert_eq!(exit_code(&rollout, "exec-58c6d1ac-3c89-4133-887d-6b871a2a7e35"), Some(0));
        assert_eq!(exit_code(&rollout, "exec-74e4d343"), None);
        assert_eq!(exit_code(&rollout.with_extension("missing"), "exec-1"), None);
    }

    #[test]
    fn reads_past_long_output_and_lines_that_only_quote_the_id() {
        let record = |id: &str, output: String, code: i64| json!({ "payload": { "item": { "id": id, "aggregated_output": output, "exit_code": code } } });
        let rollout = tempfile::NamedTempFile::new().unwrap();
        let (wanted, later) = (record("a1", "x".repeat(1 << 20), 101), record("b2", r#""id":"a1""#.into(), 0));
        std::fs::write(&rollout, format!("{wanted}\n{later}\n{{\"half a1")).unwrap();
        assert_eq!(exit_code(rollout.path(), "a1"), Some(101));
    }
}
