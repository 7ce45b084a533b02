//! Redacts secrets from text.

use std::{borrow::Cow, ops::Range, sync::LazyLock};

use anyhow::{Context, Result};
use regex::bytes::Regex;

use crate::settings::Settings;

/// The built-in rules, and a project's own patterns.
#[derive(Clone, Default)]
pub struct Scrubber {
    patterns: Vec<Regex>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    pub kind: &'static str,
    pub range: Range<usize>,
}

static RULES: LazyLock<Vec<(&str, Regex)>> = LazyLock::new(|| {
    let rules = [
        ("ANTHROPIC-KEY", r"\b(sk-ant-[\w-]{20,})"),
        ("OPENAI-KEY", r"\b(sk-(?:proj-[\w-]{20,}|[A-Za-z0-9]{32,}))"),
        ("GH-TOKEN", r"\b((?:gh[pousr]|github_pat)_\w{30,})"),
        ("AWS-KEY", r"\b(A[KS]IA[A-Z0-9]{16})\b"),
        ("GOOGLE-KEY", r"\b(AIza[\w-]{35})"),
        ("SECRET", r"://[\w.-]*:([\w%.-]+)@"),
        ("SECRET", r#"(?i)(?:password|secret|token|api_?key)"?\s*[=:]\s*"?([a-z]*[0-9][\w-]*)"#),
    ];
    rules.map(|(kind, rule)| (kind, Regex::new(&format!("(?-u){rule}")).expect("a valid rule"))).into()
});

impl Scrubber {
    pub fn new(patterns: &[&str]) -> Result<Scrubber> {
        let compile =
            |pattern: &&str| Regex::new(pattern).with_context(|| format!("scrub.patterns: cannot use `{pattern}`"));
        Ok(Scrubber { patterns: patterns.iter().map(compile).collect::<Result<_>>()? })
    }

    pub fn for_settings(settings: &Settings) -> Result<Scrubber> {
        Scrubber::new(&settings.list("scrub.patterns"))
    }

    pub fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.scrub_bytes(text.as_bytes()) {
            Cow::Borrowed(_) => text.into(),
            Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
        }
    }

    pub fn scrub_bytes<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        let (mut scrubbed, mut copied) = (Vec::new(), 0);
        for Secret { kind, range } in self.find(text) {
            scrubbed.extend(&text[copied..range.start]);
            scrubbed
                .extend(if kind == "SECRET" { "[REDACTED]".to_owned() } else { format!("[REDACTED-{kind}]") }.bytes());
            copied = range.end;
        }
        if copied == 0 { text.into() } else { [&scrubbed, &text[copied..]].concat().into() }
    }

    /// The secrets in `text`, in order and without overlaps.
    pub fn find(&self, text: &[u8]) -> Vec<Secret> {
        let mut found = Vec::new();
        for (kind, rule) in RULES.iter() {
            found.extend(rule.captures_iter(text).filter_map(|hit| Some(Secret { kind, range: hit.get(1)?.range() })));
        }
        for pattern in &self.patterns {
            found.extend(
                pattern
                    .find_iter(text)
                    .filter(|hit| !hit.is_empty())
                    .map(|hit| Secret { kind: "SECRET", range: hit.range() }),
            );
        }
        found.sort_by_key(|secret| secret.range.start);
        found.dedup_by(|next, kept| {
            let overlaps = next.range.start < kept.range.end;
            if overlaps {
                kept.range.end = kept.range.end.max(next.range.end);
            }
            overlaps
        });
        found
    }
}
