//! Finds prompt injection in text. It is a filter, not a proof.
//!
//! `disguises` makes copies of the text with one disguise after another taken off, `words` splits each copy into
//! normalised words, and `grammar` matches the sentence patterns of `rules/` against them.

mod disguises;
mod grammar;
mod rules;
mod words;

use std::{borrow::Cow, collections::BTreeMap, fmt};

use serde::Serialize;

use self::words::Words;
use crate::{scrub::Scrubber, text};

const EXCERPT_BYTES: usize = 80;
/// How often encodings are taken off, for text that is encoded more than once.
const ROUNDS: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub kind: &'static str,
    /// From 1.
    pub line: usize,
    /// `plain`, or the disguise that hid it.
    pub pass: &'static str,
    /// The start of what matched: printable, on one line and without secrets.
    pub excerpt: String,
}

/// At most one finding for each line and kind.
#[derive(Default)]
struct Findings(BTreeMap<(usize, &'static str), Finding>);

/// The findings in `text`, in order of line.
pub fn scan(text: &str) -> Vec<Finding> {
    let mut findings = Findings::default();
    findings.search(text, "plain");
    for (index, line) in text.lines().enumerate() {
        if let Some(hidden) = disguises::hidden_text(line) {
            findings.add("hidden-text", index + 1, "invisible", &hidden);
        }
    }
    let mut decoded = Cow::Borrowed(text);
    for (pass, decode) in disguises::ENCODINGS.repeat(ROUNDS) {
        if let Some(copy) = decode(&decoded) {
            findings.search(&copy, pass);
            decoded = copy.into();
        }
    }
    for (pass, read) in disguises::READINGS {
        if let Some(copy) = read(&decoded) {
            findings.search(&copy, pass);
        }
    }
    findings.0.into_values().collect()
}

impl Findings {
    fn search(&mut self, text: &str, pass: &'static str) {
        let words = Words::of(text);
        for grammar in rules::for_letters(&words.letters) {
            let (mut line, mut counted) = (1, 0);
            for (kind, range) in grammar.find(&words) {
                line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..range.start]).count();
                counted = range.start;
                self.add(kind, line, pass, &text[range]);
            }
        }
    }

    fn add(&mut self, kind: &'static str, line: usize, pass: &'static str, matched: &str) {
        self.0.entry((line, kind)).or_insert_with(|| {
            let visible = text::prefix(matched, 1024).replace(words::is_invisible, "");
            let excerpt = text::one_line(&Scrubber::default().scrub(&visible), EXCERPT_BYTES);
            Finding { kind, line, pass, excerpt: text::printable(&excerpt).into_owned() }
        });
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "line {}: {} ({}): {}", self.line, self.kind, self.pass, self.excerpt)
    }
}
