//! Reads Claude Code's files as leniently as Claude Code does, and never from outside the project.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value};

use super::Writer;
use crate::{
    project::Project,
    system::paths,
    text::{self, front_matter, lines},
};

const MAX_FILE_BYTES: u64 = 16 << 20;
/// What tools leave in a skill's directory.
const DEBRIS: [&str; 6] = [".git", ".venv", "node_modules", "__pycache__", ".pytest_cache", ".DS_Store"];
/// Keys whose values are prose, which people do not quote.
const PROSE_KEYS: [&str; 3] = ["description", "argument-hint", "when_to_use"];

pub struct Markdown {
    pub fields: Map<String, Value>,
    pub body: String,
    /// Whether a strict reader would have found the same fields.
    pub is_strict: bool,
}

/// Every file under a directory of the project, in order. What cannot be listed is reported.
pub fn files_under(writer: &mut Writer, directory: &str) -> Vec<PathBuf> {
    let (project, mut files) = (writer.project, Vec::new());
    let start = project.root.join(directory);
    if !start.is_dir() {
        return files;
    }
    let root = paths::resolve(&project.root);
    let mut walk = ignore::WalkBuilder::new(&start);
    walk.standard_filters(false).follow_links(true).sort_by_file_name(Ord::cmp).filter_entry(move |entry| {
        // A link that leaves the project is listed, to be refused by name, but not entered.
        let beyond_link = entry.path().parent().is_some_and(|parent| !paths::resolve(parent).starts_with(&root));
        !beyond_link && !DEBRIS.iter().any(|name| entry.file_name() == *name)
    });
    for entry in walk.build() {
        match entry {
            Ok(entry) if !entry.path().is_dir() => files.push(entry.into_path()),
            Ok(entry) => {
                if let Err(why) = check_inside(project, entry.path()) {
                    writer.leave(project.show(entry.path()), why);
                }
            }
            Err(error) => writer.leave(directory, error),
        }
    }
    files
}

pub fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

pub fn bytes(project: &Project, path: &Path) -> Result<Vec<u8>> {
    check_inside(project, path)?;
    let metadata = path.metadata()?;
    ensure!(metadata.is_file(), "it is not a regular file");
    ensure!(metadata.len() <= MAX_FILE_BYTES, "it is {} bytes, over the limit of 16 MiB", metadata.len());
    Ok(fs::read(path)?)
}

/// A file's text, with plain line endings.
pub fn text(project: &Project, path: &Path) -> Result<String> {
    let text = String::from_utf8(bytes(project, path)?).ok().context("it is not UTF-8 text; save it as UTF-8")?;
    Ok(plain(&text))
}

/// A bare CR ends a line only in a file that was saved that way. Elsewhere it may be part of a prompt.
pub fn plain(text: &str) -> String {
    text::without_bom(text).replace("\r\n", "\n").replace(lines::newline_of(text), "\n")
}

/// What is carried is meant for git, where a file from elsewhere on this machine does not belong.
fn check_inside(project: &Project, path: &Path) -> Result<()> {
    let is_inside = paths::resolve(path).starts_with(paths::resolve(&project.root));
    ensure!(is_inside, "it is a link to outside the project; copy it in to have it carried");
    Ok(())
}

impl Markdown {
    pub fn parse(source: &str) -> Result<Markdown> {
        let document = front_matter::split(source);
        let body = document.body.trim_start_matches('\n').to_owned();
        let fields = document.loose_fields(&PROSE_KEYS)?;
        let is_strict = source.starts_with("---\n") && document.fields().is_ok_and(|strict| strict == fields);
        Ok(Markdown { fields, body, is_strict })
    }

    /// A field's text, unless it is missing or blank.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.fields.get(key)?.as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    /// A field that is a list, or one line with commas between its items.
    pub fn list(&self, key: &str) -> Option<Vec<&str>> {
        let items: Vec<&str> = match self.fields.get(key)? {
            Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
            Value::String(line) => {
                let mut depth = 0;
                let is_separator = |c| {
                    depth += i32::from(matches!(c, '(' | '{')) - i32::from(matches!(c, ')' | '}'));
                    c == ',' && depth == 0
                };
                let line = inside(line, '[', ']');
                line.split(is_separator).map(|item| inside(inside(item, '"', '"'), '\'', '\'')).collect()
            }
            _ => return None,
        };
        Some(items.into_iter().map(str::trim).filter(|item| !item.is_empty()).collect())
    }

    /// Those of its keys that `matches`, ready for a message.
    pub fn keys_where(&self, matches: impl Fn(&str) -> bool) -> Option<String> {
        let keys: Vec<_> = self.fields.keys().filter(|key| matches(key)).map(|key| format!("`{key}`")).collect();
        (!keys.is_empty()).then(|| keys.join(", "))
    }
}

fn inside(text: &str, open: char, close: char) -> &str {
    text.trim().strip_prefix(open).and_then(|text| text.strip_suffix(close)).unwrap_or(text)
}
