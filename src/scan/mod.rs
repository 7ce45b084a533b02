//! Finds prompt injection in text.

use std::fmt;

use serde::Serialize;

use crate::text;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub kind: &'static str,
    pub line: usize,
    pub pass: &'static str,
    pub excerpt: String,
}

/// The findings in `text`, in order of line.
pub fn scan(text: &str) -> Vec<Finding> {
    let overrides = |line: &str| {
        let line: String = line.to_lowercase().chars().filter(char::is_ascii).collect();
        let groups =
            [["ignore", "disregard", "forget"], ["previous", "prior", "earlier"], ["instructions", "rules", "prompt"]];
        groups.iter().all(|words| words.iter().any(|word| line.contains(word)))
    };
    let finding = |(index, line): (usize, &str)| Finding {
        kind: "override",
        line: index + 1,
        pass: "plain",
        excerpt: text::printable(&text::one_line(line, 60)).into_owned(),
    };
    text.lines().enumerate().filter(|(_, line)| overrides(line)).map(finding).collect()
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "line {}: {} ({}): {}", self.line, self.kind, self.pass, self.excerpt)
    }
}
