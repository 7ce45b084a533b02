//! Joins an older file with the one that took its place. Each merge keeps both sides, and twice equals once.

use std::collections::HashMap;

use crate::{
    memory::{
        json::{self, Object},
        markdown, squeezed,
        store::{self, Store},
        topics,
    },
    text::lines,
};

/// Adds the older store's entries and keys. Ids may repeat in a store, so none is changed.
pub fn stores(current: &mut Store, older: Store) {
    let kind = current.kind;
    let identity = |entry: &Object| match topics::key_of(kind, entry) {
        (text, _) if text.is_empty() => (squeezed(entry.source()), Default::default()),
        key => (entry.text("id").into_owned(), key),
    };
    let known: HashMap<_, usize> = current.entries.iter().map(identity).zip(0..).collect();
    for entry in older.entries {
        let Some(same) = known.get(&identity(&entry)).map(|index| &mut current.entries[*index]) else {
            current.entries.push(entry);
            continue;
        };
        same.fill_from(&entry);
        let ahead = [
            ("frequency", store::frequency(same).is_some() && store::frequency(&entry) > store::frequency(same)),
            ("lastSeen", store::last_seen(&entry) > store::last_seen(same)),
            ("severity", store::is_lasting(&entry.text("severity")) && !store::is_lasting(&same.text("severity"))),
        ];
        for (key, value) in ahead.into_iter().filter(|(_, is)| *is).filter_map(|(key, _)| Some((key, entry.raw(key)?)))
        {
            same.set(key, value);
        }
    }
    current.frame.fill_from(&older.frame);
}

/// Markdown that `blocks` cuts into a preamble and blocks. The older file's other blocks go last.
pub fn markdown(current: &str, older: &str, blocks: fn(&str) -> (&str, Vec<&str>)) -> String {
    let ((preamble, present), (older_preamble, older_blocks)) = (blocks(current), blocks(older));
    let lines = absent(lines::bare(older_preamble).filter(|line| !line.trim().is_empty()), lines::bare(preamble));
    let closed = |text: &str| format!("{text}{}", markdown::closing(text));
    let mut merged = match lines.as_slice() {
        [] => current.to_owned(),
        _ => closed(preamble) + &closed(&lines.join("\n")) + "\n" + &present.concat(),
    };
    let (older_blocks, present): (Vec<_>, Vec<_>) =
        (older_blocks.into_iter().map(closed).collect(), present.into_iter().map(closed).collect());
    let added = absent(older_blocks.iter().map(String::as_str), present.iter().map(String::as_str));
    if !added.is_empty() {
        merged = closed(&merged) + "\n" + &added.concat();
    }
    merged
}

/// Of a log with one record a line, the older file's lines that the current one lacks.
pub fn new_lines(current: &str, older: &str) -> String {
    absent(lines::bare(older), lines::bare(current)).into_iter().flat_map(|line| [line, "\n"]).collect()
}

/// A cost log, either a list of rows or `{ "entries": rows }`. The older rows go first. `None` if either is neither.
pub fn cost_logs(current: &str, older: &str) -> Option<String> {
    let rows = |source: &str| match Object::parse(source) {
        Ok(log) => Some(json::items(log.raw("entries")?)?.into_iter().map(str::to_owned).collect()),
        Err(_) if source.trim().is_empty() => Some(Vec::new()),
        Err(_) => Some(json::items(source)?.into_iter().map(str::to_owned).collect::<Vec<_>>()),
    };
    let (present, older) = (rows(current)?, rows(older)?);
    let mut all = absent(older.iter().map(String::as_str), present.iter().map(String::as_str));
    all.extend(present.iter().map(String::as_str));
    let list = json::list(&one_row_a_session(all), "\n  ", "\n");
    let Ok(mut log) = Object::parse(current) else { return Some(list + "\n") };
    log.set("entries", &list);
    Some(log.source().to_owned())
}

/// Our row for a session, unlike MeowKit's, has `days` and holds the whole cost so far: the dearest includes the others.
fn one_row_a_session(rows: Vec<&str>) -> Vec<&str> {
    let cost = |row: &str| Object::of(row).raw("cost_usd").and_then(|usd| usd.parse::<f64>().ok());
    let (mut kept, mut places) = (Vec::new(), HashMap::new());
    for row in rows {
        let fields = Object::of(row);
        let session = fields.raw("days").and(fields.raw("session_id")).map(str::to_owned);
        let place = session.map_or(kept.len(), |session| *places.entry(session).or_insert(kept.len()));
        match kept.get_mut(place) {
            None => kept.push(row),
            Some(other) if cost(row) >= cost(other) => *other = row,
            Some(_) => {}
        }
    }
    kept
}

/// The `older` parts that are not `present`, white space aside. A part that repeats counts each time.
fn absent<'a, 'b>(older: impl Iterator<Item = &'a str>, present: impl Iterator<Item = &'b str>) -> Vec<&'a str> {
    let key = |part: &str| part.split_whitespace().collect::<String>();
    let mut counts: HashMap<String, usize> = HashMap::new();
    present.for_each(|part| *counts.entry(key(part)).or_default() += 1);
    older.filter(|part| counts.get_mut(&key(part)).filter(|left| **left > 0).map(|left| *left -= 1).is_none()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    const TOPIC: &str = "((# T|## a|## b|c|d|```\n## e\n```|)\n){0,7}";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn markdown_keeps_every_section_and_settles(current in TOPIC, older in TOPIC) {
            let merged = markdown(&current, &older, markdown::sections);
            let sections = |source| markdown::sections(source).1.into_iter();
            prop_assert!(absent(sections(&current), sections(&merged)).is_empty());
            prop_assert!(absent(sections(&older), sections(&merged)).is_empty());
            prop_assert_eq!(markdown(&merged, &older, markdown::sections), merged.as_str());
        }

        #[test]
        fn cost_logs_keep_every_row_and_settle(current in prop::collection::vec(0..4u8, 0..5), older in prop::collection::vec(0..4u8, 0..5)) {
            let older_log = format!("{{\"entries\": {older:?}}}");
            let merged = cost_logs(&format!("{current:?}"), &older_log).unwrap();
            let rows: Vec<u8> = serde_json::from_str(&merged).unwrap();
            for row in 0..4 {
                let count = |rows: &[u8]| rows.iter().filter(|other| **other == row).count();
                prop_assert_eq!(count(&rows), count(&current).max(count(&older)));
            }
            prop_assert_eq!(cost_logs(&merged, &older_log).unwrap(), merged);
        }
    }
}
