//! Lines of Markdown, which end in LF, CRLF or a bare CR.

use std::iter;

/// Each line with its end. Joined, they are `text`.
pub fn inclusive(mut text: &str) -> impl Iterator<Item = &str> {
    iter::from_fn(move || {
        let end = first_end(text).map_or(text.len(), |(at, newline)| at + newline.len());
        let line;
        (line, text) = text.split_at(end);
        (!line.is_empty()).then_some(line)
    })
}

/// Each line without its end.
pub fn bare(text: &str) -> impl Iterator<Item = &str> {
    inclusive(text).map(|line| line.trim_end_matches(['\r', '\n']))
}

/// How the first line ends; LF if it does not.
pub fn newline_of(text: &str) -> &'static str {
    first_end(text).map_or("\n", |(_, newline)| newline)
}

pub fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn first_end(text: &str) -> Option<(usize, &'static str)> {
    let at = memchr::memchr2(b'\n', b'\r', text.as_bytes())?;
    Some((at, ["\r\n", "\r", "\n"].into_iter().find(|newline| text[at..].starts_with(newline))?))
}
