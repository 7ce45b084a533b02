//! Finds what is left of a value that a program has shortened, coloured, or wrapped inside a frame.
//!
//! A fragment is a stretch that the text shares with a value. Those that follow each other in both make a chain. A chain
//! tells if it is too long and random to be chance or words, or if it is the value from start to end, only laid out.
//! It must reach an end of the value, or hold half: the middle of a key often has an account's id, which is no secret.

use std::ops::Range;

use super::{
    harvest::Value,
    search::{OPENING, Slots, opening, push},
};
use crate::scrub::looks;

const SHORTEST_RANDOM: usize = 10;
/// Two words on two lines may be just that.
const SHORTEST_PHRASE: usize = 20;
/// Room for `...` or `[22 chars]` where something is left out.
const WIDEST_CUT: usize = 16;
/// Room for a table's other columns where nothing is.
const WIDEST_BREAK: usize = 256;
/// Of all values together. The rest are found only whole.
const MOST_BYTES: usize = 64 << 10;

pub struct Fragments<'a> {
    values: &'a [Value],
    /// Each run of `OPENING` bytes, the value that has it, and where it first does. Sorted.
    runs: Vec<(u64, u32, u32)>,
    slots: Slots,
}

struct Fragment {
    in_text: Range<usize>,
    in_value: Range<usize>,
}

impl Fragments<'_> {
    pub fn new(values: &[Value]) -> Fragments<'_> {
        let mut runs = Vec::new();
        for (index, value) in (0..).zip(values) {
            let bytes = value.text.as_bytes();
            if value.between.is_none() && !has_fields(bytes) && runs.len() + bytes.len() <= MOST_BYTES {
                let starts = value.text.char_indices().map(|(start, _)| start);
                runs.extend(starts.filter_map(|start| Some((opening(&bytes[start..])?, index, start as u32))));
            }
        }
        runs.sort_unstable();
        runs.dedup_by_key(|(run, index, _)| (*run, *index));
        Fragments { values, slots: Slots::of(runs.iter().map(|(run, ..)| *run)), runs }
    }

    /// The fragments of the chains that tell, each with its value's index.
    pub fn find(&self, text: &[u8]) -> Vec<(Range<usize>, usize)> {
        let mut found = Vec::new();
        let mut end_chain = |chain: &mut Vec<Fragment>, index: usize| {
            if tells(chain, &self.values[index], text) {
                found.extend(chain.iter().map(|fragment| (fragment.in_text.clone(), index)));
            }
            chain.clear();
        };
        let (mut chains, mut window) = (Vec::from_iter(self.values.iter().map(|_| Vec::<Fragment>::new())), 0);
        for (end, byte) in text.iter().enumerate().take_while(|_| !self.runs.is_empty()) {
            window = push(window, *byte);
            if !self.slots.may_have(window) || end + 1 < OPENING {
                continue;
            }
            let (start, first) = (end + 1 - OPENING, self.runs.partition_point(|(run, ..)| *run < window));
            for &(_, index, from) in self.runs[first..].iter().take_while(|(run, ..)| *run == window) {
                let (index, from) = (index as usize, from as usize);
                let chain = &mut chains[index];
                if chain.last().is_some_and(|last| start < last.in_text.end) {
                    continue;
                }
                let rest = &self.values[index].text[from..];
                let same =
                    rest.floor_char_boundary(rest.bytes().zip(&text[start..]).take_while(|(a, b)| a == *b).count());
                let fragment = Fragment { in_text: start..start + same, in_value: from..from + same };
                if chain.last().is_some_and(|last| !fragment.follows(last)) {
                    end_chain(chain, index);
                }
                chain.push(fragment);
            }
        }
        chains.iter_mut().enumerate().for_each(|(index, chain)| end_chain(chain, index));
        found
    }
}

impl Fragment {
    fn follows(&self, last: &Fragment) -> bool {
        // A break may take the place of a space, and a character beside it may fit by chance.
        let widest = if self.in_value.start.abs_diff(last.in_value.end) <= 1 { WIDEST_BREAK } else { WIDEST_CUT };
        self.in_value.start + 1 >= last.in_value.end && self.in_text.start - last.in_text.end <= widest
    }
}

fn tells(chain: &[Fragment], value: &Value, text: &[u8]) -> bool {
    let (Some(first), Some(last)) = (chain.first(), chain.last()) else { return false };
    let own = |it: &Fragment| {
        value.text.as_bytes().get(it.in_value.start.max(value.shared_start)..it.in_value.end).unwrap_or_default()
    };
    let (length, shown) = (value.text.len(), chain.iter().map(|it| it.in_value.len()).sum::<usize>());
    let (has_start, has_end) = (first.in_value.start == 0, last.in_value.end == length);
    let is_laid_out = || chain.array_windows().all(|[a, b]| is_layout(&text[a.in_text.end..b.in_text.start]));
    let is_random = || {
        chain.iter().map(own).any(is_unique)
            || (chain.len() > 1 && is_unique(&Vec::from_iter(chain.iter().map(own)).join(&b'-')))
    };
    (has_start && has_end && length >= SHORTEST_PHRASE && is_laid_out())
        || ((has_start || has_end || 2 * shown >= length) && is_random())
}

/// An address or a connection string is mostly public, and the secrets in it are values of their own.
fn has_fields(bytes: &[u8]) -> bool {
    let is_name = |field: &[u8]| field.first().is_some_and(u8::is_ascii_alphabetic) && field.contains(&b'=');
    let fields = || bytes.split(|byte| b";&".contains(byte)).filter(|field| !field.is_empty());
    looks::contains(bytes, "://") || (fields().count() > 1 && fields().all(is_name))
}

/// Whether a program has put `gap` into a value. With prose in between, two of its words are just words.
fn is_layout(gap: &[u8]) -> bool {
    let has = |mark: &str| looks::contains(gap, mark);
    let has_word = gap.array_windows::<3>().any(|letters| letters.iter().all(u8::is_ascii_alphabetic));
    has(" chars]") || (!has_word && ["\n", "\x1b", "...", "…"].into_iter().any(has))
}

/// A made-up value may hold an alphabet, as much code does.
fn is_unique(bytes: &[u8]) -> bool {
    let in_sequence = || bytes.array_windows().filter(|[a, b]| a.wrapping_add(1) == *b).count();
    let is_hex = || looks::is_hex(bytes) && looks::has_letter_and_digit(bytes);
    let symbols = || bytes.iter().filter(|byte| b"!#$%&()*+@^~".contains(byte)).count();
    bytes.len() >= SHORTEST_RANDOM
        && (looks::is_random(bytes) || is_hex() || symbols() >= 3)
        && 2 * in_sequence() < bytes.len()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 300, ..Default::default() })]

        #[test]
        fn all_parts_of_a_broken_value_are_found(
            parts in prop::collection::vec("[!-%0-9<-~]{10,30}", 2..6),
            frame in "[ │]{0,30}[\n\x1b][ │]{0,30}",
        ) {
            let values = [Value { text: parts.concat(), ..Value::default() }];
            let text = parts.join(&frame);
            let found = Fragments::new(&values).find(text.as_bytes());
            prop_assert_eq!(Vec::from_iter(found.into_iter().map(|(range, _)| &text[range])), parts);
        }
    }
}
