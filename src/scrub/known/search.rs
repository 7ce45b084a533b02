//! Finds many values at once: as they are, wrapped over lines, coloured, or base64, URL, JSON or HTML encoded.
//!
//! A hook's process builds this anew each time, so it is a table of first bytes rather than an automaton.

use std::ops::Range;

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use percent_encoding::percent_decode_str;

use super::harvest::Value;

/// No value is shorter.
pub const OPENING: usize = 6;
/// So much of a value counts where the text was cut short, if it is most of the value. A name or a vendor's prefix can
/// be as long.
const TELLING_START: usize = 16;
/// So much counts in any case, beyond a start that the value shares with others.
const LONG_START: usize = 24;
const ESCAPE: u8 = 0x1b;
const SLOT_BITS: u32 = 17;

struct Needle {
    opening: u64,
    bytes: Vec<u8>,
    /// How many bytes at each end only surround the value.
    margins: (usize, usize),
    /// How many of its first bytes are enough where the text was cut.
    enough: usize,
    value: usize,
}

#[derive(Default)]
pub struct Search {
    /// In the order of their openings.
    needles: Vec<Needle>,
    slots: Slots,
}

/// A bit for each hash that some opening has.
#[derive(Default)]
pub struct Slots(Vec<u64>);

/// A text with its line breaks taken out, and perhaps its escapes undone.
#[derive(Default)]
struct View {
    bytes: Vec<u8>,
    /// Places in `bytes` and in the text from which the two run in step.
    marks: Vec<(usize, usize)>,
}

impl Search {
    pub fn new(values: &[Value]) -> Search {
        let mut needles = Vec::new();
        for (index, value) in values.iter().enumerate() {
            let (forms, margins) = match &value.between {
                Some((before, after)) => (vec![format!("{before}{}{after}", value.text)], (before.len(), after.len())),
                None => (forms(&value.text), (0, 0)),
            };
            for mut bytes in forms.into_iter().map(String::into_bytes) {
                if memchr::memchr2(b'\n', b'\r', &bytes).is_some() {
                    bytes.retain(|byte| !matches!(byte, b'\n' | b'\r'));
                }
                let enough = (2 * bytes.len() / 3).clamp(TELLING_START, LONG_START + value.shared_start);
                needles.extend(opening(&bytes).map(|opening| Needle { opening, bytes, margins, enough, value: index }));
            }
        }
        needles.sort_unstable_by_key(|needle| (needle.opening, needle.value));
        Search { slots: Slots::of(needles.iter().map(|needle| needle.opening)), needles }
    }

    /// Each place that holds a value, with the value's index. They may overlap.
    pub fn find(&self, text: &[u8]) -> Vec<(Range<usize>, usize)> {
        let mut found = Vec::new();
        if !self.needles.is_empty() && text.len() >= OPENING {
            self.scan(&View::of(text, false), text, &mut found);
            if memchr::memchr3(b'%', b'\\', b'&', text).is_some() || text.contains(&ESCAPE) {
                self.scan(&View::of(text, true), text, &mut found);
            }
        }
        found
    }

    fn scan(&self, view: &View, text: &[u8], found: &mut Vec<(Range<usize>, usize)>) {
        let mut window = 0;
        for (end, byte) in view.bytes.iter().enumerate() {
            window = push(window, *byte);
            if !self.slots.may_have(window) || end + 1 < OPENING {
                continue;
            }
            let start = end + 1 - OPENING;
            let rest = &view.bytes[start..];
            let first = self.needles.partition_point(|needle| needle.opening < window);
            for needle in self.needles[first..].iter().take_while(|needle| needle.opening == window) {
                let same = needle.bytes.iter().zip(rest).take_while(|(a, b)| a == b).count();
                let is_cut =
                    || same == rest.len() || ["...", "…"].iter().any(|it| rest[same..].starts_with(it.as_bytes()));
                if same == needle.bytes.len() || (same >= needle.enough && needle.margins.0 == 0 && is_cut()) {
                    let (from, to) =
                        (view.place(start + needle.margins.0), view.place(start + same - needle.margins.1));
                    found.push((from..from + without_layout(&text[from..to]).len(), needle.value));
                }
            }
        }
    }
}

impl Slots {
    pub fn of(openings: impl ExactSizeIterator<Item = u64>) -> Slots {
        let mut words = vec![0; if openings.len() == 0 { 0 } else { (1 << SLOT_BITS) / 64 }];
        openings.map(slot).for_each(|slot| words[slot / 64] |= 1 << (slot % 64));
        Slots(words)
    }

    #[inline]
    pub fn may_have(&self, opening: u64) -> bool {
        self.0.get(slot(opening) / 64).is_some_and(|word| word >> (slot(opening) % 64) & 1 == 1)
    }
}

pub fn push(window: u64, byte: u8) -> u64 {
    (window << 8 | u64::from(byte)) & ((1 << (8 * OPENING)) - 1)
}

pub fn opening(bytes: &[u8]) -> Option<u64> {
    Some(bytes.get(..OPENING)?.iter().copied().fold(0, push))
}

fn slot(opening: u64) -> usize {
    (opening.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize
}

/// The line breaks and colours after a value are not part of it.
fn without_layout(mut text: &[u8]) -> &[u8] {
    loop {
        text = match text {
            [rest @ .., b'\n' | b'\r'] | [rest @ .., b'\\', b'n' | b'r'] => rest,
            _ => match memchr::memrchr(ESCAPE, text).filter(|at| colour(&text[*at..]) == Some(text.len() - at)) {
                Some(at) => &text[..at],
                None => return text,
            },
        };
    }
}

/// The length of the terminal's code that `text` starts with.
fn colour(text: &[u8]) -> Option<usize> {
    let parameters = text.strip_prefix(&[ESCAPE, b'['])?;
    let end = parameters.iter().position(|byte| !byte.is_ascii_digit() && *byte != b';')?;
    b"mK".contains(&parameters[end]).then_some(end + 3)
}

/// The spellings that undoing a text's escapes would not bring back to the value.
fn forms(value: &str) -> Vec<String> {
    let mut forms = vec![value.to_owned()];
    if !value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)) {
        forms.push(value.replace(' ', "+"));
        // As Compose prints it.
        forms.push(value.replace('$', "$$"));
        forms.push(value.replace('\\', "\\\\").replace('"', "\\\""));
        forms.push(percent_decode_str(value).decode_utf8_lossy().into_owned());
    }
    // Inside a longer text, base64 spells a value in one of three ways. Its first and last letters depend on the rest.
    for shift in 0..3 {
        let encoded = STANDARD_NO_PAD.encode([&[0; 2][..shift], value.as_bytes()].concat());
        let core = &encoded[(8 * shift).div_ceil(6)..8 * (shift + value.len()) / 6];
        forms.extend(core.contains(['+', '/']).then(|| core.replace('+', "-").replace('/', "_")));
        forms.push(core.to_owned());
    }
    forms.sort_unstable();
    forms.dedup();
    forms
}

impl View {
    fn of(text: &[u8], unescapes: bool) -> View {
        let (mut view, mut at) = (View { bytes: Vec::with_capacity(text.len()), marks: vec![(0, 0)] }, 0);
        while at < text.len() {
            let rest = &text[at..];
            let plain = match unescapes {
                true => {
                    rest.iter().position(|byte| matches!(*byte, b'\n' | b'\r' | b'%' | b'\\' | b'\'' | b'&' | ESCAPE))
                }
                false => memchr::memchr2(b'\n', b'\r', rest),
            };
            let (plain, special) = rest.split_at(plain.unwrap_or(rest.len()));
            view.bytes.extend_from_slice(plain);
            at += plain.len() + unescape(special, &mut view.bytes);
            view.marks.push((view.bytes.len(), at));
        }
        view
    }

    fn place(&self, at: usize) -> usize {
        let (from, to) = self.marks[self.marks.partition_point(|(from, _)| *from <= at) - 1];
        to + at - from
    }
}

/// Adds what the start of `text` stands for, and says how long that start is.
fn unescape(text: &[u8], bytes: &mut Vec<u8>) -> usize {
    let number = |digits: Range<usize>| u16::from_str_radix(str::from_utf8(text.get(digits)?).ok()?, 16).ok();
    let (byte, length) = match text {
        [] => (None, 0),
        [b'\n' | b'\r', ..] => (None, 1),
        [b'\\', b'n' | b'r', ..] => (None, 2),
        [ESCAPE, ..] if let Some(length) = colour(text) => (None, length),
        [b'\\', b't', ..] => (Some(b'\t'), 2),
        // How a shell's trace spells a quote.
        [b'\'', b'\\', b'\'', b'\'', ..] => (Some(b'\''), 4),
        [b'%', ..] if let Some(byte) = number(1..3) => (Some(byte as u8).filter(|it| !b"\r\n".contains(it)), 3),
        [b'\\', b'u', ..] if let Some(first) = number(2..6) => {
            let character = char::decode_utf16([first].into_iter().chain(number(8..12))).next().and_then(Result::ok);
            let character = character.unwrap_or(char::REPLACEMENT_CHARACTER);
            bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
            (None, 6 * character.len_utf16())
        }
        [b'&', ..] if let Some((character, length)) = entity(text) => {
            bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
            (None, length)
        }
        [b'\\', byte, ..] if byte.is_ascii_punctuation() || *byte == b' ' => (Some(*byte), 2),
        [byte, ..] => (Some(*byte), 1),
    };
    bytes.extend(byte);
    length
}

/// The character and the length of an HTML or XML escape, such as `&amp;` or `&#x27;`.
fn entity(text: &[u8]) -> Option<(char, usize)> {
    let end = text.iter().take(10).position(|byte| *byte == b';')?;
    let number = |digits, radix| char::from_u32(u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()?);
    let character = match &text[1..end] {
        b"amp" => '&',
        b"lt" => '<',
        b"gt" => '>',
        b"quot" => '"',
        b"apos" => '\'',
        [b'#', b'x' | b'X', digits @ ..] => number(digits, 16)?,
        [b'#', digits @ ..] => number(digits, 10)?,
        _ => return None,
    };
    Some((character, end + 1))
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::{STANDARD, URL_SAFE};
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 300, ..Default::default() })]

        #[test]
        fn a_value_is_found_in_every_spelling(
            text in "[!-~é😀 ]{11,40}[A-Z]",
            before in "[a-z%\\\\\n]{0,80}=",
            after in "\n[a-z%\\\\\n]{0,9}",
        ) {
            let search = Search::new(&[Value { text: text.clone(), ..Value::default() }]);
            let json = serde_json::to_string(&text).unwrap();
            let ascii = String::from_iter(text.encode_utf16().map(|unit| format!("\\u{unit:04x}")));
            let url = utf8_percent_encode(&text, NON_ALPHANUMERIC).to_string();
            for spelling in [&text, &json[1..json.len() - 1], &ascii, &url] {
                let found = search.find(format!("{before}{spelling}{after}").as_bytes());
                prop_assert!(found.contains(&(before.len()..before.len() + spelling.len(), 0)), "{spelling}: {found:?}");
            }
            for engine in [STANDARD, URL_SAFE] {
                let encoded = engine.encode(format!("{before}{text}{after}"));
                let wrapped = Vec::from_iter(encoded.as_bytes().chunks(76)).join(&b'\n');
                prop_assert!(!search.find(&wrapped).is_empty());
            }
            prop_assert!(search.find((before + &after).as_bytes()).is_empty());
        }
    }
}
