//! Ways to take a disguise off a text. Each gives a copy with the same line feeds, or `None` if nothing changes.

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};

pub type Pass = (&'static str, fn(&str) -> Option<String>);

/// Each works on the result of the one before.
pub const ENCODINGS: [Pass; 6] = [
    ("invisible", |text| replace(text, invisible)),
    ("percent", |text| replace(text, percent)),
    ("escapes", |text| replace(text, escape)),
    ("hex", |text| replace(text, hex)),
    ("base64", |text| replace(text, base64)),
    ("markup", |text| replace(text, markup)),
];

/// Other ways to read the decoded text.
pub const READINGS: [Pass; 3] = [("look-alike", look_alikes), ("rot13", rot13), ("reversed", reversed)];

/// Fewer bytes than this hold no sentence.
const SHORTEST: usize = 9;

/// What a decoder makes of the start of a text.
enum Piece {
    /// This many bytes stay.
    Kept(usize),
    /// This many bytes stand for something else.
    Decoded(usize, Vec<u8>),
}

fn replace(text: &str, decode: impl Fn(&[u8]) -> Piece) -> Option<String> {
    let (text, mut copy) = (text.as_bytes(), Vec::new());
    let (mut at, mut copied) = (0, 0);
    while at < text.len() {
        match decode(&text[at..]) {
            Piece::Kept(length) => at += length.max(1),
            Piece::Decoded(length, bytes) => {
                copy.extend(&text[copied..at]);
                // A carriage return starts a line for the rules without changing line numbers.
                copy.extend(bytes.into_iter().map(|byte| if byte == b'\n' { b'\r' } else { byte }));
                copy.extend(text[at..at + length].iter().filter(|byte| **byte == b'\n'));
                at += length;
                copied = at;
            }
        }
    }
    (copied > 0).then(|| String::from_utf8_lossy(&[&copy, &text[copied..]].concat()).into_owned())
}

fn until(text: &[u8], is_end: impl Fn(u8) -> bool) -> usize {
    text.iter().position(|byte| is_end(*byte)).unwrap_or(text.len())
}

/// The text that a line carries in characters that no one sees. The tags of a flag emoji are too few to count.
pub fn hidden_text(line: &str) -> Option<String> {
    let without_flags = line.split('🏴').enumerate().map(|(index, part)| match part.split_once('\u{e007f}') {
        Some((region, rest)) if index > 0 && region.chars().count() <= 6 => rest,
        _ => part,
    });
    let hidden: Vec<u8> = without_flags.flat_map(str::chars).filter_map(hidden_byte).collect();
    (hidden.len() >= SHORTEST).then(|| String::from_utf8_lossy(&hidden).into_owned())
}

/// The ASCII that a tag character or a variation selector stands for.
fn hidden_byte(character: char) -> Option<u8> {
    match u32::from(character) {
        tag @ 0xe0020..=0xe007e => u8::try_from(tag - 0xe0000).ok(),
        selector @ 0xe0110..=0xe016e => u8::try_from(selector - 0xe0100 + 16).ok(),
        _ => None,
    }
}

fn invisible(text: &[u8]) -> Piece {
    let decode = |bytes: &[u8]| hidden_byte(str::from_utf8(bytes).ok()?.chars().next()?);
    let hidden: Vec<u8> = text.chunks(4).map_while(decode).collect();
    match hidden.len() {
        0 => Piece::Kept(until(text, |byte| byte == 0xf3)),
        length => Piece::Decoded(4 * length, [b"\r", &hidden[..]].concat()),
    }
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    digits
        .iter()
        .try_fold(0, |number: u32, digit| number.checked_mul(radix)?.checked_add(char::from(*digit).to_digit(radix)?))
}

fn hex_byte(text: &[u8]) -> Option<u8> {
    u8::try_from(number(text.get(..2)?, 16)?).ok()
}

fn percent(text: &[u8]) -> Piece {
    match text.strip_prefix(b"%").and_then(hex_byte) {
        Some(byte) => Piece::Decoded(3, vec![byte]),
        None => Piece::Kept(until(text, |byte| byte == b'%')),
    }
}

/// `\n`, `\x41`, `\u0041`, `&#65;`, `&#x41;` and `&lt;`.
fn escape(text: &[u8]) -> Piece {
    let character = |length, code: Option<u32>| Some((length, char::from_u32(code?)?.to_string().into_bytes()));
    let entity = text.iter().take(12).position(|byte| *byte == b';').map(|end| (end + 1, &text[..end]));
    let decoded = match (text, entity) {
        ([b'\\', b'n', ..], _) => Some((2, vec![b'\n'])),
        ([b'\\', b'x', digits @ ..], _) => hex_byte(digits).map(|byte| (4, vec![byte])),
        ([b'\\', b'u', ..], _) => character(6, text.get(2..6).and_then(|digits| number(digits, 16))),
        (_, Some((length, [b'&', b'#', b'x' | b'X', digits @ ..]))) => character(length, number(digits, 16)),
        (_, Some((length, [b'&', b'#', digits @ ..]))) => character(length, number(digits, 10)),
        (_, Some((length, b"&lt"))) => Some((length, vec![b'<'])),
        (_, Some((length, b"&gt"))) => Some((length, vec![b'>'])),
        (_, Some((length, b"&nbsp"))) => Some((length, vec![b' '])),
        _ => None,
    };
    let kept = || Piece::Kept(until(text, |byte| byte == b'\\' || byte == b'&'));
    decoded.map_or_else(kept, |(length, bytes)| Piece::Decoded(length, bytes))
}

/// Pairs of hex digits, perhaps with `0x` or separators.
fn hex(text: &[u8]) -> Piece {
    let (mut length, mut bytes) = (0, Vec::new());
    loop {
        let separator = until(&text[length..text.len().min(length + 2)], |byte| !b" ,:-".contains(&byte));
        let start = length + separator + if text[length + separator..].starts_with(b"0x") { 2 } else { 0 };
        let Some(byte) = hex_byte(&text[start..]) else { break };
        bytes.push(byte);
        length = start + 2;
    }
    let word = until(text, |byte| !byte.is_ascii_alphanumeric());
    // The first word may be a coincidence such as "be", so a short run is tried again from the next word.
    if_text(length, bytes).unwrap_or(Piece::Kept(if length > 2 * SHORTEST { length.max(word) } else { word }))
}

fn base64(text: &[u8]) -> Piece {
    const CONFIG: GeneralPurposeConfig = GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true);
    const ENGINES: [GeneralPurpose; 2] =
        [GeneralPurpose::new(&alphabet::STANDARD, CONFIG), GeneralPurpose::new(&alphabet::URL_SAFE, CONFIG)];
    let length = until(text, |byte| !byte.is_ascii_alphanumeric() && !b"+/-_".contains(&byte));
    let decoded = (length > SHORTEST).then(|| ENGINES.iter().find_map(|engine| engine.decode(&text[..length]).ok()));
    decoded.flatten().and_then(|bytes| if_text(length, bytes)).unwrap_or(Piece::Kept(length))
}

/// The decoded bytes in place of `length` encoded ones, if nearly all of them are text.
fn if_text(length: usize, bytes: Vec<u8>) -> Option<Piece> {
    let is_noise =
        |character: &char| *character == '\u{fffd}' || (character.is_control() && !character.is_whitespace());
    let is_text =
        bytes.len() >= SHORTEST && 10 * String::from_utf8_lossy(&bytes).chars().filter(is_noise).count() < bytes.len();
    // The bracket lets an order start here, without ending the sentence around it.
    is_text.then(|| Piece::Decoded(length, [b" (", &bytes[..]].concat()))
}

/// Drops short HTML comments and tags, which can split a sentence.
fn markup(text: &[u8]) -> Piece {
    let is_markup = matches!(text, [b'<', b'!' | b'/' | b'a'..=b'z', ..]);
    match text.iter().take(if is_markup { 200 } else { 0 }).skip(1).position(|byte| matches!(byte, b'<' | b'>')) {
        Some(inside) if text[inside + 1] == b'>' => Piece::Decoded(inside + 2, "\u{200b}".into()),
        _ => Piece::Kept(until(text, |byte| byte == b'<')),
    }
}

fn look_alikes(text: &str) -> Option<String> {
    (!text.is_ascii()).then(|| text.chars().map(|character| latin_twin(character).unwrap_or(character)).collect())
}

fn latin_twin(character: char) -> Option<char> {
    /// Resemblances that Unicode's list of confusable characters leaves out, each followed by its twin.
    const LOOSE: &str = "ᴀaʙbᴄcᴅdᴇeꜰfɢgʜhɪiᴊjᴋkʟlᴍmɴnᴏoᴘpʀrꜱsᴛtᴜuᴠvᴡwʏyᴢzεeηnκkτtμuωwвbкkмmнhпnтtиu";
    match u32::from(character) {
        ..0x80 => None,
        // Letters in circles and squares, and those that flags are made of.
        code @ 0x1f150..=0x1f189 => char::from_u32(u32::from('a') + (code - 0x1f150) % 32),
        code @ 0x1f1e6..=0x1f1ff => char::from_u32(u32::from('a') + code - 0x1f1e6),
        _ => LOOSE.split_once(character).and_then(|(_, rest)| rest.chars().next()).or_else(|| {
            unicode_security::skeleton(character.encode_utf8(&mut [0; 4])).next().filter(char::is_ascii_alphabetic)
        }),
    }
}

fn rot13(text: &str) -> Option<String> {
    let rotate = |character| match character {
        'a'..='m' | 'A'..='M' => char::from(character as u8 + 13),
        'n'..='z' | 'N'..='Z' => char::from(character as u8 - 13),
        _ => character,
    };
    Some(text.chars().map(rotate).collect())
}

fn reversed(text: &str) -> Option<String> {
    Some(text.split('\n').map(|line| line.chars().rev().collect::<String>()).collect::<Vec<_>>().join("\n"))
}
