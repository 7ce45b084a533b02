//! The expansions that work on text alone: braces, wildcards and backslash escapes.
//!
//! A pattern here is a word in which every character that was quoted, and would be special, follows a backslash.

use super::{MAX_DEPTH, MAX_WORDS};

/// A word after expansion.
#[derive(Debug, Clone, PartialEq)]
pub struct Value {
    pub text: String,
    /// False when part of the text only stands for a value, as `$TOKEN` does.
    pub known: bool,
}

impl Value {
    pub fn known(text: impl Into<String>) -> Value {
        Value { text: text.into(), known: true }
    }

    pub fn unknown(text: impl Into<String>) -> Value {
        Value { text: text.into(), known: false }
    }

    /// A piece of this value, or something made from it.
    pub fn with(&self, text: impl Into<String>) -> Value {
        Value { text: text.into(), known: self.known }
    }

    pub fn joined(values: &[Value], separator: &str) -> Value {
        let text = values.iter().map(|value| value.text.as_str()).collect::<Vec<_>>().join(separator);
        Value { text, known: values.iter().all(|value| value.known) }
    }
}

/// Appends `text` to a pattern, with the `special` characters made literal.
pub fn escape_into(pattern: &mut String, text: &str, special: &[u8]) {
    let mut copied = 0;
    for (at, _) in text.bytes().enumerate().filter(|(_, byte)| special.contains(byte)) {
        pattern.push_str(&text[copied..at]);
        pattern.push('\\');
        copied = at;
    }
    pattern.push_str(&text[copied..]);
}

pub fn unescape(pattern: &str) -> String {
    let (mut text, mut rest) = (String::with_capacity(pattern.len()), pattern);
    while let Some((before, after)) = rest.split_once('\\') {
        let (escaped, after) = after.split_at(after.ceil_char_boundary(1));
        text.extend([before, if escaped == "\n" { "" } else { escaped }]);
        rest = after;
    }
    text + rest
}

/// The bytes of a pattern that no backslash makes literal, with their positions.
fn active(pattern: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut escaped = false;
    pattern.bytes().enumerate().filter(move |(_, byte)| {
        let active = !escaped && *byte != b'\\';
        escaped = !escaped && *byte == b'\\';
        active
    })
}

pub fn has_wildcard(pattern: &str) -> bool {
    active(pattern).any(|(_, byte)| matches!(byte, b'*' | b'?' | b'['))
}

/// Matches as `case` and `find -path` do: `*` also crosses slashes, and braces are plain text.
pub fn matches(pattern: &str, text: &str) -> bool {
    let mut glob = String::from("^");
    let mut copied = 0;
    for (at, _) in active(pattern).filter(|(_, byte)| matches!(byte, b'{' | b'}')) {
        glob.extend([&pattern[copied..at], "\\"]);
        copied = at;
    }
    glob += &pattern[copied..];
    fast_glob::glob_match(glob.replace('/', "\u{1}"), format!("^{}", text.replace('/', "\u{1}")))
}

/// `a{b,c}` and `a{1..3}` spelled out. `None` past the bounds.
pub fn braces(pattern: String) -> Option<Vec<String>> {
    const MAX_BYTES: usize = 1 << 20;
    let (mut done, mut pending, mut bytes) = (Vec::new(), vec![pattern], 0);
    while let Some(pattern) = pending.pop() {
        let Some((open, close, choices)) = first_group(&pattern) else {
            done.push(pattern);
            continue;
        };
        bytes += choices.len() * (pattern.len() - (close - open));
        if bytes > MAX_BYTES || done.len() + pending.len() + choices.len() > MAX_WORDS {
            return None;
        }
        pending.extend(choices.iter().rev().map(|choice| [&pattern[..open], choice, &pattern[close + 1..]].concat()));
    }
    Some(done)
}

/// The first pair of braces that offers a choice.
fn first_group(pattern: &str) -> Option<(usize, usize, Vec<String>)> {
    // For each open brace: its position, then those of its commas.
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut found = None;
    for (at, byte) in active(pattern) {
        match byte {
            b'{' if open.len() > MAX_DEPTH => return None,
            b'{' => open.push(vec![at]),
            b',' => {
                open.last_mut().filter(|marks| marks.len() <= MAX_WORDS).into_iter().for_each(|marks| marks.push(at))
            }
            b'}' => {
                let Some(mut marks) = open.pop() else { continue };
                marks.push(at);
                let choices = match marks.len() {
                    2 => range(&pattern[marks[0] + 1..at]),
                    _ => Some(marks.windows(2).map(|pair| pattern[pair[0] + 1..pair[1]].to_owned()).collect()),
                };
                let outermost = found.as_ref().is_none_or(|(start, _, _)| marks[0] < *start);
                if let Some(choices) = choices.filter(|_| outermost) {
                    found = Some((marks[0], at, choices));
                }
                if open.is_empty() && found.is_some() {
                    break;
                }
            }
            _ => {}
        }
    }
    found
}

fn range(text: &str) -> Option<Vec<String>> {
    let (from, to) = text.split_once("..")?;
    if let (&[from], &[to]) = (from.as_bytes(), to.as_bytes())
        && from.is_ascii_alphabetic()
        && to.is_ascii_alphabetic()
    {
        return Some((from..=to).map(|letter| char::from(letter).to_string()).collect());
    }
    let width = if from.starts_with('0') { from.len().min(20) } else { 0 };
    let (from, to): (i32, i32) = (from.parse().ok()?, to.parse().ok()?);
    let step = if from <= to { 1 } else { -1 };
    let numbers = std::iter::successors(Some(from), |number| (*number != to).then(|| number + step));
    Some(numbers.take(MAX_WORDS + 1).map(|number| format!("{number:0width$}")).collect())
}

/// The backslash escapes of `$'...'`, `printf` and `echo -e`.
pub fn decode_escapes(text: &str) -> String {
    let (mut result, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((before, after)) = rest.split_once('\\') {
        result += before;
        let (radix, skip, most) = match after.bytes().next() {
            Some(b'x') => (16, 1, 2),
            Some(b'u') => (16, 1, 4),
            _ => (8, 0, 3),
        };
        let digits = after[skip..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
        if let Some(c) = u32::from_str_radix(&after[skip..skip + digits], radix).ok().and_then(char::from_u32) {
            result.push(c);
            rest = &after[skip + digits..];
            continue;
        }
        let mut following = after.chars();
        match following.next() {
            Some('n') => result.push('\n'),
            Some('t') => result.push('\t'),
            Some('r') => result.push('\r'),
            Some('e') => result.push('\x1b'),
            Some(c @ ('\\' | '\'' | '"')) => result.push(c),
            other => result.extend(std::iter::once('\\').chain(other)),
        }
        rest = following.as_str();
    }
    result + rest
}
