//! Project memory under `.meowkit/memory/`: four JSON stores, a notes file and the Markdown around them.
//!
//! New text enters only through `contract`, and a JSON store is changed only through `store::Writer`.

mod capture;
mod contract;
mod health;
mod json;
mod legacy;
mod markdown;
mod marks;
mod notes;
mod prune;
mod read;
mod record;
mod seed;
mod store;
mod topics;
mod views;

use std::path::PathBuf;

pub use capture::{Route, route};
pub use contract::{Draft, Stored, Target};
pub use health::{Level, health};
use jiff::{Timestamp, civil::Date, tz::TimeZone};
pub use legacy::{gather, relocate};
pub use prune::prune;
pub use read::{Found, list, search, summary};
pub use record::Record;
pub use seed::seed;
pub use views::render_views;

use crate::project::Project;

/// One of the JSON stores. The names of files and keys are shared with MeowKit's skills.
pub struct Kind {
    /// The file's stem, its `scope` and the name of its lock.
    pub name: &'static str,
    consumer: &'static str,
    shape: Shape,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// Holds what a new entry gets for `type` and `category`, and the start of its id.
    Patterns {
        kind: &'static str,
        category: &'static str,
        id: &'static str,
    },
    Findings,
}

const FIXES: Kind = Kind {
    name: "fixes",
    consumer: "mk:fix",
    shape: Shape::Patterns { kind: "failure", category: "bug-class", id: "pattern" },
};
const PATTERNS: Kind = Kind {
    name: "review-patterns",
    consumer: "mk:review,mk:plan-creator",
    shape: Shape::Patterns { kind: "success", category: "pattern", id: "pattern" },
};
const DECISIONS: Kind = Kind {
    name: "architecture-decisions",
    consumer: "mk:plan-creator,mk:cook",
    shape: Shape::Patterns { kind: "decision", category: "architecture", id: "decision" },
};
const FINDINGS: Kind = Kind { name: "security-findings", consumer: "mk:cso,mk:review", shape: Shape::Findings };

pub const STORES: [&Kind; 4] = [&FIXES, &PATTERNS, &DECISIONS, &FINDINGS];

const DIRECTORY: &str = "memory";
pub const ARCHIVE: &str = "lessons-archive.md";

/// Stores `draft`. A dry run makes every check on the text, and reads and writes no store.
pub fn add(project: &Project, draft: &Draft, dry_run: bool) -> anyhow::Result<Stored> {
    // The old directory is still read, so failing to move it hides nothing and need not cost the new entry.
    contract::add(project, draft, dry_run, || match relocate(project, false) {
        Ok(done) => (!done.is_empty()).then(|| format!("{} was moved to .meowkit/ first", legacy::OLD_DIRECTORY)),
        Err(error) => Some(format!("{} could not be moved: {error:#}", legacy::OLD_DIRECTORY)),
    })
}

impl Kind {
    fn file(&self) -> String {
        format!("{}.json", self.name)
    }

    /// Where entries wait while the store itself does not parse.
    fn unsaved_file(&self) -> String {
        format!("{}.unsaved.json", self.name)
    }

    /// The Markdown file of `## ` sections that feeds this store. Findings come from logs instead.
    fn topic_file(&self) -> Option<String> {
        (self.shape != Shape::Findings).then(|| format!("{}.md", self.name))
    }

    fn list_key(&self) -> &'static str {
        if self.shape == Shape::Findings { "findings" } else { "patterns" }
    }

    fn text_key(&self) -> &'static str {
        if self.shape == Shape::Findings { "finding" } else { "pattern" }
    }

    fn context_key(&self) -> &'static str {
        if self.shape == Shape::Findings { "evidence" } else { "context" }
    }
}

fn path(project: &Project, file: &str) -> PathBuf {
    project.data(DIRECTORY).join(file)
}

fn today() -> Date {
    TimeZone::UTC.to_datetime(Timestamp::now()).date()
}

/// The first `YYYY-MM-DD` in `text`.
fn date_in(text: &str) -> Option<Date> {
    let candidates = text.match_indices('-').filter_map(|(at, _)| text.get(at.checked_sub(4)?..at + 6));
    candidates.filter(|day| day.as_bytes()[7] == b'-').find_map(|day| day.parse().ok())
}

/// What stays the same when a text is wrapped or spaced differently.
fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// "1 entry", "2 entries".
pub fn entries(count: usize) -> String {
    format!("{count} {}", if count == 1 { "entry" } else { "entries" })
}
