//! Redacts secrets from text, and leaves every other byte as it is.
//!
//! The built-in rules are plain code over constant tables, so there is nothing to set up. A rule that rejects a
//! candidate has read only a bounded stretch of it, which keeps the whole search linear.

mod assignments;
mod commands;
mod formats;
mod key_blocks;
pub mod known;
mod looks;
mod manifests;
mod names;
mod nearby;
mod tokens;
mod urls;
mod values;

use std::{borrow::Cow, ops::Range};

use anyhow::{Result, anyhow};
use memchr::memmem;
use regex::bytes::Regex;

use crate::{project::settings::Settings, text};

/// The kind of a secret that only its surroundings give away. Its marker is a plain `[REDACTED]`.
const UNBRANDED: &str = "SECRET";
const MARKER: &str = "[REDACTED";
/// A marker changes what its neighbours look like, so scrubbing repeats until nothing more is found.
const MOST_ROUNDS: usize = 8;

/// The built-in rules, and a project's own patterns.
#[derive(Clone, Default)]
pub struct Scrubber {
    patterns: Vec<Regex>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    /// As in the marker `[REDACTED-KIND]`, or `SECRET`.
    pub kind: &'static str,
    pub range: Range<usize>,
}

impl Scrubber {
    pub fn new(patterns: &[&str]) -> Result<Scrubber> {
        Ok(Scrubber { patterns: patterns.iter().map(|pattern| compile(pattern)).collect::<Result<_>>()? })
    }

    /// With the patterns that compile, and an error for each of the others.
    pub fn lenient(patterns: &[&str]) -> (Scrubber, Vec<anyhow::Error>) {
        let mut errors = Vec::new();
        let compiled = patterns.iter().filter_map(|pattern| compile(pattern).map_err(|error| errors.push(error)).ok());
        (Scrubber { patterns: compiled.collect() }, errors)
    }

    pub fn for_settings(settings: &Settings) -> Result<Scrubber> {
        Scrubber::new(&settings.list("scrub.patterns"))
    }

    pub fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.scrub_bytes(text.as_bytes()) {
            Cow::Borrowed(_) => text.into(),
            // Only a project's `(?-u)` pattern can cut a character in two.
            Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
        }
    }

    pub fn scrub_bytes<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        let mut text = Cow::Borrowed(text);
        for _ in 0..MOST_ROUNDS {
            match self.find(&text).as_slice() {
                [] => break,
                secrets => text = redact(&text, secrets).into(),
            }
        }
        text
    }

    /// The secrets in `text`, in order and without overlaps.
    pub fn find(&self, text: &[u8]) -> Vec<Secret> {
        let mut found = Vec::new();
        for stretch in between_markers(text) {
            let (offset, stretch) = (stretch.start, &text[stretch]);
            let matches = self.patterns.iter().flat_map(|pattern| pattern.find_iter(stretch));
            let own = matches.filter(|hit| !hit.is_empty()).map(|hit| Secret::unbranded(hit.range()));
            let placed = |Secret { kind, range }| Secret { kind, range: offset + range.start..offset + range.end };
            found.extend(find_built_in(stretch).into_iter().chain(own).map(placed));
        }
        merge(found)
    }
}

impl Secret {
    fn unbranded(range: Range<usize>) -> Secret {
        Secret { kind: UNBRANDED, range }
    }
}

fn compile(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|error| {
        let report = error.to_string();
        let cause = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
        let pattern = text::one_line(pattern, 80);
        anyhow!("`{pattern}` in scrub.patterns is not a regular expression ({cause}); fix it in the config file")
    })
}

fn find_built_in(text: &[u8]) -> Vec<Secret> {
    let mut found = key_blocks::find(text);
    found.extend(urls::find(text));
    nearby::find(text, &mut found);
    manifests::find(text, &mut found);
    if !text.is_ascii() {
        assignments::find_abroad(text, &mut found);
    }
    // Words inside a secret are not tried again by the rules that found it.
    let (mut tokens_resume, mut names_resume) = (0, 0);
    for word in looks::words(text) {
        if word.end > tokens_resume {
            tokens_resume = tokens::find(text, word.start.max(tokens_resume)..word.end, &mut found);
        }
        if word.start >= names_resume {
            let before = found.len();
            assignments::find(text, word.clone(), &mut found);
            found.extend(commands::find(text, word));
            names_resume = found[before..].last().map_or(0, |secret| secret.range.end);
        }
    }
    found
}

/// The stretches of `text` around the markers of earlier scrubbing.
fn between_markers(text: &[u8]) -> Vec<Range<usize>> {
    let (mut stretches, mut start) = (Vec::new(), 0);
    for marker in memmem::find_iter(text, MARKER) {
        let label = marker + MARKER.len();
        let in_label = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'-';
        let close = label + looks::run(looks::window(text, label, 24), in_label);
        if text.get(close) == Some(&b']') {
            stretches.push(start..marker);
            start = close + 1;
        }
    }
    stretches.push(start..text.len());
    stretches
}

/// Joins overlapping secrets under the most telling kind.
fn merge(mut secrets: Vec<Secret>) -> Vec<Secret> {
    secrets.sort_by_key(|secret| secret.range.start);
    secrets.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
            kept.kind = if kept.kind == UNBRANDED { next.kind } else { kept.kind };
        }
        overlaps
    });
    secrets
}

fn redact(text: &[u8], secrets: &[Secret]) -> Vec<u8> {
    let (mut redacted, mut copied) = (Vec::with_capacity(text.len()), 0);
    for Secret { kind, range } in secrets {
        redacted.extend(&text[copied..range.start]);
        let marker = if *kind == UNBRANDED { format!("{MARKER}]") } else { format!("{MARKER}-{kind}]") };
        redacted.extend(marker.as_bytes());
        copied = range.end;
    }
    redacted.extend(&text[copied..]);
    redacted
}
