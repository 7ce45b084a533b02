//! What each handler costs and how often it earns that, summed from the journal.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Line;

#[derive(Default, Serialize)]
pub struct Record {
    pub name: String,
    pub lane: String,
    pub runs: usize,
    /// Runs at which it had something to say.
    pub fired: usize,
    pub errors: usize,
    pub median_ms: f64,
    pub worst_ms: f64,
    pub total_ms: f64,
    pub model_bytes: usize,
}

/// One record for each handler and guard that ran, the costliest first.
pub fn summarize(lines: &[Line]) -> Vec<Record> {
    let mut by_name: BTreeMap<(&str, &str), (Record, Vec<u64>)> = BTreeMap::new();
    for (line, run) in lines.iter().flat_map(|line| line.handlers.iter().map(move |run| (line, run))) {
        let (record, times) = by_name.entry((&line.lane, &run.name)).or_default();
        record.fired += usize::from(run.verdict.is_some());
        record.errors += usize::from(run.error.is_some());
        record.model_bytes = record.model_bytes.saturating_add(run.model_bytes.unwrap_or(0));
        times.push(run.micros);
    }
    let finish = |((lane, name), (record, mut times)): ((&str, &str), (Record, Vec<u64>))| {
        times.sort_unstable();
        let millis = |micros: u64| micros as f64 / 1000.0;
        Record {
            name: name.to_owned(),
            lane: lane.to_owned(),
            runs: times.len(),
            median_ms: millis(times[times.len() / 2]),
            worst_ms: millis(times[times.len() - 1]),
            total_ms: millis(times.iter().copied().fold(0, u64::saturating_add)),
            ..record
        }
    };
    let mut records: Vec<Record> = by_name.into_iter().map(finish).collect();
    records.sort_by(|a, b| b.total_ms.total_cmp(&a.total_ms));
    records
}
