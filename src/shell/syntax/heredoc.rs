//! Lifts heredocs out of a line before it is parsed.
//!
//! The grammar rejects several valid forms (`<<A; b`, two heredocs on a line) and is slow on big bodies, so each
//! `<<WORD` becomes a plain redirect from a marker that stands for its body.

use std::borrow::Cow;

/// Followed by the index of a heredoc.
const MARKER: &str = "__heredoc__";

#[derive(Default)]
pub struct Heredoc {
    pub body: String,
    /// Its delimiter was quoted, so nothing in the body is expanded.
    pub literal: bool,
    delimiter: String,
    strip_tabs: bool,
}

#[derive(PartialEq, Clone, Copy)]
enum Inside {
    DoubleQuotes,
    Parentheses,
    Arithmetic,
}

pub fn lift(text: &str) -> (Cow<'_, str>, Vec<Heredoc>) {
    if !text.contains("<<") && !text.contains("\n\\") {
        return (text.into(), Vec::new());
    }
    let bytes = text.as_bytes();
    let (mut source, mut heredocs, mut nesting) = (String::new(), Vec::<Heredoc>::new(), Vec::new());
    let (mut at, mut copied, mut filled) = (0, 0, 0);
    let next = |byte: u8, from: usize| memchr::memchr(byte, &bytes[from..]).map_or(bytes.len(), |found| from + found);
    while at < bytes.len() {
        let inside = nesting.last().copied();
        match &bytes[at..] {
            // The grammar joins a line that starts with a backslash to the one before it, unless a blank comes first.
            [b'\\', ..] if inside != Some(Inside::DoubleQuotes) && bytes[..at].ends_with(b"\n") => {
                source.extend([&text[copied..at], " "]);
                (copied, at) = (at, at + 1);
            }
            [b'\\', ..] => at += 1,
            [b'"', ..] if inside == Some(Inside::DoubleQuotes) => drop(nesting.pop()),
            [b'$', b'(', rest @ ..] => {
                nesting.push(if rest.starts_with(b"(") { Inside::Arithmetic } else { Inside::Parentheses });
                at += 1;
            }
            _ if inside == Some(Inside::DoubleQuotes) => {}
            [b'"', ..] => nesting.push(Inside::DoubleQuotes),
            [b'(', rest @ ..] if rest.starts_with(b"(") || inside == Some(Inside::Arithmetic) => {
                nesting.push(Inside::Arithmetic);
            }
            [b'(', ..] => nesting.push(Inside::Parentheses),
            [b')', ..] => drop(nesting.pop()),
            _ if inside == Some(Inside::Arithmetic) => {}
            [b'$', b'\'', ..] => {
                at += 2;
                while at < bytes.len() && bytes[at] != b'\'' {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
            }
            [b'\'', ..] => at = next(b'\'', at + 1),
            [b'#', ..] if at == 0 || b" \t\n;&|(".contains(&bytes[at - 1]) => at = next(b'\n', at) - 1,
            [b'<', b'<', b'<', ..] => at += 2,
            [b'<', b'<', ..] => {
                let (heredoc, rest) = opening(&text[at + 2..]);
                source += &format!("{}< {MARKER}{} ", &text[copied..at], heredocs.len());
                heredocs.push(heredoc);
                copied = text.len() - rest.len();
                at = copied - 1;
            }
            [b'\n', ..] if filled < heredocs.len() => {
                source += &text[copied..=at];
                let rest = heredocs[filled..].iter_mut().fold(&text[at + 1..], |rest, heredoc| heredoc.fill(rest));
                (filled, copied) = (heredocs.len(), text.len() - rest.len());
                at = copied - 1;
            }
            _ => {}
        }
        at += 1;
    }
    ((source + &text[copied..]).into(), heredocs)
}

/// The heredoc that a redirect's target stands for.
pub fn marked<'a>(target: &str, heredocs: &'a [Heredoc]) -> Option<&'a Heredoc> {
    heredocs.get(target.strip_prefix(MARKER)?.parse::<usize>().ok()?)
}

/// Reads what follows `<<`, and returns the text after the delimiter.
fn opening(text: &str) -> (Heredoc, &str) {
    let mut heredoc = Heredoc { strip_tabs: text.starts_with('-'), ..Heredoc::default() };
    let text = text[usize::from(heredoc.strip_tabs)..].trim_start_matches([' ', '\t']);
    let mut quote = None;
    for (at, c) in text.char_indices() {
        match c {
            _ if quote == Some(c) => quote = None,
            '\'' | '"' if quote.is_none() => (quote, heredoc.literal) = (Some(c), true),
            '\\' if quote.is_none() => heredoc.literal = true,
            _ if quote.is_none() && " \t\r\n;&|<>()".contains(c) => return (heredoc, &text[at..]),
            _ => heredoc.delimiter.push(c),
        }
    }
    (heredoc, "")
}

impl Heredoc {
    /// Takes the body from the start of `text`, and returns what follows its closing line.
    fn fill<'a>(&mut self, mut text: &'a str) -> &'a str {
        while let Some(whole) = text.split_inclusive('\n').next() {
            let line = if self.strip_tabs { whole.trim_start_matches('\t') } else { whole };
            text = &text[whole.len()..];
            if line.trim_end_matches(['\r', '\n']) == self.delimiter {
                break;
            }
            self.body += line;
        }
        text
    }
}
