//! The `##` prefixes: which typed text goes to which store.

use super::{DECISIONS, Draft, FIXES, PATTERNS, Target};
use crate::text;

pub enum Route<'a> {
    /// The text does not start with a prefix.
    Elsewhere,
    /// A prefix with nothing after it, and what to tell the person.
    Empty(String),
    To(Draft<'a>),
}

pub fn route(typed: &str) -> Route<'_> {
    let typed = text::without_bom(typed).trim_start();
    let prefixes = [
        ("##decision:", Target::Store(&DECISIONS)),
        ("##pattern:", Target::Store(&PATTERNS)),
        ("##note:", Target::Notes),
    ];
    let found = prefixes.into_iter().find_map(|(prefix, target)| Some((prefix, target, after(typed, prefix)?.trim())));
    let Some((prefix, target, text)) = found else { return Route::Elsewhere };
    let is_gap = |c: char| c.is_whitespace() || c == ':' || c == ',';
    let by_first_word = |(word, kind)| {
        let rest = after(text, word).filter(|rest| rest.is_empty() || rest.starts_with(is_gap))?;
        (prefix == "##pattern:").then(|| (Target::Store(kind), rest.trim_start_matches(is_gap)))
    };
    let subroutes = [("bug-class", &FIXES), ("decision", &DECISIONS)];
    let (target, content) = subroutes.into_iter().find_map(by_first_word).unwrap_or((target, text));
    if content.is_empty() {
        return Route::Empty(format!("nothing was stored: write the text after {prefix}"));
    }
    Route::To(Draft { target, text, context: "", severity: "", source: "" })
}

fn after<'a>(text: &'a str, start: &str) -> Option<&'a str> {
    text.split_at_checked(start.len()).filter(|(head, _)| head.eq_ignore_ascii_case(start)).map(|(_, rest)| rest)
}
