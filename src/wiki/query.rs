//! Between people's text and FTS5: a query is only ever words, and a snippet is cut from a marked-up page.

use crate::text;

const MAX_QUERY_BYTES: usize = 2000;
const SNIPPET_BYTES: usize = 200;
const LEAD_IN_BYTES: usize = 60;

/// Stands before each match in a highlighted page. Neither this nor `GAP` survives `for_index` in a page's own text.
pub const MARK: &str = "\u{1}";
/// Ends a word where the script has no spaces to do it.
const GAP: char = '\u{2}';

/// Words that alone do not make a page relevant.
const COMMON: &str = "a about an and are as at be by can do does for from how i in is it near not of on or our \
                      that the this to we what when where which who why with you";

/// The FTS5 expressions to try in turn: all of the words, then any of the telling ones.
pub fn expressions(query: &str) -> Vec<String> {
    let words = text::prefix(query, MAX_QUERY_BYTES).split(|c: char| c.is_whitespace() || c.is_control());
    let mut words: Vec<_> = words.filter(|word| word.contains(char::is_alphanumeric)).map(str::to_lowercase).collect();
    words.sort();
    words.dedup();
    let quoted = |word: &String| format!("\"{}\"", for_index(word).replace('"', " "));
    let telling = words.iter().filter(|word| !text::among(COMMON, word));
    let all = words.iter().map(quoted).collect::<Vec<_>>().join(" ");
    let any = telling.map(quoted).collect::<Vec<_>>().join(" OR ");
    let mut expressions = vec![all, any];
    expressions.dedup();
    expressions.retain(|expression| !expression.is_empty());
    expressions
}

/// `text` as the index holds it: without control characters, and with each Thai or CJK character a word.
pub fn for_index(text: &str) -> String {
    let mut indexed = String::with_capacity(text.len());
    for c in text::printable(text).chars() {
        match c {
            '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' => {
                indexed.extend([GAP, c, GAP]);
            }
            _ => indexed.push(c),
        }
    }
    indexed
}

/// One line around the first match. FTS5's own `snippet` takes quadratic time in the number of matches.
pub fn snippet(highlighted: &str) -> String {
    let highlighted = highlighted.replace(GAP, "");
    let first = highlighted.find(MARK).unwrap_or(0);
    let earliest = highlighted.floor_char_boundary(first.saturating_sub(LEAD_IN_BYTES));
    let start = match earliest {
        0 => 0,
        _ => earliest + highlighted[earliest..first].find(char::is_whitespace).unwrap_or(0),
    };
    let line = text::one_line(&highlighted[start..].replace(MARK, ""), SNIPPET_BYTES);
    if start == 0 { line } else { format!("…{line}") }
}
