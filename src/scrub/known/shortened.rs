//! Test runners and loggers shorten a long value, as in `'f3a91c07be5d...e7ab04d6f8235'`, and still show most of it.

use std::ops::Range;

use crate::scrub::looks;

/// What stands for the part left out. Python's unittest writes `[22 chars]`.
const GAPS: [&str; 2] = ["...", "…"];
const COUNTED_GAP_END: &[u8] = b" chars]";
const LONGEST_GAP: usize = 16;
const SHORTEST_LONE_END: usize = 8;

/// The end of a text counts too, since it may have been cut.
pub fn starts_with_gap(text: &[u8]) -> bool {
    let digits = text.iter().skip(1).take(LONGEST_GAP).take_while(|byte| byte.is_ascii_digit()).count();
    text.is_empty()
        || GAPS.iter().any(|gap| text.starts_with(gap.as_bytes()))
        || (text[0] == b'[' && text[1 + digits..].starts_with(COUNTED_GAP_END))
}

pub fn ends_with_gap(text: &[u8]) -> bool {
    text.is_empty() || GAPS.iter().any(|gap| text.ends_with(gap.as_bytes())) || text.ends_with(COUNTED_GAP_END)
}

/// Of the `ends` in the order found, those that cannot be chance, a word or a vendor's prefix: a value's head and tail
/// around one gap, and either alone if it is random.
pub fn telling(text: &[u8], ends: &[(Range<usize>, usize)]) -> Vec<(Range<usize>, usize)> {
    let pairs = ends.array_windows().filter_map(|[(head, value), (tail, other)]| {
        let is_pair = value == other && (head.end..=head.end + LONGEST_GAP).contains(&tail.start);
        is_pair.then_some([(head.clone(), *value), (tail.clone(), *value)])
    });
    let is_random = |end: &[u8]| end.len() >= SHORTEST_LONE_END && (looks::is_random(end) || looks::is_hex(end));
    ends.iter().filter(|(range, _)| is_random(&text[range.clone()])).cloned().chain(pairs.flatten()).collect()
}
