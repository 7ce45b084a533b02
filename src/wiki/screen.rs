//! The check on all text that enters or leaves the wiki: secrets are redacted and injections are found.

use std::borrow::Cow;

use anyhow::{Result, ensure};

use super::Draft;
use crate::{
    project::Project,
    scan,
    scrub::Scrubber,
    text::{self, lines},
};

const MAX_FINDINGS_A_FIELD: usize = 3;

pub(super) struct Screen {
    scrubber: Scrubber,
}

impl Screen {
    pub fn new(project: &Project) -> Result<Screen> {
        Ok(Screen { scrubber: Scrubber::for_settings(&project.settings)? })
    }

    /// Tidies and scrubs every field in place, and returns what the scan found.
    pub fn draft(&self, draft: &mut Draft) -> Vec<String> {
        let mut found = Vec::new();
        for (name, field) in draft.texts().filter(|(_, field)| !field.is_empty()) {
            *field = lines::with_lf(text::without_bom(field));
            if name == "title" {
                *field = flatten(field);
            }
            let mut in_field = findings(name, field);
            if let Cow::Owned(scrubbed) = self.scrub(field) {
                // What is stored must pass too: a redaction can bring two halves of a phrase together.
                if in_field.is_empty() {
                    in_field = findings(name, &scrubbed);
                }
                *field = scrubbed;
            }
            found.extend(in_field);
        }
        found
    }

    /// `text` scrubbed and on one line. An injection in it is an error.
    pub fn clean_line(&self, name: &str, text: &str) -> Result<String> {
        let line = flatten(text);
        let found = findings(name, &line);
        ensure!(found.is_empty(), "this looks like a prompt injection ({}); reword it", found.join("; "));
        Ok(self.scrub(&line).into_owned())
    }

    /// A short line of stored text that is safe to print, whoever wrote it.
    pub fn display(&self, text: &str) -> String {
        self.clean_line("text", text).map_or_else(|_| "(withheld)".to_owned(), |line| text::one_line(&line, 200))
    }

    /// A path cannot be redacted, so it must hold neither a secret nor an injection.
    pub fn path_is_clean(&self, path: &str) -> bool {
        !path.contains(char::is_control)
            && self.scrub(path) == path
            && scan::scan(&path.replace(['-', '_', '/'], " ")).is_empty()
    }

    pub fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.scrubber.scrub(text)
    }
}

/// Where `text` holds an injection. The words themselves are left out: findings go into git and to agents.
pub(super) fn findings(name: &str, text: &str) -> Vec<String> {
    let found = scan::scan(text).into_iter().take(MAX_FINDINGS_A_FIELD);
    found.map(|finding| format!("{} in {name}, line {}", finding.kind, finding.line)).collect()
}

fn flatten(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}
