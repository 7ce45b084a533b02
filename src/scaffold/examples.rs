//! The examples that ship in the binary.

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};

use crate::{project::Project, text};

static EXAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/examples/hooks");

pub struct Example {
    pub name: &'static str,
    /// What follows the opening brace of its entry.
    entry: &'static str,
}

impl Example {
    /// The first sentence of its script.
    pub fn summary(&self) -> &'static str {
        let comment = source(&format!("{}.lua", self.name)).lines().next().unwrap_or_default();
        comment.trim_start_matches("-- ").split(". ").next().unwrap_or_default().trim_end_matches('.')
    }
}

pub fn examples() -> impl Iterator<Item = Example> {
    let entries = source("handlers.lua").trim_end().trim_end_matches('}').split("\n  {").skip(1);
    entries.filter_map(|entry| Some(Example { name: entry.split('"').nth(1)?, entry: entry.trim_end() }))
}

/// Writes an example and its test, and lists it in the manifest. Returns a report.
pub fn add_example(project: &Project, name: &str) -> Result<Vec<String>> {
    let unknown = || text::unknown("example", name, &Vec::from_iter(examples().map(|example| example.name)));
    let Example { name, entry } = examples().find(|it| it.name.eq_ignore_ascii_case(name)).with_context(unknown)?;
    super::create(project, name, &format!("{{{entry}"), |suffix| source(&format!("{name}{suffix}")).to_owned())
}

fn source(file: &str) -> &'static str {
    EXAMPLES.get_file(file).and_then(|file| file.contents_utf8()).unwrap_or_default()
}
