//! Adds up weak signs of different kinds that stand close together.

use std::{cmp::Reverse, ops::Range};

use crate::scan::words::Word;

/// The weight of a finding.
pub const ENOUGH: u8 = 3;
/// How many bytes of letters may lie between two hints.
const REACH: usize = 80;
/// How the kinds of hint start that only support others.
const SUPPORT: &str = "order";
/// The kind of a finding that none of its hints names.
const UNNAMED: &str = "to-agent";

pub struct Hint {
    pub kind: &'static str,
    pub weight: u8,
    pub words: Range<usize>,
}

/// Those within reach, the heaviest first.
#[derive(Default)]
pub struct Hints(Vec<Hint>);

impl Hints {
    /// The kind and the words of the finding that `hint` completes. Hints must come in order of their first word.
    pub fn add(&mut self, hint: Hint, list: &[Word]) -> Option<(&'static str, Range<usize>)> {
        self.0.retain(|old| list[old.words.end].start + REACH >= list[hint.words.start].start);
        // Neither a kind nor a word counts twice.
        let mut counted = vec![&hint];
        for old in &self.0 {
            if counted.iter().all(|other| other.kind != old.kind && !other.overlaps(old)) {
                counted.push(old);
            }
        }
        if counted.iter().map(|hint| hint.weight).sum::<u8>() < ENOUGH {
            self.0.push(hint);
            self.0.sort_by_key(|hint| Reverse(hint.weight));
            return None;
        }
        counted.sort_by_key(|hint| hint.words.start);
        let named = counted.iter().find(|hint| hint.weight == ENOUGH - 1 && !hint.kind.starts_with(SUPPORT));
        Some((named.map_or(UNNAMED, |hint| hint.kind), counted[0].words.start..hint.words.end))
    }
}

impl Hint {
    fn overlaps(&self, other: &Hint) -> bool {
        self.words.start < other.words.end && other.words.start < self.words.end
    }
}
