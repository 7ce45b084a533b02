//! What a stretch of bytes looks like: words, random text, or a stand-in for a secret.

use std::ops::Range;

/// For each letter from a to z, the letters that commonly follow it in words and identifiers.
#[rustfmt::skip]
const COMMON_FOLLOWERS: [&[u8]; 26] = [
    b"bcdgiklmnprstuvwxy", b"aeiloruy", b"acehiklortu", b"abdeiorsu", b"abcdefgilmnpqrstvwxy", b"aefilortu",
    b"aehilnorsu", b"aeiotu", b"abcdefglmnoprstvxz", b"eos", b"aeis", b"adeilostuy", b"abeimopuy",
    b"acdefgiknostuvy", b"abcdfgiklmnoprstuvw", b"aehiloprstu", b"u", b"acdegikmnorstuvy", b"acehikopstuwy",
    b"aehioprstuy", b"abcdegilmnprst", b"aeio", b"aehinors", b"apt", b"enops", b"ae",
];

/// The percentage of neighbouring characters that words would not put together: about 15 in identifiers and 75 in
/// random text. Punctuation and pairs of digits count neither way.
pub fn oddness(text: &[u8]) -> usize {
    let (mut odd, mut pairs) = (0, 0);
    for pair in window(text, 0, 128).windows(2) {
        let is_odd = match (pair[0], pair[1]) {
            (b'0'..=b'9', b'0'..=b'9') => continue,
            (b'a'..=b'z', b'A'..=b'Z') => true,
            (first, second) if first.is_ascii_alphabetic() && second.is_ascii_alphabetic() => {
                !COMMON_FOLLOWERS[usize::from(first.to_ascii_lowercase() - b'a')].contains(&second.to_ascii_lowercase())
            }
            (first, second) if first.is_ascii_alphanumeric() && second.is_ascii_alphanumeric() => true,
            _ => continue,
        };
        odd += usize::from(is_odd);
        pairs += 1;
    }
    (100 * odd).checked_div(pairs).unwrap_or(0)
}

pub fn is_random(text: &[u8]) -> bool {
    oddness(text) >= 45
}

/// Random, and in both letter cases, which hashes, UUIDs and most other ids are not.
pub fn is_opaque(text: &[u8]) -> bool {
    let text = window(text, 0, 128);
    let share = |class: fn(&u8) -> bool| 100 * text.iter().filter(|byte| class(byte)).count() / text.len().max(1);
    share(u8::is_ascii_uppercase) >= 12 && share(u8::is_ascii_lowercase) >= 12 && oddness(text) >= 52
}

/// An identifier that its capitals and digits only make look random: `getX509CertV2ForUser`.
pub fn is_words(text: &[u8]) -> bool {
    let is_word = |part: &&[u8]| part.len() >= 3 && part[1].is_ascii_lowercase() && oddness(part) == 0;
    2 * parts(text).filter(is_word).map(<[u8]>::len).sum::<usize>() >= text.len()
}

pub fn has_letter_and_digit(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_digit) && text.iter().any(u8::is_ascii_alphabetic)
}

/// Hex digits, perhaps grouped with dashes as in a UUID.
pub fn is_hex(text: &[u8]) -> bool {
    text.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'-')
}

/// Masked, cut short, or an example from documentation.
pub fn is_blanked(text: &[u8]) -> bool {
    let text = window(text, 0, 128);
    let filler = text.iter().filter(|byte| matches!(byte, b'x' | b'X' | b'*' | b'0' | b'#' | b'.' | b'_' | b'-'));
    let is_mask = |run: &[u8]| matches!(run[0], b'x' | b'X' | b'*') && run.iter().all(|byte| *byte == run[0]);
    10 * filler.count() >= 8 * text.len() || text.windows(6).any(is_mask) || contains(text, "EXAMPLE")
}

pub fn is_word(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-')
}

pub fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

pub fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// How many bytes at the start of `text` are of a class.
pub fn run(text: &[u8], class: impl Fn(u8) -> bool) -> usize {
    text.iter().position(|byte| !class(*byte)).unwrap_or(text.len())
}

/// How many bytes at the end of `text` are of a class.
pub fn run_back(text: &[u8], class: impl Fn(u8) -> bool) -> usize {
    text.iter().rev().position(|byte| !class(*byte)).unwrap_or(text.len())
}

/// At most `length` bytes from `start`.
pub fn window(text: &[u8], start: usize, length: usize) -> &[u8] {
    &text[start.min(text.len())..(start + length).min(text.len())]
}

/// At most `length` bytes before `end`, on its line.
pub fn line_before(text: &[u8], end: usize, length: usize) -> &[u8] {
    let before = &text[end.saturating_sub(length)..end];
    &before[memchr::memrchr(b'\n', before).map_or(0, |feed| feed + 1)..]
}

/// At most `length` bytes from `start`, on its line.
pub fn line_after(text: &[u8], start: usize, length: usize) -> &[u8] {
    let after = window(text, start, length);
    &after[..memchr::memchr2(b'\n', b'\r', after).unwrap_or(after.len())]
}

pub fn contains(text: &[u8], part: &str) -> bool {
    memchr::memmem::find(text, part.as_bytes()).is_some()
}

/// Whether `word` is in a list, in any letter case.
pub fn is_among(word: &[u8], list: &[&str]) -> bool {
    list.iter().any(|listed| word.eq_ignore_ascii_case(listed.as_bytes()))
}

/// Runs of letters, digits, `_` and `-`, without the tail of an escape such as `\n`, `%3D` or a terminal colour.
pub fn words(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].iter().position(|byte| is_word(*byte))?;
        end = start + run(&text[start..], is_word);
        let escape = match text[start.saturating_sub(1)..end] {
            [b'\\', b'n' | b'r' | b't', ..] => 1,
            [b'%', b'0'..=b'3', b'0'..=b'9' | b'A'..=b'F', ..] => 2,
            [b'[' | b';', b'0'..=b'9', b'm', ..] => 2,
            [b'[' | b';', b'0'..=b'9', b'0'..=b'9', b'm', ..] => 3,
            _ => 0,
        };
        Some(start + escape..end)
    })
}

/// The parts of an identifier: `awsAPIKey_2` gives `aws`, `API` and `Key`.
pub fn parts(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        rest = &rest[rest.iter().position(u8::is_ascii_alphabetic)?..];
        let capitals = run(rest, |byte| byte.is_ascii_uppercase());
        let small = run(&rest[capitals..], |byte| byte.is_ascii_lowercase());
        rest.split_off(..if capitals > 1 && small > 0 { capitals - 1 } else { capitals + small })
    })
}
