//! Adds a line to the list that a Lua manifest ends with. Every other byte stays.

pub fn with_entry(source: &[u8], entry: &str) -> Option<Vec<u8>> {
    let code = code_positions(source);
    let closing_index = code.iter().rposition(|position| source[*position] == b'}')?;
    let (previous, closing) = (code[closing_index.checked_sub(1)?], code[closing_index]);
    let newline = if source.windows(2).any(|pair| pair == b"\r\n") { "\r\n" } else { "\n" };
    let comma = if b"{,;".contains(&source[previous]) { "" } else { "," };
    let gap = source[previous + 1..closing].trim_ascii_end();
    let line = format!("{newline}  {entry}{newline}");
    Some([&source[..=previous], comma.as_bytes(), gap, line.as_bytes(), &source[closing..]].concat())
}

/// Where the bytes are that are neither space nor comment. A string counts as its last byte.
fn code_positions(source: &[u8]) -> Vec<usize> {
    let (mut positions, mut at) = (Vec::new(), 0);
    while let Some(rest) = source.get(at..).filter(|rest| !rest.is_empty()) {
        let comment = rest.strip_prefix(b"--");
        let to_line_end = |text: &[u8]| memchr::memchr(b'\n', text).unwrap_or(text.len());
        at += match (comment, rest[0]) {
            (Some(text), _) => 2 + long_bracket(text).unwrap_or_else(|| to_line_end(text)),
            (None, quote @ (b'"' | b'\'')) => quoted(rest, quote),
            (None, _) => long_bracket(rest).unwrap_or(1),
        };
        if comment.is_none() && !rest[0].is_ascii_whitespace() {
            positions.push(at - 1);
        }
    }
    positions
}

/// The length of `[==[ ... ]==]`, if `text` starts with one.
fn long_bracket(text: &[u8]) -> Option<usize> {
    let level = text.strip_prefix(b"[")?.iter().take_while(|byte| **byte == b'=').count();
    let closing = format!("]{}]", "=".repeat(level));
    let end = || memchr::memmem::find(text, closing.as_bytes()).map_or(text.len(), |start| start + closing.len());
    (text.get(level + 1) == Some(&b'[')).then(end)
}

fn quoted(text: &[u8], quote: u8) -> usize {
    let mut at = 1;
    while let Some(byte) = text.get(at).filter(|byte| **byte != quote) {
        at += if *byte == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + 1)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 200, ..Default::default() })]

        #[test]
        fn the_list_gains_exactly_the_entry(
            items in prop::collection::vec(prop::sample::select(vec!["{}", "'}'", r#""\"}""#, "[=[ ]] } ]=]", "{ a = '--' }"]), 0..4),
            gap in prop::sample::select(vec!["", " ", "\r\n", " -- }, it's\n", " --[[ }\n ]] "]),
            trailing_comma: bool,
        ) {
            let comma = if trailing_comma && !items.is_empty() { "," } else { "" };
            let source = format!("return {{{gap}{}{comma}{gap}}}{gap}", items.join(&format!(",{gap}")));
            let edited = super::with_entry(source.as_bytes(), "'new',").unwrap();
            let lua = mlua::Lua::new();
            let list: mlua::Table = lua.load(edited).eval().unwrap();
            prop_assert_eq!(list.raw_len(), items.len() + 1);
            prop_assert_eq!(list.get::<String>(items.len() + 1).unwrap(), "new");
        }

        #[test]
        fn no_text_makes_it_panic(source in r#"[-\[\]={}"'\\, a\n]{0,30}"#) {
            super::with_entry(source.as_bytes(), "x");
        }
    }
}
