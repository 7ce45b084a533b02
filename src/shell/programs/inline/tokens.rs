//! A rough reading of a script in any of the usual languages: names, string literals and single marks.

#[derive(Clone, Copy, PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    /// The inside of a string literal, with its escapes as written.
    Text(&'a str),
    Mark(char),
}

/// `comment` starts a comment that lasts to the end of its line.
pub fn tokens<'a>(mut script: &'a str, comment: &'static str) -> impl Iterator<Item = Token<'a>> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    std::iter::from_fn(move || {
        script = script.trim_start_matches([' ', '\t', '\r']);
        if script.starts_with(comment) {
            script = &script[script.find('\n')?..];
        }
        let first = script.chars().next()?;
        let quote = ["'''", "\"\"\"", "'", "\"", "`"].into_iter().find(|quote| script.starts_with(quote));
        let (token, length) = match quote {
            Some(quote) => {
                let inside = literal(&script[quote.len()..], quote);
                (Token::Text(inside), script.ceil_char_boundary(inside.len() + 2 * quote.len()))
            }
            None if is_name(first) => {
                let length = script.find(|c| !is_name(c)).unwrap_or(script.len());
                (Token::Name(&script[..length]), length)
            }
            None => (Token::Mark(first), first.len_utf8()),
        };
        script = &script[length..];
        Some(token)
    })
}

/// A plain quote that is never closed, such as one in a regular expression, ends with its line.
fn literal<'a>(text: &'a str, quote: &str) -> &'a str {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let ends_with_line = matches!(quote, "'" | "\"");
    while at < bytes.len() && !bytes[at..].starts_with(quote.as_bytes()) && !(ends_with_line && bytes[at] == b'\n') {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    &text[..at.min(text.len())]
}
