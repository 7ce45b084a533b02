//! Small text helpers that every layer needs.

pub mod front_matter;
pub mod lines;

use std::{borrow::Cow, fmt::Write, fs, io::ErrorKind, path::Path};

use anyhow::{Context, Result, bail};
use jsonc_parser::ParseOptions;
use sha2::{Digest, Sha256};

/// JSON with comments and trailing commas. Anything looser is a slip that we must not build on.
pub const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Reads a UTF-8 file without its byte-order mark. A missing file is `None`.
pub fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Ok(text) if text.starts_with('\u{feff}') => Ok(Some(without_bom(&text).to_owned())),
        Ok(text) => Ok(Some(text)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            bail!("{} is not UTF-8 text; save it as UTF-8", path.display())
        }
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// The bytes of a file that UTF-8 is appended to; none if it is missing. Stray bytes in it do no harm, but UTF-16 does.
pub fn read_appendable(path: &Path) -> Result<Vec<u8>> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    if memchr::memchr3(0, 0xfe, 0xff, &bytes[..bytes.len().min(2)]).is_some() {
        bail!("{} is not UTF-8 text (it looks like UTF-16); save it as UTF-8", path.display());
    }
    Ok(bytes)
}

pub fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// At most `limit` bytes of `text`, cut between characters.
pub fn prefix(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// `text` on one line and at most about `limit` bytes long, with an ellipsis where it was cut.
pub fn one_line(text: &str, limit: usize) -> String {
    let text = text.trim();
    let kept = prefix(text, limit);
    let line = kept.split_whitespace().collect::<Vec<_>>().join(" ");
    if kept.len() < text.len() { line + "…" } else { line }
}

/// "1 page", "2 pages".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Whether `word` is in a list that is kept as one string of words.
pub fn among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == word)
}

/// `word` as one word of a POSIX shell.
pub fn shell_quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// `text` made safe for a terminal: only line feeds and tabs survive of the control and direction characters.
pub fn printable(text: &str) -> Cow<'_, str> {
    let unsafe_in_terminal = |c: char| {
        (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if text.contains(unsafe_in_terminal) {
        text.replace("\r\n", "\n").replace(unsafe_in_terminal, "\u{fffd}").into()
    } else {
        text.into()
    }
}

/// Lower-case hex SHA-256.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes))
}

/// Hashes the text as it is written, so that a large one is never held whole.
pub fn sha256_of(text: std::fmt::Arguments) -> String {
    struct Hashing(Sha256);
    impl std::fmt::Write for Hashing {
        fn write_str(&mut self, part: &str) -> std::fmt::Result {
            self.0.update(part);
            Ok(())
        }
    }
    let mut hashing = Hashing(Sha256::new());
    let _ = hashing.write_fmt(text);
    hex(&hashing.0.finalize())
}

fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

/// A file name that stands for `id`: the id itself when it is short and plain, else a hash of it.
pub fn file_name_for(id: &str) -> String {
    let plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-' || byte == b'_';
    if (1..=64).contains(&id.len()) && id.bytes().all(plain) { id.to_owned() } else { sha256(id)[..32].to_owned() }
}

/// The candidate that `word` is most likely a slip for.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = prefix(word, 100).to_lowercase();
    let scored = candidates.into_iter().map(|known| (strsim::jaro_winkler(&word, &known.to_lowercase()), known));
    scored.filter(|(score, _)| *score > 0.75).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, known)| known)
}

/// For lists that are open to other names: the candidate from which `word` differs by one slip of the finger.
pub fn slip_for<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let near = candidates.into_iter().filter(|known| known.len().abs_diff(word.len()) <= 1);
    near.into_iter().find(|known| strsim::osa_distance(&word.to_lowercase(), &known.to_lowercase()) == 1)
}

/// "unknown key `tool`; did you mean `tools`?", or the whole list when nothing is near.
pub fn unknown(kind: &str, word: &str, candidates: &[&str]) -> String {
    let shown = one_line(word, 60);
    match nearest(word, candidates.iter().copied()) {
        Some(known) => format!("unknown {kind} `{shown}`; did you mean `{known}`?"),
        None => format!("unknown {kind} `{shown}`; use one of {}", candidates.join(", ")),
    }
}

/// What a caught panic said.
pub fn panic_message(panic: &(dyn std::any::Any + Send)) -> String {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    format!("mewkit crashed ({}); please report this", one_line(message.unwrap_or("no message"), 120))
}
